"""Fit a linear softmax over each question's candidates, pulled towards a prior."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from shopplug.model import Floats, Ints

_ROUNDS = 8


class Examples(NamedTuple):
    #: A row for each feature, and a column for each candidate of each question.
    features: Floats
    #: The column where each question's candidates start, and those of its answers.
    starts: Ints
    answers: Ints

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts, append=self.features.shape[1])


def _chances(examples: Examples, weights: Floats) -> Floats:
    scores, lengths = weights.astype(np.float32) @ examples.features, examples.lengths
    odds = np.exp(scores - np.maximum.reduceat(scores, examples.starts).repeat(lengths))
    return odds / np.add.reduceat(odds, examples.starts).repeat(lengths)


def fit(examples: Examples, prior: Floats, pull: float) -> Floats:
    """The likeliest weights, by Newton's method.

    `pull` holds each weight to the prior, per standard deviation of its feature.
    It stays the same as questions pile up, so evidence takes over smoothly.
    """
    features, starts, answers = examples
    stiffness = pull * (features[:, ::7].var(1) + 1e-3)
    observed = features[:, answers].sum(1)
    counts = np.diff(answers.searchsorted(starts), append=len(answers)).astype("f")

    def cost(weights: Floats) -> tuple[float, Floats]:
        chances = _chances(examples, weights)
        misfit = -np.log(chances[answers] + 1e-30).sum(dtype=float)
        return misfit + stiffness @ (weights - prior) ** 2 / 2, chances

    by_candidate = np.ascontiguousarray(features.T)
    columns, edges = np.arange(len(by_candidate)), np.append(starts, len(by_candidate))
    weights, weighed = prior.astype(float), np.empty_like(by_candidate)
    lowest, chances = cost(weights)
    for _ in range(_ROUNDS):
        shares = chances * counts.repeat(examples.lengths)
        expected = (csr_matrix((shares, columns, edges)) @ by_candidate).T
        slope = expected.sum(1) - observed + stiffness * (weights - prior)
        np.multiply(by_candidate, np.sqrt(shares)[:, None], out=weighed)
        curvature = weighed.T @ weighed - expected / counts @ expected.T
        step = np.linalg.solve(curvature.astype(float) + np.diag(stiffness), slope)
        for share in (1, 0.5, 0.2, 0.05):
            tried, chances = cost(weights - share * step)
            if tried < lowest:
                break
        else:
            break
        weights, lowest = weights - share * step, tried
        if slope @ step < 5:
            break
    return weights.astype(np.float32)
