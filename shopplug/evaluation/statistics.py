"""Intervals for ratios, and a test by visitor that may be looked at every day.

The test is Robbins's normal mixture, scaled by the outcomes' own spread. Arms are
coin flips, so that scaling holds at small counts and for one huge order alike.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

#: Two measures can each name a winner, so they share the 5% risk of a false one.
ALPHA = 0.025
#: The difference that a test is expected to be able to see, relative to the mean.
WORTH_FINDING = 0.2
#: Tunes the test to be sharpest at some hundreds of buyers.
_TUNING = 50
_UNEVEN_ALPHA = 0.001
_Z_95, _Z_POWER = 1.96, 0.84


def _critical(count: float, alpha: float = ALPHA) -> float:
    """The standard errors by which chance, however often watched, is rarely out."""
    return math.sqrt((1 + _TUNING / count) * math.log((1 + count / _TUNING) / alpha**2))


class Comparison(NamedTuple):
    """Two means, and an always-valid interval for the second less the first."""

    a: float
    b: float
    low: float | None = None
    high: float | None = None

    @property
    def sign(self) -> int:
        """1 if the second is surely higher, -1 if the first is, else 0."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > 0) - (self.high < 0)


def compare(first: ArrayLike, second: ArrayLike) -> Comparison:
    """Compare two groups' outcomes, one to a visitor, most of them zero."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    means = [float(one.mean()) if len(one) else 0.0 for one in (a, b)]
    both = np.concatenate([a, b])
    if not (len(a) and len(b) and both.var()):
        return Comparison(*means)
    # Either estimate alone is too small when a rare outcome falls in a small group.
    pooled = both.var() * (1 / len(a) + 1 / len(b))
    apart = a.var() / len(a) + b.var() / len(b)
    margin = _critical(int(np.count_nonzero(both))) * math.sqrt(max(pooled, apart))
    difference = means[1] - means[0]
    low, high = difference - margin, difference + margin
    if np.asarray(first).dtype == bool:
        # Two shares differ by no more than the whole.
        low, high = max(low, -1.0), min(high, 1.0)
    return Comparison(means[0], means[1], low, high)


def compare_spending(first: ArrayLike, second: ArrayLike) -> Comparison:
    """The top 1% of buyers count as the next does, so a wholesaler hides nothing."""
    both = np.concatenate([first, second])
    spent = both[both > 0]
    cap = np.quantile(spent, 0.99, method="lower") if len(spent) else 0
    return compare(np.minimum(first, cap), np.minimum(second, cap))


def is_uneven(a: int, b: int) -> bool:
    """Whether a fair coin could hardly have split visitors like this."""
    return a != b and abs(a - b) > _critical(a + b, _UNEVEN_ALPHA) * math.sqrt(a + b)


def buyers_needed(rate: float) -> float:
    """Buyers in all, to find a lift of WORTH_FINDING four times in five."""
    buyers = 1000.0
    for _ in range(5):
        errors = _critical(buyers) + _Z_POWER
        buyers = max((1 - rate) * (2 * errors / WORTH_FINDING) ** 2, _TUNING)
    return buyers


class Ratio(NamedTuple):
    """One sum over another, such as views per session, with its sums of products."""

    sessions: float
    #: The sessions whose `y` is not zero.
    counted: float
    x: float
    y: float
    xx: float
    xy: float
    yy: float

    def estimate(self) -> dict[str, float | None]:
        """With a 95% interval by the delta method, once enough sessions allow one."""
        value, n = self.y / self.x if self.x else None, self.sessions
        if value is None or n < 30 or self.counted < 10:
            return {"value": value, "low": None, "high": None}
        spread = max(self.yy - 2 * value * self.xy + value**2 * self.xx, 0)
        margin = _Z_95 * math.sqrt(spread * n / (n - 1)) / self.x
        return {"value": value, "low": max(value - margin, 0), "high": value + margin}
