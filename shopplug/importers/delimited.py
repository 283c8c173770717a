"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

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


def _rows(text: str, separator: str) -> Iterator[Row]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for found in re.finditer(r".*\n|.+", text):
            taken.append(found[0])
            yield found[0]

    rest, line, strip = lines(), 1, str.strip
    # Strict, since an unclosed quote would otherwise swallow the rows after it.
    reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            cells = next(reader, None)
        except csv.Error:
            cells = _odd_row("".join(taken), rest, separator, line)
        if cells is None:
            return
        yield line, list(map(strip, cells))
        line += len(taken)
        taken.clear()


def _odd_row(start: str, rest: Iterator[str], separator: str, line: int) -> list[str]:
    """A row with a long cell, or with text after a quote, as in `"Best" mug`."""
    if len(start) >= _LONG:
        import pandas

        lines, quotes = [start], start.count('"')
        for more in islice(rest, MAX_CELL * (quotes % 2)):
            lines.append(more)
            if (quotes := quotes + more.count('"')) % 2 == 0:
                break
        if sum(map(len, lines)) > MAX_CELL:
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
    elif "\n" not in (start := start.removesuffix("\n")):
        cells = next(
            csv.reader([f"{start}\n"], delimiter=separator, skipinitialspace=True)
        )
        if not cells[-1].endswith("\n"):
            return cells
    raise FileError(
        f"Line {line} opens a quote that is not closed. Close it, or export the file "
        "again if it was cut short."
    )
