"""Tables of what shoppers buy and view together: a row for each seed product."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from shopplug.settings import DAY
from shopplug.training import sparse
from shopplug.training.data import Groups, History
from shopplug.training.sparse import Matrix

#: EASE inverts a dense matrix, so it covers only this many of the busiest products.
_EASE_PRODUCTS = 3_000
_EASE_PENALTY = 1.0
_STEPS = 5
HALF = 90
SIZE = 0.5
DAMP = 2.0


def recency(groups: Groups, newest: float, half_life_days: float) -> Any:
    """A heavy-tailed fade, so that an old order still counts where it is the only one."""
    return 1 / (1 + (newest - groups.at) / (half_life_days * DAY))


def counts(groups: Groups, most: int) -> Matrix:
    """How many groups have both products, leaving out what one browser alone says."""
    both = sparse.off_diagonal(sparse.best_of_product(groups.matrix.T.tocsr(), groups.matrix, most + 1))
    return _believed(both, groups, both.data)


def _believed(table: Matrix, groups: Groups, times: Any) -> Matrix:
    if groups.trusted.all():
        return table
    vouched = groups.matrix[groups.trusted]
    lone = (times < 2).nonzero()[0]
    keep = np.ones(table.nnz, bool)
    keep[lone] = sparse.pair_products(vouched.T.tocsr(), sparse.rows_of(table)[lone], table.indices[lone]) > 0
    return sparse.only(table, keep)


def tables(history: History, alike: Matrix, most: int) -> dict[str, Matrix]:
    found: dict[str, Matrix] = {}
    for name in ("orders", "visits", "baskets"):
        groups: Groups = getattr(history, name)
        if not (groups.lengths > 1).any():
            continue
        own = _together(groups, history.newest, most, ease=name != "baskets")
        if name == "visits":
            own |= _steps(groups, history.newest, most)
        share = own["confidence"]
        near = sparse.best(share, 20)
        own["onward"] = sparse.best_of_product(near, near, most // 2)
        if alike.nnz and name != "baskets":
            likest = sparse.best(alike, 16)
            likest = sparse.with_data(likest, likest.data**2)
            weights = sparse.scaled(likest, columns=np.sqrt(groups.matrix.getnnz(0)))
            weights = sparse.scaled(weights, rows=1 / (sparse.row_sums(weights) + 0.5))
            own["borrowed"] = sparse.best_of_product(weights, sparse.best(share, 40), most // 2)
            own["lent"] = sparse.best_of_product(near, likest, most // 2)
        found |= {f"{name}.{kind}": sparse.off_diagonal(table) for kind, table in own.items()}
    return found


def _together(groups: Groups, newest: float, most: int, ease: bool) -> dict[str, Matrix]:
    rows = groups.matrix
    by_product = rows.T.tocsr()
    weights = recency(groups, newest, HALF) / np.maximum(groups.lengths - 1, 1) ** SIZE
    weighted = sparse.scaled(by_product, columns=weights)
    multi = groups.lengths > 1
    own = weighted @ multi.astype("f") + DAMP * weights[multi].mean()
    shares = sparse.scaled(weighted, rows=1 / own)
    found = {
        "confidence": sparse.off_diagonal(sparse.best_of_product(shares, rows, most + 1)),
        "cosine": sparse.best_of_product(sparse.scaled(weighted, rows=own**-0.5), sparse.scaled(rows, columns=own**-0.5), most + 1),
    }
    if ease:
        found["ease"] = _ease(weighted, rows, own, weights[multi].mean(), most)
    return found


def _ease(weighted: Matrix, rows: Matrix, own: Any, unit: float, most: int) -> Matrix:
    """Steck's closed form: how much each product predicts another, all else known."""
    busiest = np.sort(np.argsort(-own, kind="stable")[: min(_EASE_PRODUCTS, (own > own.min()).sum() + 1)])
    size = len(busiest)
    gram = (weighted[busiest] @ rows[:, busiest]).toarray()
    gram[np.diag_indices(size)] = own[busiest] * (1 + EB) + EA * unit
    factor, _ = lapack.spotrf(gram.T, overwrite_a=True)
    inverse, _ = lapack.spotri(factor, overwrite_c=True)
    diagonal = inverse.diagonal().copy()
    effects = (inverse + inverse.T) / -diagonal
    most = min(most, size)
    columns = np.argpartition(effects, -most, axis=1)[:, -most:]
    values = np.take_along_axis(effects, columns, 1).ravel()
    found = Matrix((values, (busiest.repeat(most), busiest[columns].ravel())), (len(own), len(own)))
    return sparse.only(found, found.data > 1e-4)
EA, EB = 50, 0.5


def _steps(visits: Groups, newest: float, most: int) -> dict[str, Matrix]:
    """Where visitors go from a product, and where they came from."""
    lengths = np.diff(visits.starts)
    visit = np.arange(len(visits), dtype=np.int32).repeat(lengths)
    fade = recency(visits, newest, HALF).astype(np.float32)
    shape = (visits.size, visits.size)
    gaps = []
    for gap in range(1, _STEPS + 1):
        at = (visit[:-gap] == visit[gap:]).nonzero()[0]
        moves = (visits.products[at], visits.products[at + gap])
        gaps.append(sparse.off_diagonal(Matrix((fade[visit[at]] / gap, moves), shape)))
    later = sum(gaps[2:], gaps[1])
    found = {"next": gaps[0], "later": later, "previous": (gaps[0] + later).T.tocsr()}
    return {
        name: sparse.best(sparse.scaled(moves, rows=1 / (sparse.row_sums(moves) + DAMP)), most)
        for name, moves in found.items()
    }
