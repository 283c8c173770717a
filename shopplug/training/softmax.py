"""Fit a linear softmax over each question's candidates, pulled towards a prior."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from shopplug.model import Floats, Ints

_ROUNDS = 8
#: Questions that are worked on at a time, in the cache and in full precision.
_BATCH = 64
#: A feature's spread is judged by one candidate in so many.
_SAMPLED = 7

#: A row for each feature with a column for each candidate, and the right columns.
Question = tuple[NDArray[Any], Ints | Sequence[int]]


def _stacked(questions: Sequence[Question], unit: float, step: int = 1) -> Floats:
    """A row for each candidate of each question, or for one in so many."""
    rows = [one.T[at % step :: step] for at, (one, _) in enumerate(questions)]
    stacked = np.concatenate(rows, dtype=np.float32)
    stacked *= unit
    return stacked


def _misfit(
    questions: Sequence[Question], unit: float, weights: Floats
) -> tuple[Any, Floats, Floats]:
    """How unlikely the answers are, with the slope and the curvature of that."""
    by_candidate = _stacked(questions, unit)
    edges = np.cumsum([0, *(features.shape[1] for features, _ in questions)])
    starts, counts = edges[:-1], np.array([len(right) for _, right in questions])
    answers = starts.repeat(counts) + np.concatenate([right for _, right in questions])

    scores, lengths = by_candidate @ weights.astype(np.float32), np.diff(edges)
    odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(lengths))
    chances = odds / np.add.reduceat(odds, starts).repeat(lengths)

    times = counts.astype(np.float32)
    shares = chances * times.repeat(lengths)
    expected = csr_matrix((shares, np.arange(len(shares)), edges)) @ by_candidate
    weighed = by_candidate * np.sqrt(shares)[:, None]
    return (
        -np.log(chances[answers] + 1e-30).sum(dtype=float),
        expected.sum(0) - by_candidate[answers].sum(0),
        weighed.T @ weighed - expected.T / times @ expected,
    )


def fit(
    questions: Sequence[Question], prior: Floats, pull: float, unit: float = 1
) -> Floats:
    """The likeliest weights, by Newton's method.

    `pull` holds each weight to the prior, per standard deviation of its feature.
    It stays the same as questions pile up, so evidence takes over smoothly.
    `unit` multiplies features that are kept as integers.
    """
    if not (questions := [one for one in questions if len(one[1])]):
        return prior.copy()
    stiffness = pull * (_stacked(questions, unit, _SAMPLED).var(0) + 1e-3)

    def cost(weights: Floats) -> list[Any]:
        away = weights - prior
        totals = [stiffness @ away**2 / 2, stiffness * away, np.diag(stiffness)]
        for first in range(0, len(questions), _BATCH):
            more = _misfit(questions[first : first + _BATCH], unit, weights)
            totals = [total + one for total, one in zip(totals, more, strict=True)]
        return totals

    weights = prior.astype(float)
    lowest, slope, curvature = cost(weights)
    for _ in range(_ROUNDS):
        step = np.linalg.solve(curvature.astype(float), slope)
        # So near the best, a whole step is safe.
        if slope @ step < 5:
            return (weights - step).astype(np.float32)
        for share in (1, 0.5, 0.2, 0.05):
            tried, slope, curvature = cost(weights - share * step)
            if tried < lowest:
                break
        else:
            break
        weights, lowest = weights - share * step, tried
    return weights.astype(np.float32)
