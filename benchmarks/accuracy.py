"""Hit rates on the last tenth of a shop's history, beside the best of its rivals.

The rivals are flattered: each is given its best setting on the test cases themselves.
"""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from benchmarks.rivals import Rival, rivals
from benchmarks.shops import Sample
from benchmarks.timing import Row
from shopplug import Shop
from shopplug.evaluation.backtest.bench import Bench, Model
from shopplug.training.cases import Case, cases
from shopplug.training.data import History

_CARDS = 8
_FEWEST_CASES, _MOST_CASES = 400, 6_000
#: About the history of the larger retailer in Kaminskas et al.
_SMALL_ORDERS = 1_600


def rows(sample: Sample) -> Iterator[Row]:
    if not sample.events:
        return
    warnings.filterwarnings("ignore", module="implicit")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1, "blas"):
        bench = Bench(Shop(sample.db), Path(folder), _CARDS, False, lambda step: None)
        whole = bench.history
        cut = float(np.quantile(np.r_[whole.orders.at, whole.sessions.at], 0.9))
        past = whole.before(cut)
        seen = past.orders.matrix.getnnz(0) + past.sessions.matrix.getnnz(0) > 0
        # A product that first appears after the cut was not in the shop before it.
        bench.index.eligible &= seen
        asked = {
            task: [case for case in own if seen[case[1]] and seen[case[0]].all()]
            for task, own in cases(whole, cut, np.inf, _MOST_CASES).items()
        }
        for size, history in _histories(past):
            model = bench.train(history, pages=False)
            for task, own in asked.items():
                if len(own) >= _FEWEST_CASES:
                    rate, rival = _best_rival(history, model, task, own)
                    ours = _ours(model, "blend", task, own)
                    yield Row(f"{size}: {task}", 100 * ours, rival, 100 * rate, "%")


def _histories(past: History) -> Iterator[tuple[str, History]]:
    orders = past.orders
    if not len(past.sessions) and len(orders) > 2 * _SMALL_ORDERS:
        latest = orders.where(orders.at >= orders.at[-_SMALL_ORDERS])
        yield "small", replace(past, orders=latest)
    yield "all", past


def _ours(model: Model, method: str, task: str, asked: list[Case]) -> float:
    panels = (model.panel(method, seeds, task == "basket", True) for seeds, _ in asked)
    return np.mean(
        [case[1] in panel for case, panel in zip(asked, panels, strict=True)]
    )


def _best_rival(
    history: History, model: Model, task: str, asked: list[Case]
) -> tuple[float, str]:
    viewing = task != "basket" and len(history.sessions) > 0
    groups = history.sessions if viewing else history.orders
    # Ties, and the places that a rival leaves empty, go by popularity.
    popular = 1e-7 * groups.matrix.getnnz(0) / len(groups)
    targets = np.array([target for _, target in asked])
    fades = (0.3, 0.6) if task == "session" else (1,)
    seeds = [_weighted(asked, groups.size, fade) for fade in fades]
    hybrid = "basket_hybrid" if task == "basket" else "associations+text"
    rates = [(_ours(model, hybrid, task, asked), hybrid)]
    for name, rival in rivals(groups, viewing):
        rates += [(_hit_rate(rival, one, targets, popular), name) for one in seeds]
    return max(rates)


def _weighted(asked: list[Case], size: int, fade: float) -> sp.csr_matrix:
    cells = [
        (row, seed, fade**age)
        for row, (seeds, _) in enumerate(asked)
        for age, seed in enumerate(reversed(seeds))
    ]
    rows, columns, weights = zip(*cells, strict=True)
    return sp.csr_matrix((weights, (rows, columns)), (len(asked), size), dtype="f")


def _hit_rate(
    rival: Rival, seeds: sp.csr_matrix, targets: np.ndarray, popular: np.ndarray
) -> float:
    hits = 0.0
    for at in range(0, len(targets), 250):
        some = seeds[at : at + 250]
        scores = rival(some)
        scores = (scores.toarray() if sp.issparse(scores) else scores) + popular
        scores[some.nonzero()] = -np.inf
        own = scores[np.arange(len(scores)), targets[at : at + 250], None]
        # A tie at the panel's edge counts by its chance.
        hits += (
            ((_CARDS - (scores > own).sum(1)) / (scores == own).sum(1)).clip(0, 1).sum()
        )
    return hits / len(targets)
