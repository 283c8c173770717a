"""Multi-product associations, mined from orders with mlxtend."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from mlxtend.frequent_patterns import apriori

from shopplug.model import BOUGHT, MAX_ANTECEDENT
from shopplug.training import sparse
from shopplug.training.data import Groups, History
from shopplug.training.neighbours import Tables
from shopplug.training.sparse import Matrix

#: The latest orders are mined, and of those only ordinary baskets.
_MAX_ORDERS, _MAX_LINES = 4_000, 30
#: Support rises from 2 until no more than this many pairs and products are frequent.
_MAX_PAIRS, _MAX_PRODUCTS = 600, 400
#: ...and until this many larger sets could be, which bounds tight clusters.
_MAX_SETS = 20_000
_MIN_CONFIDENCE = 0.05
_BUSY = 5_000
_MAX_BUNDLES, _BUNDLE_ORDERS, _BUNDLE_LIFT = 200, 3, 1.5


def about(history: History, found: Tables) -> dict[str, Any]:
    """Where equation 2 is read from, and the pairs most worth bundling."""
    viewing = (history.sessions.lengths > 1).sum() * 4 > (
        history.orders.lengths > 1
    ).sum()
    groups = history.sessions if viewing else history.orders
    counts = found.counts.get(BOUGHT, Matrix((0, 0)))
    often = sp.triu(sparse.only(counts, counts.data >= _BUNDLE_ORDERS))
    first, second, together = often.row, often.col, often.data
    chance = (
        found.facts.orders[first] * found.facts.orders[second] / len(history.orders)
    )
    best = np.argsort(chance - together, kind="stable")[:_MAX_BUNDLES]
    columns = first, second, together.astype(int), together / chance
    pairs = zip(*(column[best].tolist() for column in columns), strict=True)
    return {
        "associations_from": "views" if viewing else "orders",
        # In a busy shop, a pair seen once is chance.
        "least_together": 1 if len(groups) < _BUSY else 2,
        "pairs": [pair for pair in pairs if pair[3] >= _BUNDLE_LIFT],
    }


def mine(orders: Groups) -> Iterator[tuple[int, memoryview]]:
    """Rules by the first product of their antecedent.

    A rule is its antecedent (padded with -1), consequent, confidence and support.
    """
    baskets = orders.matrix[orders.lengths <= _MAX_LINES][-_MAX_ORDERS:]
    alone = np.asarray(baskets.sum(0)).ravel()
    baskets = baskets[np.diff(baskets.indptr) > 1]
    pairs = sparse.off_diagonal(Matrix(baskets.T @ baskets))
    least = _least_support(pairs)
    mined = np.unique(pairs.indices[pairs.data >= least])
    if not len(mined):
        return
    table = pd.DataFrame(baskets[:, mined].toarray().astype(bool))
    found = apriori(
        table, (least - 0.5) / len(table), max_len=MAX_ANTECEDENT + 1, low_memory=True
    )
    support = {
        tuple(sorted(mined[list(products)].tolist())): round(share * len(table))
        for share, products in zip(found["support"], found["itemsets"], strict=True)
    }
    rules = defaultdict(list)
    for products, together in support.items():
        for consequent in products if len(products) > 1 else ():
            antecedent = tuple(p for p in products if p != consequent)
            given = support[antecedent] if len(antecedent) > 1 else alone[antecedent[0]]
            if together / given >= _MIN_CONFIDENCE:
                padding = [-1] * (MAX_ANTECEDENT - len(antecedent))
                rule = [*antecedent, *padding, consequent, together / given, together]
                rules[antecedent[0]].append(rule)
    for first in sorted(rules):
        yield first, memoryview(np.array(rules[first], np.float32).tobytes())


def _least_support(pairs: Matrix) -> int:
    for least in np.unique(pairs.data[pairs.data >= 2]):
        partners = np.bincount(pairs.indices[pairs.data >= least]).astype(float)
        if (
            partners.sum() <= 2 * _MAX_PAIRS
            and np.count_nonzero(partners) <= _MAX_PRODUCTS
            and (partners**3).sum() <= 24 * _MAX_SETS
        ):
            return int(least)
    return int(pairs.data.max(initial=1)) + 1
