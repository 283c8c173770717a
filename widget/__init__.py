"""Panels: their templates, CSS and script."""

from shopplug.widget.panel import Panel

__all__ = ["Panel"]
