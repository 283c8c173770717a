"""A file's bytes, out of their gzip or zip wrapping, within the size limit."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path
from typing import IO

from shopplug.errors import FileError

MB = 2**20
#: After unzipping. Ten million events take about half of it.
MAX_BYTES = 1024 * MB
#: Text shrinks to a tenth or so; only a file made to exhaust memory shrinks this far.
MAX_RATIO = 500

_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError)


def load(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            _check(path.stat().st_size, MAX_BYTES)
            return _drain(stream, MAX_BYTES)
    except OSError as error:
        raise FileError(f"It cannot be read: {error.strerror}.") from error


def is_workbook(data: bytes) -> bool:
    """After `unpack`, the only zip file left is an xlsx workbook."""
    return data.startswith(b"PK\x03\x04")


def unpack(data: bytes) -> bytes:
    limit = min(MAX_BYTES, max(16 * MB, MAX_RATIO * len(data)))
    try:
        if data.startswith(b"\x1f\x8b"):
            with gzip.open(io.BytesIO(data)) as stream:
                data = _drain(stream, limit)
        if is_workbook(data):
            data = _unzip(data, limit)
    except _DAMAGE as error:
        raise FileError(f"It is damaged, cut short or locked ({error}).") from error
    if data.startswith((b"\xd0\xcf\x11\xe0", b"%PDF", b"SQLite format")):
        raise FileError("It is old Excel, a PDF or a database. Save it as CSV or xlsx.")
    return data


def _unzip(data: bytes, limit: int, outer: bool = True) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never gives more of a member than its declared size.
        _check(sum(member.file_size for member in archive.infolist()), limit)
        names = archive.namelist()
        if "xl/workbook.xml" in names or not outer:
            return data
        files = [n for n in names if not n.endswith("/") and "__MACOSX" not in n]
        if len(files) != 1:
            raise FileError(
                f"It is a zip of {len(files)} files. If it is a spreadsheet, save it "
                "as CSV or xlsx; otherwise unzip it and import the files."
            )
        inner = archive.read(files[0])
    # The one file may be a workbook, which is a zip too.
    return _unzip(inner, limit, False) if is_workbook(inner) else inner


def _drain(stream: IO[bytes] | gzip.GzipFile, limit: int) -> bytes:
    kept = io.BytesIO()
    while chunk := stream.read(MB):
        kept.write(chunk)
        _check(kept.tell(), limit)
    return kept.getvalue()


def _check(size: int, limit: int) -> None:
    if size > limit:
        fix = "Split it" if limit == MAX_BYTES else "Unzip it first"
        raise FileError(f"It holds more than the limit of {limit // MB:,} MB. {fix}.")
