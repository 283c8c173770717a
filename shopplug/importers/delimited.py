"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import chardet

from shopplug.errors import FileError
from shopplug.importers.table import MAX_CELL, Row, Table, find_header, tidy

#: What spreadsheets save text in.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "mac-roman"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "big5"),
)
#: The csv module takes no longer cell, unless told to for the whole process.
_LONG = 2**17
_reader = partial(csv.reader, skipinitialspace=True)


def read_table(data: bytes, known: Collection[str], encoding: str | None) -> Table:
    """The separator is the one that reveals the most known headings."""
    encoding = encoding or chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, prefer_superset=True
    )["encoding"]  # fmt: skip
    if encoding is None:
        raise FileError("It is not text. Save it as CSV or xlsx, or pass --encoding.")
    try:
        text = tidy(io.TextIOWrapper(io.BytesIO(data), encoding).read())
    except (UnicodeError, LookupError) as error:
        raise FileError(
            f"It cannot be read as {encoding} text ({error}). "
            "Save it as UTF-8, or name its encoding with --encoding."
        ) from error
    headers = {one: find_header(_top(text, one), known) for one in ",;\t|"}
    separator = max(headers, key=lambda one: headers[one][:2])
    table = Table(partial(_rows, text, separator), headers[separator][2])
    if not (encoding.lower().startswith("utf") or data.isascii()):
        table.remark = f"Read as {encoding}. If accents are wrong, pass --encoding."
    return table


def _top(text: str, separator: str) -> Iterator[Row]:
    with suppress(FileError):
        yield from _rows(text[:_LONG], separator)


def _lines(text: str) -> Iterator[str]:
    pieces = (piece[0] for piece in re.finditer(r"(?s:.{1,65536}).*\n?", text))
    return chain.from_iterable(map(io.StringIO, pieces))


def _rows(text: str, separator: str) -> Iterator[Row]:
    ahead, behind, done = _lines(text), _lines(text), 0
    padded = '"' in text or any(space in text for space in {" ", "\t"} - {separator})
    while True:
        # Strict, since an unclosed quote would otherwise swallow the rows after it.
        reader, line = _reader(ahead, delimiter=separator, strict=True), done + 1
        with suppress(csv.Error):
            for cells in reader:
                yield line, list(map(str.strip, cells)) if padded else cells
                line = done + reader.line_num + 1
            return
        lines = list(islice(behind, line - done - 1, reader.line_num))
        cells = _odd_row(lines, zip(ahead, behind, strict=True), separator, line)
        yield line, list(map(str.strip, cells))
        done = line + len(lines) - 1


def _odd_row(
    lines: list[str], rest: Iterator[tuple[str, str]], separator: str, line: int
) -> list[str]:
    """A row with a long cell, or with text after a quote, as in `"Best" mug`."""
    if (size := sum(map(len, lines))) >= _LONG:
        import pandas

        quotes = "".join(lines).count('"')
        while quotes % 2 and size <= MAX_CELL and (more := next(rest, None)):
            lines.append(more[0])
            size, quotes = size + len(more[0]), quotes + more[0].count('"')
        if size > MAX_CELL:
            raise FileError(
                f"Line {line} starts a row over the limit of {MAX_CELL:,} "
                "characters, or a quote that is never closed."
            )
        with suppress(ValueError):
            (cells,) = pandas.read_csv(
                io.StringIO("".join(lines)), sep=separator, header=None, dtype=str,
                na_filter=False, skipinitialspace=True,
            ).to_numpy()  # fmt: skip
            return list(cells)
    elif len(lines) == 1:
        cells = next(_reader([lines[0] + "\n"], delimiter=separator))
        if not cells[-1].endswith("\n"):
            return cells
    raise FileError(
        f"Line {line} opens a quote that is not closed. Close it, or export the file "
        "again if it was cut short."
    )
