"""Files in, products and history out.

A file is read whole before anything is written, so one that cannot be understood
changes nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shopplug.importers.formats import read_bytes, read_file
    from shopplug.importers.reading import Reading
    from shopplug.importers.report import ImportReport
    from shopplug.importers.saving import save

__all__ = ["ImportReport", "Reading", "read_bytes", "read_file", "save"]

_HOMES = {"ImportReport": "report", "Reading": "reading", "save": "saving"}


def __getattr__(name: str) -> object:
    # Imported on first use, since a serving worker reads only the platforms' JSON.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'formats')}"), name)
