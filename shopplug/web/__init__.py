"""The HTTP endpoints as plain functions, which Flask and Django mount."""
