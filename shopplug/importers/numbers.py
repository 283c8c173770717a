"""Columns of numbers and ids. Libraries read a price; its column settles `1,234`."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property, lru_cache

from babel.numbers import NumberFormatError, parse_decimal
from price_parser import Price

from shopplug.importers.reading import BadValueError, DoubtError, Options, Reading
from shopplug.importers.table import Exact, Table
from shopplug.values import MAX_AMOUNT, MAX_ID_LENGTH

_PLAIN = re.compile(r"(\d*\.?\d+|\d\.?\d*[eE][-+]?\d\d?)")
#: What may stand around an amount and its currency. "From 9.50" is no price.
_AROUND = re.compile(r"(?i)[-−+(). ,']*(x|pcs?|stk|ea|each|units?|kg|usd|gbp|s)?\.?")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SYMBOLS = {"€": "EUR", "£": "GBP", "₹": "INR", "₽": "RUB", "zł": "PLN", "R$": "BRL"}
_LOCALES = {".": "en", ",": "de"}
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")


@lru_cache(4096)
def _parts(text: str) -> tuple[int, str, str]:
    """An amount's sign, digits and currency. The sign is 0 if it is no amount."""
    text = unicodedata.normalize("NFKC", text[:60]).replace("’", "'")
    if _PLAIN.fullmatch(text.replace(",", ".")):
        return 1, text, ""
    found = Price.fromstring(text := re.sub(r"(?<=\d)'(?=\d)", " ", text))
    digits, unit = (found.amount_text or "").rstrip("., "), found.currency or ""
    unit = next(iter(re.findall(r"(?<![A-Z])[A-Z]{3}\b", text)), unit)
    around = text.replace(digits, "", 1).replace(unit, "", 1)
    if not (digits and _AROUND.fullmatch(around)):
        return 0, "", ""
    # The dash in "49,-" stands for no pence.
    return -1 if re.search(r"(?<![.,])[-−(]", around) else 1, digits, unit


def _shown_mark(digits: str) -> str | None:
    """The decimal mark that a number gives away, if it does."""
    marks = [c for c in digits if c in ".,"]
    if not marks or _EITHER.fullmatch(digits):
        return None
    if marks.count(marks[-1]) > 1:
        return "," if marks[-1] == "." else "."
    return marks[-1]


@lru_cache(4096)
def currency_of(text: str) -> str:
    """The currency that a price names, as in `15.00 USD` or `£3`."""
    unit = _parts(text)[2]
    return unit if re.fullmatch("[A-Z]{3}", unit) else _SYMBOLS.get(unit, "")


def is_positive(text: str) -> bool | None:
    """Whether a stock count is above zero, which needs no decimal mark settled."""
    sign, digits, _ = _parts(text)
    return sign > 0 and bool(re.match("[^eE]*[1-9]", digits)) if sign else None


class Numbers:
    """Reads the number columns of one table. `1,234` is settled by the other cells.

    A platform that never groups thousands passes `grouped=False`.
    """

    def __init__(
        self,
        table: Table,
        indexes: Sequence[int],
        options: Options,
        grouped: bool = True,
    ) -> None:
        self._table, self._indexes, self._grouped = table, indexes, grouped
        self._chosen = {"point": ".", "comma": ","}.get(options.decimal or "")
        self._seen: dict[str, Decimal | None] = {"": None}

    def read(self, text: str, line: int) -> Decimal | None:
        """The number, or None if it is blank or no number."""
        if text not in self._seen:
            self._seen[text] = self._parse(text, line)
        return self._seen[text]

    def price(self, text: str, line: int, reading: Reading) -> Decimal | None:
        """A bad price is reported, and costs only itself."""
        price = self.read(text, line)
        if text and (price is None or price < 0):
            reading.warnings.add("a price is no amount, and is left out", line, text)
            return None
        return price

    def _parse(self, text: str, line: int) -> Decimal | None:
        sign, digits, unit = _parts(text)
        mark = _shown_mark(digits) or "."
        if _EITHER.fullmatch(digits) and not isinstance(text, Exact):
            mark = self._chosen or (self._mark if self._grouped or unit else digits[-4])
            if not mark:
                raise DoubtError(
                    f"Line {line} has {text!r}, which may be about {digits[:-4]} or "
                    f"{digits[:-4]} thousand, and the other numbers do not say.",
                    "Name the decimal mark with --decimal point or --decimal comma.",
                    "decimal",
                )
        whole = digits.upper().partition(mark)[0].partition("E")[0]
        if re.search(r"\D(\d\d?|\d{4,})$", whole):
            return None  # Thousands come in threes.
        try:
            number = parse_decimal(digits.replace(" ", ""), _LOCALES[mark])
        except NumberFormatError:
            return None
        return sign * Decimal(f"{number:f}") if number < MAX_AMOUNT else None

    @cached_property
    def _mark(self) -> str:
        texts = {text for _, text in self._table.values(self._indexes)}
        marks = {_shown_mark(_parts(text)[1]) for text in texts} - {None}
        return str(marks.pop()) if len(marks) == 1 else ""


class Ids:
    """Reads one column of ids. They stay text, so 007 is not 7 and NA is an id."""

    def __init__(self, table: Table, index: int) -> None:
        self._table, self._index = table, index

    def __call__(self, text: str) -> str:
        if len(text) > MAX_ID_LENGTH:
            raise BadValueError(f"an id is over {MAX_ID_LENGTH} characters", text)
        if "E+" in text and _ROUNDED_ID.fullmatch(text):
            raise BadValueError("a spreadsheet rounded an id (save it as text)", text)
        if text.endswith(".0") and self._floats:
            return text[:-2]
        # An apostrophe is how an export keeps a spreadsheet from reading a number.
        return text[1:] if text[:1] == "'" and text[1:2].isdigit() else text

    def optional(self, text: str) -> str:
        """For an alias, which is dropped if it is spoilt."""
        try:
            return self(text)
        except BadValueError:
            return ""

    @cached_property
    def _floats(self) -> bool:
        """Data frames write a column of whole numbers with gaps as 12.0."""
        texts = (text for _, text in self._table.values([self._index]))
        return all(text.endswith(".0") and text[:-2].isdigit() for text in texts)
