"""Rows of text under a header, wherever they came from."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, islice

from shopplug.errors import FileError
from shopplug.importers.headings import simplified
from shopplug.importers.reading import BadValueError, Reading

MAX_COLUMNS = 2_000
MAX_CELL = 1_000_000
MAX_CELLS = 30_000_000
#: The header may be this far down, under titles and export details.
HEADER_ROWS = 30

#: A line number, and cells without the spaces around them.
Row = tuple[int, list[str]]
Source = Callable[[], Iterator[Row]]

_TOTALS = re.compile("(grand)?tota(l|ls|al|le)|sum|summe|gesamt|итого")


class Exact(str):
    """A cell that the file holds as a number, so that its point is a decimal point."""


def tidy(text: str) -> str:
    """Text with one spelling for each accent and space."""
    for odd, plain in (("\0", ""), ("\ufeff", ""), ("\xa0", " "), ("\u202f", " ")):
        text = text.replace(odd, plain)
    return unicodedata.normalize("NFC", text)


def find_header(rows: Iterable[Row], known: Collection[str]) -> tuple[int, int, Row]:
    """The first of the top rows with the most known headings, after their number
    and its width."""
    best = (0, 0, (0, list[str]()))
    for line, cells in islice(rows, HEADER_ROWS):
        named = {simplified(c) for c in cells[:MAX_COLUMNS] if 0 < len(c) < 200}
        score = sum(name in known for name in named)
        # Data can have a known word in it too, but then mostly beside a number.
        score -= bool(score and any(name.isdigit() for name in named))
        # A title or an export detail is narrower than the header; data is no wider.
        wider = len(named) > best[1] + 1 and score == best[0]
        if score > best[0] or wider or (named and not best[1]):
            best = (score, len(named), (line, cells))
    return best


class Table:
    """`source` can be read again, which is how a column settles its own spelling.

    Each row has one blank cell past the header's width, so that index -1 stands
    for a column that the file lacks.
    """

    def __init__(self, source: Source, header: Row) -> None:
        self._source = source
        #: A choice made in reading it, which the user should hear of.
        self.remark = ""
        self.sheet = ""
        self.line, cells = header
        self.header = [cell.strip('"') for cell in cells]
        if not any(self.header):
            raise FileError("It is empty. Export it again.")
        while not self.header[-1]:
            self.header.pop()
        self._width = len(cells)
        if len(self.header) > MAX_COLUMNS:
            raise FileError(f"It has more than the limit of {MAX_COLUMNS:,} columns.")
        self.keys = [simplified(name) for name in self.header]

    @cached_property
    def sample(self) -> list[list[str]]:
        return [cells for _, cells in islice(self.rows(Reading()), 500)]

    def sampled(self, index: int) -> list[str]:
        return [cells[index] for cells in self.sample if cells[index]]

    def values(self, indexes: Sequence[int]) -> Iterator[tuple[int, str]]:
        """Every filled cell of some columns, with its line."""
        for line, cells in self.rows(Reading()):
            for index in indexes:
                if cells[index]:
                    yield line, cells[index]

    def rows(self, reading: Reading) -> Iterator[Row]:
        """The rows of data. Those left out, unless blank, are noted in `reading`."""
        header, named, top = self.header, len(self.header), self.line
        width = min(self._width, MAX_COLUMNS)
        first, held, count = header[0], None, 0
        for row in dropwhile(lambda row: row[0] <= top, self._source()):
            cells = row[1]
            if len(cells) != width or not cells[0] or cells[0] == first:
                # Files that were joined end to end repeat their header.
                if not any(cells) or cells[:named] == header or cells[0][:3] == "```":
                    continue
                if any(cells[width:]):
                    reason = "more cells than headings (is a separator unquoted?)"
                    reading.reject(row[0], BadValueError(reason, cells[0]))
                    reading.rows += 1
                    continue
                cells[width:] = [""] * (width - len(cells))
            cells.append("")
            if held:
                yield held
            held, count = row, count + 1
        reading.rows += count
        label = simplified(next(filter(None, held[1]))) if held and count > 1 else ""
        if held and _TOTALS.fullmatch(label):
            reading.skipped.add("a row of totals", held[0])
        elif held:
            yield held


def of_rows(rows: list[Row], header: Row) -> Table:
    return Table(lambda: ((line, cells[:]) for line, cells in rows), header)


def of_records(records: list[dict[str, str]]) -> Table:
    """A table of named values, numbered from 1."""
    header = list(dict.fromkeys(name for record in records for name in record))
    if len(header) * len(records) > MAX_CELLS:
        raise FileError(f"It is over the limit of {MAX_CELLS:,} cells. Split it.")

    def source() -> Iterator[Row]:
        for number, record in enumerate(records, 1):
            cells = (record.get(name, "") for name in header)
            yield number, [c if type(c) is Exact else tidy(c).strip() for c in cells]

    return Table(source, (0, header))
