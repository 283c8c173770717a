"""Prices, quantities and ids as spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property, lru_cache

from shopplug.errors import FileError
from shopplug.importers.reading import DECIMAL_MARKS, BadValueError, Options, Reading
from shopplug.importers.table import Exact, Table
from shopplug.values import MAX_AMOUNT, MAX_ID_LENGTH

_UNIT = (
    r"[A-Z]{3}|[A-Z]{0,2}\s?[$£¥€₠-⃀฿]|(?i:eur|euros?|usd|gbp|kr|zł|kč|ft|lei|rs|rp|fr"
    r"|r|rm|руб|р|грн|円|元|x|pcs?|stk|ea|each|units?|kg)\.?"
)
_NUMBER = re.compile(
    rf"'?(?P<open>[-−(+])?\s?(?P<before>{_UNIT})?\s?(?P<minus>[-−])?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d\d?)?)(?:[.,]-?)??"
    rf"\s?(?P<after>{_UNIT})?(?P<close>\)|(?<=\d)-)?"
)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:_\d{2,3})*_\d{3}")
_SYMBOLS = {"€": "EUR", "£": "GBP", "₹": "INR", "₽": "RUB", "zł": "PLN", "R$": "BRL"}
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")


def _parts(text: str) -> re.Match[str] | None:
    if len(text) > 60:
        return None
    return _NUMBER.fullmatch(unicodedata.normalize("NFKC", text))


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
    parts = _parts(text)
    unit = (parts["before"] or parts["after"] or "") if parts else ""
    if len(unit) == 3 and unit.isalpha() and unit.isupper():
        return unit
    return _SYMBOLS.get(unit, "")


def is_positive(text: str) -> bool | None:
    """Whether a stock count is above zero, which needs no decimal mark settled."""
    if not (parts := _parts(text)):
        return None
    return not _is_negative(parts) and bool(re.search("[1-9]", parts["digits"]))


def _is_negative(parts: re.Match[str]) -> bool:
    return bool(parts["minus"] or parts["close"] or parts["open"] in ("-", "−"))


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
        self._chosen = DECIMAL_MARKS.get(options.decimal or "")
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
            reading.warnings.add(
                "a price is not an amount, and was left out", line, text
            )
            return None
        return price

    def _parse(self, text: str, line: int) -> Decimal | None:
        if not (parts := _parts(text)):
            return None
        digits = parts["digits"]
        mark = _shown_mark(digits) or "."
        if _EITHER.fullmatch(digits) and not isinstance(text, Exact):
            mark = self._chosen or (self._mark if self._grouped else digits[-4])
            if not mark:
                raise FileError(
                    f"Line {line} has {text!r}, which may be about {digits[:-4]} or "
                    f"{digits[:-4]} thousand, and the other numbers do not say. Name "
                    "the decimal mark with --decimal point or --decimal comma."
                )
        digits, _, exponent = digits.lower().partition("e")
        whole, _, fraction = digits.partition(mark)
        whole = re.sub(r"\D", "_", whole)
        if ("_" in whole and not _GROUPED.fullmatch(whole)) or re.search(
            r"\D", fraction
        ):
            return None
        number = Decimal(f"{whole or 0}.{fraction}e{exponent or 0}")
        if number >= MAX_AMOUNT:
            return None
        number = Decimal(f"{number:f}")
        return -number if _is_negative(parts) else number

    @cached_property
    def _mark(self) -> str:
        texts = {text for _, text in self._table.values(self._indexes)}
        marks = {_shown_mark(p["digits"]) for p in map(_parts, texts) if p} - {None}
        return str(marks.pop()) if len(marks) == 1 else ""


class Ids:
    """Reads one column of ids. They stay text, so 007 is not 7 and NA is an id."""

    def __init__(self, table: Table, index: int) -> None:
        self._table, self._index = table, index

    def __call__(self, text: str) -> str:
        if len(text) > MAX_ID_LENGTH:
            raise BadValueError(f"an id is over {MAX_ID_LENGTH} characters", text)
        if "E+" in text and _ROUNDED_ID.fullmatch(text):
            raise BadValueError(
                "a spreadsheet has rounded an id (save it as text)", text
            )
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
