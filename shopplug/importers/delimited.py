"""CSV and its relatives."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import chardet

from shopplug.errors import FileError
from shopplug.importers.table import (
    HEADER_ROWS,
    MAX_CELL,
    Row,
    Table,
    find_header,
    tidy,
)

MAX_LINE = 4 * MAX_CELL
_SEPARATORS = ",;\t|"
#: What spreadsheets save text in.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "mac-roman"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "big5"),
)


def read_table(data: bytes, known: Collection[str], encoding: str | None) -> Table:
    """The separator is the one that reveals the most known headings."""
    encoding = (
        encoding
        or chardet.detect(
            data,
            max_bytes=len(data),
            include_encodings=_ENCODINGS,
            prefer_superset=True,
        )["encoding"]
    )
    if encoding is None:
        raise FileError(
            "It is not plain text. Save it as CSV or xlsx, or pass --encoding."
        )
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    top = list(islice(chain.from_iterable(_blocks(data, encoding)), 2 * HEADER_ROWS))
    headers = {s: find_header(_top_rows(top, s), known) for s in _SEPARATORS}
    separator = max(headers, key=lambda one: headers[one][:2])
    table = Table(partial(_rows, data, encoding, separator), headers[separator][2])
    if not (encoding.lower().startswith("utf") or data.isascii()):
        table.remark = f"Read as {encoding}. If accents are wrong, pass --encoding."
    return table


def _blocks(data: bytes, encoding: str) -> Iterator[list[str]]:
    """Lines, many at a time, since most blocks need no tidying."""
    try:
        stream = io.TextIOWrapper(io.BytesIO(data), encoding)
        while lines := stream.readlines(2**16):
            if len(lines[-1]) > MAX_LINE:
                raise FileError(f"A line is over the limit of {MAX_LINE:,} characters.")
            text = "".join(lines)
            yield lines if tidy(text) == text else list(map(tidy, lines))
    except (UnicodeError, LookupError) as error:
        raise FileError(
            f"It cannot be read as {encoding} text ({error}). "
            "Save it as UTF-8, or name its encoding with --encoding."
        ) from error


def _top_rows(lines: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1


def _rows(data: bytes, encoding: str, separator: str) -> Iterator[Row]:
    block, before = list[str](), 0

    def blocks() -> Iterator[list[str]]:
        nonlocal block, before
        for block in _blocks(data, encoding):
            yield block
            before += len(block)

    lines = chain.from_iterable(blocks())
    # Strict, since an unclosed quote would otherwise swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line, strip = 1, str.strip
    while True:
        try:
            for cells in reader:
                yield line, list(map(strip, cells))
                line = reader.line_num + 1
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise FileError(
                    f"Line {line} has a cell over the limit of {MAX_CELL:,} "
                    "characters, or a quote that is never closed."
                ) from error
            if reader.line_num > line or "end of data" in str(error):
                raise FileError(
                    f"Line {line} opens a quote that is not closed. Close it, or "
                    "export the file again if it was cut short."
                ) from error
            # Text after a closing quote, as in `"Best" mug`, stays within its row.
            for _, cells in _top_rows([block[line - before - 1]], separator):
                yield line, cells
            line += 1
