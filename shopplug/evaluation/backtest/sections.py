"""A backtest's results: tables of figures, each knowing whom it is clearly ahead of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from string import ascii_lowercase

from numpy.typing import ArrayLike

from shopplug.evaluation.backtest import measures
from shopplug.evaluation.backtest.measures import Found

#: The p below which a method is ahead: on the latest history, and in the papers' tests.
CLEAR, PAPERS_CLEAR = 0.01, 0.001
KEY = (
    "Ranges are 95% intervals. Letters after a figure name the rows that it is clearly "
    "ahead of. A method that found nothing in this shop has no row."
)


@dataclass(frozen=True)
class Figure:
    value: float
    #: A share, or else a plain number.
    share: bool = True
    low: float | None = None
    high: float | None = None
    #: The rows of the same column that chance does not explain its lead over.
    ahead_of: tuple[str, ...] = ()

    def show(self) -> str:
        return f"{self.value:.1%}" if self.share else f"{self.value:.2f}"

    def show_range(self) -> str:
        if self.low is None or self.high is None:
            return ""
        return f"{100 * self.low:.1f}–{100 * self.high:.1f}"


#: A figure for each row that has one.
Column = dict[str, Figure]


@dataclass(frozen=True)
class Section:
    title: str
    #: What was measured and how, in a sentence or two.
    note: str
    cases: int
    #: The first has every row, and is the one to draw.
    columns: dict[str, Column]
    #: What the rows are.
    rows_are: str = "Method"
    #: Where cases share orders or sessions, how many independent lots they make.
    independent: int | None = None

    @property
    def first(self) -> Column:
        return next(iter(self.columns.values()))

    @property
    def letters(self) -> dict[str, str]:
        """A letter for each row, by which a figure names those it is ahead of."""
        return dict(zip(self.first, ascii_lowercase, strict=False))

    def marks(self, figure: Figure) -> str:
        return "".join(v for row, v in self.letters.items() if row in figure.ahead_of)


@dataclass
class Backtest:
    #: The summary, in a merchant's words.
    summary: str = ""
    #: Predictions of the latest history from the rest. The summary rests on these.
    tasks: list[Section] = field(default_factory=list)
    #: The papers' protocols, coverage and novelty.
    protocols: list[Section] = field(default_factory=list)
    #: What could not be measured, and why.
    left_out: list[str] = field(default_factory=list)
    simulated: bool = False


def hit_rates(results: Mapping[str, Found], clusters: ArrayLike) -> Column:
    """For cases that share orders or sessions. Best first."""
    test = partial(measures.clustered_test, clusters=clusters)
    return _column(results, measures.recall, test, CLEAR, clusters)


def recalls(results: Mapping[str, Found]) -> Column:
    """As in the paper: one case to a product or basket, and the z-test."""
    apart = range(len(next(iter(results.values()))))
    return _column(results, measures.recall, measures.z_test, PAPERS_CLEAR, apart)


def precisions(results: Mapping[str, Found], n: int) -> Column:
    measure = partial(measures.precision, n=n)
    return _column(results, measure, measures.t_test, PAPERS_CLEAR, None)


def _column(
    results: Mapping[str, Found],
    measure: Callable[[Found], float],
    test: Callable[[Found, Found], float],
    level: float,
    clusters: ArrayLike | None,
) -> Column:
    values = {name: float(measure(right)) for name, right in results.items()}
    column = {}
    for name in sorted(values, key=lambda name: -values[name]):
        right, lower = results[name], [o for o in values if values[o] < values[name]]
        low = high = None
        if clusters is not None:
            low, high = measures.interval(right, clusters)
        ahead = tuple(other for other in lower if test(right, results[other]) < level)
        column[name] = Figure(values[name], True, low, high, ahead)
    return column
