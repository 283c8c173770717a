"""Hooks, and one adapter per platform."""

from typing import TYPE_CHECKING

from shopplug.hooks.local import Hooks

if TYPE_CHECKING:
    from shopplug.hooks.remote import RemoteHooks

__all__ = ["Hooks", "RemoteHooks"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that a serving worker does not load requests.
    if name != "RemoteHooks":
        raise AttributeError(f"module 'shopplug.hooks' has no attribute {name!r}")
    from shopplug.hooks.remote import RemoteHooks

    return RemoteHooks
