"""EASE (Steck, 2019): how much each product predicts another, all else being known."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from shopplug.training import sparse
from shopplug.training.sparse import Matrix

#: It inverts a dense matrix, so it covers only this many of the busiest products.
_MAX_PRODUCTS = 2_000
#: The ridge: so many groups' worth, plus a share of each product's own weight.
_RIDGE, _RIDGE_SHARE = 50, 0.5
_FAINT = 1e-3
#: Rows that are worked on at a time, so that the dense matrix is never copied.
_BLOCK = 250


def ease(
    by_product: Matrix,
    rows: Matrix,
    own: Any,
    unit: float,
    most: int,
    among: int = _MAX_PRODUCTS,
) -> Matrix:
    """`by_product @ rows` is the weighted co-occurrence, and `own` its diagonal.

    `unit` is the weight of an ordinary group.
    """
    # Of a product seen once or twice, the other tables say all there is.
    size = min(among, int((np.diff(by_product.indptr) > 2).sum()))
    if size < 2:
        return Matrix((len(own), len(own)), dtype=np.float32)
    busiest = np.sort(np.argsort(-own, kind="stable")[:size])
    gram, among_them = np.zeros((size, size), np.float32), rows[:, busiest]
    blocks = [slice(start, start + _BLOCK) for start in range(0, size, _BLOCK)]
    for some in blocks:
        # It is symmetric, and LAPACK reads only the half below the diagonal.
        half = by_product[busiest[some]] @ among_them[:, : some.stop]
        gram[some, : some.stop] = half.toarray()
    gram[np.diag_indices(size)] = own[busiest] * (1 + _RIDGE_SHARE) + _RIDGE * unit
    factor, _ = lapack.spotrf(gram.T, overwrite_a=True)
    upper, _ = lapack.spotri(factor, overwrite_c=True)
    cells, values, kth = [], [], max(size - most, 0)
    for some in blocks:
        effects = np.add(upper.T[some], upper[some], order="C") / -upper.diagonal()
        least = np.partition(effects, kth)[:, kth, None].clip(_FAINT)
        rows_at, columns_at = (effects >= least).nonzero()
        cells.append((busiest[some][rows_at], busiest[columns_at]))
        values.append(effects[rows_at, columns_at])
    found = Matrix((np.hstack(values), np.hstack(cells)), (len(own), len(own)))
    # Ties may have let more through.
    return sparse.best(found, most) if found.getnnz(1).max() > most else found
