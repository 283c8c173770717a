"""The papers' measures and tests, and intervals for cases that come in clusters."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

#: For each case, how many of its panel's cards were right.
Found = Any


def found(panels: Sequence[Sequence[int]], wanted: Sequence[Collection[int]]) -> Found:
    pairs = zip(panels, wanted, strict=True)
    return np.array([sum(card in right for card in top) for top, right in pairs], int)


def recall(right: Found) -> float:
    """Equation 3 of Kaminskas et al. With one target to a case, it is equation 7."""
    return np.count_nonzero(right) / len(right)


def precision(right: Found, n: int) -> float:
    """Equation 4. A place that a method leaves empty counts as a wrong card."""
    return float(right.sum() / (n * len(right)))


def z_test(a: Found, b: Found) -> float:
    """The two-sided p of the two-proportion z-test on two recalls."""
    pooled = recall(np.concatenate([a, b]))
    variance = pooled * (1 - pooled) * (1 / len(a) + 1 / len(b))
    return _two_sided(recall(a) - recall(b), variance)


def t_test(a: Found, b: Found) -> float:
    """The two-sided p of the paired t-test on two precisions."""
    gaps = a - b
    if len(gaps) < 2 or not gaps.any():
        return 1.0
    if not gaps.std():
        # Every case differs alike, which leaves only the signs to go by.
        return 0.5 ** (len(gaps) - 1)
    return float(stats.ttest_rel(a, b).pvalue)


def clustered_test(a: Found, b: Found, clusters: ArrayLike) -> float:
    """The two-sided p of McNemar's test, with each cluster's cases added up first."""
    gaps = np.bincount(clusters, (a > 0).astype(int) - (b > 0))
    return _two_sided(float(gaps.sum()), float(gaps @ gaps))


def interval(right: Found, clusters: ArrayLike) -> tuple[float, float]:
    """Wilson's 95% interval for a recall, on as many cases as the clusters are worth.

    Ten cases of one order that all hit or all miss are worth one.
    """
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    rate, count = recall(right), len(sizes)
    if count < 2:
        return 0.0, 1.0
    residuals = np.bincount(codes, right > 0) - rate * sizes
    variance = residuals @ residuals * count / (count - 1) / len(right) ** 2
    worth = min(rate * (1 - rate) / variance, len(right)) if variance > 1e-15 else count
    z = float(stats.t.ppf(0.975, count - 1))
    middle = rate + z * z / (2 * worth)
    margin = z * math.sqrt(rate * (1 - rate) / worth + (z / (2 * worth)) ** 2)
    low, high = ((middle + side * margin) / (1 + z * z / worth) for side in (-1, 1))
    return float(np.clip(low, 0, rate)), float(np.clip(high, rate, 1))


def novelty(panels: Sequence[Sequence[int]], counts: Any, groups: int) -> float | None:
    """The cards' mean surprise in bits: 3 is a product in one of 8 groups."""
    cards = [card for panel in panels for card in panel]
    if not (cards and groups):
        return None
    return float(-np.log2((counts[cards] + 1) / (groups + 1)).mean())


def _two_sided(gap: float, variance: float) -> float:
    return math.erfc(abs(gap) / math.sqrt(2 * variance)) if variance else 1.0
