"""The files beside the shop's: as private as it, and whole or not there at all."""

import glob
import os
import secrets
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO

from shopplug.settings import HOUR

#: The shop's file, and what is kept beside it.
ENDINGS = ("", "-wal", "-shm", ".model", ".ledger", ".spool", ".bell")


def create(path: Path, like: Path, *, folder: bool = False) -> None:
    """Make a file or folder if it is missing, for whoever may use the file `like`.

    Where `like` is a folder, it is for that folder's owner alone. What root makes
    goes to that owner, or the workers could not write it. Where it cannot be made,
    its first use says why.
    """
    with suppress(OSError):
        model = like.stat()
        mode = model.st_mode & 0o666 if S_ISREG(model.st_mode) else 0o600
        if folder:
            path.mkdir(0o700)
            mode |= (mode & 0o444) >> 2
        else:
            path.touch(0o600, exist_ok=False)
        path.chmod(mode)
        if os.name == "posix":
            owner = model.st_uid if os.geteuid() == 0 else -1
            os.chown(path, owner, model.st_gid, follow_symlinks=False)


def keep_from_readers(shop_path: Path) -> None:
    """Those who may not write the shop's file have no business reading it."""
    with suppress(OSError):
        mode = shop_path.stat().st_mode
        idle = sum(bits for bits in (0o070, 0o007) if not mode & bits & 0o222)
        for ending in ENDINGS if mode & idle else ():
            with suppress(OSError):
                path = Path(f"{shop_path}{ending}")
                path.chmod(path.stat().st_mode & 0o777 & ~idle)


@contextmanager
def publish(path: Path, like: Path, *, durable: bool = True) -> Iterator[Path]:
    """A draft to write. When the block ends it replaces `path` in one step."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.draft")
    try:
        create(draft, like)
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
