"""What is bought again and when, and what one purchase leads to."""

from typing import Any

import numpy as np
import pandas as pd

from shopplug.model import Floats, Ints, Labels, Mask
from shopplug.model.habits import (
    ADD_ONS,
    FOLLOWERS,
    USUAL_PACE,
    USUAL_REPEAT_RATE,
    Habits,
    first_and_last,
)
from shopplug.settings import DAY
from shopplug.training import sparse
from shopplug.training.ease import ease
from shopplug.training.sparse import Matrix

#: A product's type, and then the shop, count as this many of its buyers, or orders.
_BUYERS, _ORDERS = 4, 60
#: It lasts below this repeat rate, or if so many buyers have never bought it again.
_LASTS, _NEVER_AGAIN = 0.06, (3, 8)
#: A buyer who stays away this long has had the chance to buy again.
_LONG = 90 * DAY
_EASE_PRODUCTS = 1_500


def habits(lines: pd.DataFrame, labels: Labels, add_ons: Matrix) -> Habits:
    """`lines` are `History.purchases`, of which there is at least one."""
    size, age = labels.size, lines["at"].max() - lines["at"].to_numpy()
    sales = [
        np.bincount(lines["product"], np.exp2(age / (-days * DAY)), size)
        for days in (7, 30)
    ]
    named = (lines["customer"] >= 0).to_numpy()
    keys = lines["customer"].to_numpy(np.int64) * size + lines["product"].to_numpy()
    pairs, pair, times = np.unique(keys[named], return_inverse=True, return_counts=True)
    (customer, product), age = np.divmod(pairs, size), age[named]
    first, last = first_and_last(pair, age, len(pairs))
    theirs = lines[named]
    begins = theirs["order"].diff().to_numpy() != 0
    ago = theirs[begins].groupby("customer").cumcount(ascending=False).to_numpy()
    # How many orders the customer has placed since they first bought the product.
    later, _ = first_and_last(pair, ago[begins.cumsum() - 1], len(pairs))
    returned, again = later > 0, times > 1

    finest = labels.ranges[0]
    types = np.where(labels.types, labels.types + finest.max(initial=0), finest)
    # A product of no type stands alone.
    kin = np.where(types, types, types.max(initial=0) + 1 + np.arange(size))

    def sums(values: Any) -> tuple[Any, Any]:
        own = np.bincount(product, values, size)
        return own, np.bincount(kin, own)[kin]

    def shrunk(
        values: tuple[Any, Any], counts: tuple[Any, Any], mean: Any, k: float
    ) -> Any:
        for total, count in zip(values[::-1], counts[::-1], strict=True):
            mean = (total + k * mean) / (count + k)
        return mean

    repeats, chances = sums(again), sums(returned)
    usual = (again.sum() + 10 * USUAL_REPEAT_RATE) / (returned.sum() + 10)
    rate = shrunk(
        repeats, chances, np.where(labels.are_main, _LASTS / 2, usual), _BUYERS
    )
    pace = ((times - 1).sum() + _ORDERS * USUAL_PACE) / (later.sum() + _ORDERS)
    pace = shrunk(sums(times - 1), sums(later), pace, _ORDERS)
    waited = sums(returned | (first > _LONG))[1]
    # The more this shop's customers repeat, the sooner it tells that none has.
    enough = np.clip(np.log(0.03) / np.log(1 - usual), *_NEVER_AGAIN)
    never = (repeats[0] == 0) & (chances[0] >= enough)
    never |= (repeats[1] == 0) & (waited >= enough)

    gaps = np.log(((first - last) / (times - 1).clip(1)).clip(DAY)) * again
    logs = sums(gaps)
    of_type = logs[1] / repeats[1].clip(1)
    interval = np.exp((logs[0] + 2 * of_type) / (repeats[0] + 2)) * (repeats[1] > 0)

    recency = np.exp2(last / -_LONG)
    buyers = Matrix(
        (np.sqrt(recency), (customer, product)),
        (customer.max(initial=0) + 1, size),
        "f",
    )
    lasts = never | (rate < _LASTS)
    add_ons = _with_orders(add_ons, lines, lasts)
    leads = [_as_rows(_follows(buyers), FOLLOWERS), _as_rows(add_ons, ADD_ONS)]
    return Habits(
        rate.clip(0.01, 0.99).astype("f"),
        pace.clip(1e-3).astype("f"),
        lasts,
        interval.astype("f"),
        np.log1p([*sales, sums(recency)[0]], dtype="f"),
        types.astype(np.int32),
        np.concatenate([numbers for numbers, _ in leads]),
        np.concatenate([strengths for _, strengths in leads]),
    )


def _follows(buyers: Matrix) -> Matrix:
    # One who buys everything says little about any pair.
    say = np.maximum(buyers.getnnz(1), 1) ** -0.5
    by_product = sparse.scaled(buyers.T.tocsr(), columns=say)
    own = sparse.row_sums(Matrix(by_product.multiply(buyers.T)))
    return ease(by_product, buyers, own, float(say.mean()), FOLLOWERS, _EASE_PRODUCTS)


def _with_orders(add_ons: Matrix, lines: pd.DataFrame, lasts: Mask) -> Matrix:
    """What is ordered with a lasting product takes over from the catalogue's guess."""
    cells = lines["product"], lines["order"]
    shape = len(lasts), lines["order"].max() + 1
    orders = Matrix((np.ones(len(lines), "f"), cells), shape)
    lasting = sparse.only(orders, lasts[sparse.rows_of(orders)])
    both = sparse.best_of_product(lasting, orders.T.tocsr(), ADD_ONS + 1)
    both = sparse.off_diagonal(sparse.only(both, both.data > 1))
    guess = _BUYERS * sparse.scaled(add_ons, rows=lasts)
    return sparse.scaled(both + guess, rows=1 / (orders.getnnz(1) + _BUYERS))


def _as_rows(table: Matrix, most: int) -> tuple[Ints, Floats]:
    """Each product's best few, as a column of products and one of values."""
    table, shape = sparse.best(table, most), (most, table.shape[0])
    numbers, values = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    products = sparse.rows_of(table)
    cells = np.arange(table.nnz) - table.indptr[products], products
    numbers[cells], values[cells] = table.indices, table.data
    return numbers, values
