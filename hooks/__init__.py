"""Hooks, and one adapter per platform."""

from shopplug.hooks.local import Hooks

__all__ = ["Hooks"]
