"""Panels: their templates, CSS and script."""

from shopplug.widget.panel import Panel
from shopplug.widget.tags import render_panel

__all__ = ["Panel", "render_panel"]
