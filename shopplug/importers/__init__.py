"""Files in, products and history out."""
