"""Files that appear whole or not at all."""

import glob
import os
import secrets
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shopplug.settings import HOUR


@contextmanager
def publish(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """A draft to write. When the block ends it replaces `path` in one step."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.draft")
    try:
        yield draft
        if durable:
            _flush(draft, os.O_RDWR)
        os.replace(draft, path)
        if durable:
            flush_folder(path.parent)
    finally:
        with suppress(OSError):
            draft.unlink()


def flush_folder(folder: Path) -> None:
    """Make the names in a folder outlive a power cut."""
    if os.name == "posix":
        _flush(folder, os.O_RDONLY)


def _flush(path: Path, mode: int) -> None:
    handle = os.open(path, mode)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def sweep_drafts(folder: Path, of: str = "") -> None:
    """Remove the drafts that killed processes left, of one file or of all."""
    for draft in folder.glob(f"{glob.escape(of)}*.draft*"):
        with suppress(OSError):
            if draft.stat().st_mtime < time.time() - HOUR:
                draft.unlink()


def seal(path: Path) -> None:
    """End a file with its checksum. SQLite ignores what follows its last page."""
    with path.open("r+b") as file:
        file.write(_checksum(file, path.stat().st_size))


def is_as_sealed(path: Path) -> bool:
    """Whether no byte has changed since `seal`. This reads the whole file."""
    try:
        with path.open("rb") as file:
            return _checksum(file, os.fstat(file.fileno()).st_size - 4) == file.read()
    except OSError:
        return False


def _checksum(file: BinaryIO, length: int) -> bytes:
    crc = 0
    for start in range(0, length, 2**20):
        crc = zlib.crc32(file.read(min(2**20, length - start)), crc)
    return crc.to_bytes(4)
