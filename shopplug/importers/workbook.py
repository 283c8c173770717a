"""An xlsx workbook's sheet as a table."""

import io
import re
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

import openpyxl

from shopplug.errors import FileError
from shopplug.importers import table as tables
from shopplug.importers.headings import listed
from shopplug.importers.table import MAX_CELLS, Exact, Row, Table, find_header, tidy

MAX_ROWS = 2**20


def read_table(data: bytes, known: Collection[str], sheet: str | None) -> Table:
    """Unless one is named, the sheet is the first with the most known headings."""
    try:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        headers = {
            one.title: find_header(_rows(one), known)
            for one in book.worksheets
            if (one.title == sheet if sheet else one.sheet_state == "visible")
        }
        if not headers:
            raise FileError(f"It has no sheet {sheet!r}: {listed(book.sheetnames)}.")
        best = max(headers, key=lambda name: headers[name][:2])
        rows = list(_rows(book[best]))
    except FileError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise FileError(f"It is damaged ({error!s:.100}). Save it as CSV.") from error
    table = tables.of_rows(rows, headers[best][2])
    table.sheet = best
    if others := [name for name in headers if name != best and headers[name][0]]:
        table.remark = f"Only {best!r} was read; --sheet reads {listed(others)}."
    return table


def _rows(sheet: Any) -> Iterator[Row]:
    # Some programs write a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    count = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells)
        if count > MAX_CELLS or line > MAX_ROWS:
            limit = f"{MAX_CELLS:,} cells or {MAX_ROWS:,} rows"
            raise FileError(f"It is over the limit of {limit}. Save it as CSV.")
        if any(texts := [_text(cell) for cell in cells[: tables.MAX_COLUMNS + 1]]):
            yield line, texts


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return tidy(value).strip()
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if value % 1:
        return Exact(f"{value:.15g}")
    # The format 000 shows 7 as 007, and that is the id.
    padded = re.fullmatch("0+", cell.number_format or "")
    return str(int(value)).zfill(len(padded[0]) if padded else 0)
