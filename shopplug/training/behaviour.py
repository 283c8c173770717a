"""Tables of what shoppers buy and view together: a row for each seed product."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shopplug.model import Facts
from shopplug.model.fit import CLASH
from shopplug.settings import DAY
from shopplug.training import sparse
from shopplug.training.data import Groups, History
from shopplug.training.ease import ease
from shopplug.training.sparse import Matrix, Table

#: Days after which a group counts half: for the lasting tables, and for confidence.
_LASTING, _FRESH = 90, 20
#: Imagined groups with the seed alone, so that one of one is not certainty.
_DAMPING = 2.0
#: How many steps apart two views or two lines still count as close.
_STEPS = 5
_BY_FIT = np.array([0, 0.3, 1, 1.5, 4], np.float32)


def counts(groups: Groups, most: int) -> Matrix:
    """How many groups have both products, leaving out what one browser alone says."""
    rows = groups.matrix
    both = sparse.off_diagonal(sparse.best_of_product(rows.T.tocsr(), rows, most + 1))
    if groups.trusted.all():
        return both
    keep = both.data >= 2
    pairs = sparse.rows_of(both)[~keep], both.indices[~keep]
    keep[~keep] = sparse.pair_products(rows[groups.trusted].T.tocsr(), *pairs) > 0
    return sparse.only(both, keep)


def tables(history: History, alike: Matrix, most: int) -> Iterator[tuple[str, Table]]:
    """Each table that the history has data for, with its name."""
    likest = sparse.best(alike, 16)
    likest.data **= 2
    for source in ("orders", "sessions", "baskets"):
        groups: Groups = getattr(history, source)
        groups = groups.where(groups.lengths > 1)
        if not len(groups):
            continue
        found = dict(_direct(source, groups, history.newest, most))
        if not groups.trusted.all():
            believed = counts(groups, 2 * most).sign()
            found = {kind: Matrix(t.multiply(believed)) for kind, t in found.items()}
        yield from ((f"{source}.{kind}", table) for kind, table in found.items())
        if source != "baskets":
            for kind, chain in _indirect(found, groups, likest).items():
                yield f"{source}.{kind}", sparse.Deferred(*chain, most // 2)


def by_type(facts: Facts, orders: Groups, most: int) -> Matrix:
    """What sells with a product's type, which a few orders are enough to show."""
    several = orders.matrix[orders.lengths > 1]
    member = sparse.membership(facts.types, len(facts.goes_with))
    has = (several @ member).sign()
    direct = Matrix(has.T @ several - sparse.scaled(member, rows=several.getnnz(0)).T)
    direct = sparse.scaled(direct, rows=1 / (has.getnnz(0) + _DAMPING))
    # Each type's bestsellers stand for it, so one order speaks for them all.
    sales = sparse.scaled(member, rows=facts.sales)
    shares = sparse.scaled(
        sales, columns=1 / (facts.sales @ member + _DAMPING)
    ).T.tocsr()
    leads = Matrix((direct @ member).toarray() + 0.1 * facts.goes_with**2)
    spread = sparse.best_of_product(sparse.best(leads, 24), shares, 12 * most)
    liked = sparse.best(direct + spread, 12 * most)
    # Products of one type and fit are offered the same.
    keys = facts.types.astype(np.int64) * len(facts.fit_between) + facts.fits
    _, firsts, group_of = np.unique(keys, return_index=True, return_inverse=True)
    rows = sparse.scaled(liked[facts.types[firsts]], rows=facts.types[firsts] > 0)
    fit = facts.fit_between[
        facts.fits[firsts][sparse.rows_of(rows)], facts.fits[rows.indices]
    ]
    rows = sparse.with_data(rows, rows.data * _BY_FIT[fit - CLASH])
    return sparse.best(rows, most)[group_of]


def _recency(groups: Groups, newest: float, days: float) -> Any:
    # A heavy tail, so that an old order still counts where it is the only one.
    return (1 / (1 + (newest - groups.at) / (days * DAY))).astype(np.float32)


def _direct(
    source: str, groups: Groups, newest: float, most: int
) -> Iterator[tuple[str, Matrix]]:
    rows = groups.matrix
    by_product = rows.T.tocsr()

    def weighted(days: float, size_power: float) -> tuple[Matrix, Any, float]:
        # Two products say more about each other in a small basket than in a large.
        weights = _recency(groups, newest, days) / (groups.lengths - 1) ** size_power
        unit = float(weights.mean())
        own = by_product @ weights + _DAMPING * unit
        return sparse.scaled(by_product, columns=weights), own, unit

    def top(left: Matrix, right: Matrix) -> Matrix:
        return sparse.off_diagonal(sparse.best_of_product(left, right, most + 1))

    fresh, own, _ = weighted(_FRESH, 0.75)
    yield "confidence", top(sparse.scaled(fresh, rows=1 / own), rows)
    lasting, own, unit = weighted(_LASTING, 0.5)
    root = own**-0.5
    yield (
        "cosine",
        top(sparse.scaled(lasting, rows=root), sparse.scaled(rows, columns=root)),
    )
    if source == "baskets":
        return
    yield "ease", ease(lasting, rows, own, unit, most)

    following, later = _steps(groups, _recency(groups, newest, _LASTING))
    if source == "sessions":
        yield "next", _shares(following, most)
        yield "later", _shares(later, most)
    onward = following + later
    del following, later
    previous = Matrix(onward.T)
    if source == "sessions":
        yield "previous", _shares(previous, most)
    # An order's lines are mostly listed as added, but their direction tells little.
    yield "around", _shares(onward + previous, most)


def _shares(moves: Matrix, most: int) -> Matrix:
    totals = sparse.row_sums(moves) + _DAMPING
    return sparse.scaled(sparse.best(moves, most), rows=1 / totals)


def _steps(groups: Groups, fade: Any) -> tuple[Matrix, Matrix]:
    """Moves from each product to the very next, and to the few after that."""
    group = np.arange(len(groups), dtype=np.int32).repeat(np.diff(groups.starts))
    shape, by_gap = (groups.size, groups.size), []
    for gap in range(1, _STEPS + 1):
        origins, targets = groups.products[:-gap], groups.products[gap:]
        moved = (group[:-gap] == group[gap:]) & (origins != targets)
        weights = fade[group[gap:][moved]] / gap
        by_gap.append(Matrix((weights, (origins[moved], targets[moved])), shape))
    return by_gap[0], sum(by_gap[2:], by_gap[1])


def _indirect(
    direct: dict[str, Matrix], groups: Groups, likest: Matrix
) -> dict[str, tuple[Matrix, Matrix]]:
    """Evidence at one remove, which is all that a rarely sold product has.

    Each kind is the product of two tables.
    """
    share = sparse.best(direct["confidence"], 30)
    near = sparse.best(direct["around"], 20)
    chains = {"onward": (near, near)}
    if likest.nnz:
        lenders = sparse.scaled(likest, columns=np.sqrt(groups.matrix.getnnz(0)))
        lenders = sparse.scaled(lenders, rows=1 / (sparse.row_sums(lenders) + 0.5))
        # What goes with products like the seed; and products like what goes with it.
        chains |= {"borrowed": (lenders, share), "lent": (share, likest)}
    return chains
