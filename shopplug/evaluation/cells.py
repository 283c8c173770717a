"""Tables of figures that stay numbers until they are shown."""

from collections.abc import Sequence
from typing import NamedTuple

from shopplug.widget.display import money


class Cell(NamedTuple):
    value: float | None
    #: count, rate, mean, points (a difference of rates) or money.
    unit: str = "count"
    low: float | None = None
    high: float | None = None
    currency: str = ""

    def show(self, locale: str) -> str:
        return "–" if self.value is None else self._text(self.value, locale)

    def show_range(self, locale: str) -> str:
        if self.low is None or self.high is None:
            return ""
        return f"{self._text(self.low, locale)} to {self._text(self.high, locale)}"

    def _text(self, number: float, locale: str) -> str:
        if self.unit == "money":
            return money(number, self.currency, locale)
        if self.unit == "points":
            return f"{number * 100:+.2f} pts"
        if self.unit == "rate":
            return f"{number:.2%}" if 0 < number < 0.1 else f"{number:.1%}"
        return f"{number:,.2f}" if self.unit == "mean" else f"{number:,.0f}"


class Table(NamedTuple):
    title: str
    #: The first column holds each row's label.
    header: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Cell]]]
    note: str = ""


def rate(part: float, whole: float) -> Cell:
    return Cell(part / whole if whole else None, "rate")


def cash(amount: float, currency: str) -> Cell:
    return Cell(amount, "money", currency=currency)
