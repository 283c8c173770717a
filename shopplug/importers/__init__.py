"""Files in, products and history out.

A file is read whole before anything is written, so one that cannot be understood
changes nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from shopplug.errors import FileError
from shopplug.importers import formats, unpacking
from shopplug.importers.reading import Options, Reading
from shopplug.importers.report import ImportReport
from shopplug.importers.saving import Progress, save
from shopplug.settings import Settings
from shopplug.store import Store

__all__ = [
    "ImportReport",
    "Reading",
    "import_file",
    "read_bytes",
    "read_file",
    "save",
]


def read_file(path: str | PathLike[str], **options: Any) -> Reading:
    """A file's contents. `options` are the fields of `Options`."""
    with _reading(Path(path).name):
        return formats.read_bytes(unpacking.load(Path(path)), Options(**options))


def read_bytes(data: bytes, name: str, **options: Any) -> Reading:
    """The same for a download or an upload. `name` is for messages."""
    with _reading(name):
        return formats.read_bytes(data, Options(**options))


def import_file(
    store: Store,
    path: Path,
    *,
    now: float,
    settings: Settings,
    progress: Progress | None = None,
    **options: Any,
) -> ImportReport:
    reading = read_file(path, now=now, timezone=settings.timezone, **options)
    return save(store, reading, path.name, now, progress)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        error.args = (f"Cannot import {name}. {error}",)
        raise
