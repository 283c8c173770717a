"""Every table joined into one short list of neighbours for each product."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from shopplug.model import (
    ADD_ON,
    AFFINITY,
    BOUGHT,
    NUMBER,
    TEXT,
    VIEWED,
    Facts,
    Floats,
    Ints,
)
from shopplug.training import behaviour, sparse
from shopplug.training.data import History
from shopplug.training.sparse import Matrix

#: The length of a list, which falls to keep a very large model within so many pairs.
_MOST, _FEWEST, _MAX_PAIRS = 128, 40, 3_000_000
#: Each list has the top of these, so that the papers' methods can read it too.
_ASSURED = 16
_POPULAR = 16
_STRETCH = 8_192


@dataclass
class Neighbours:
    facts: Facts
    #: All lists, end to end, in the model's columns.
    packed: Floats
    starts: Ints

    def rows(self, numbers: Sequence[int]) -> list[Floats]:
        return [self.packed[self.starts[n] : self.starts[n + 1]] for n in numbers]

    def stored(self) -> Iterator[tuple[int, memoryview]]:
        return (
            (n, row)
            for n, row in enumerate(sparse.cut(self.packed, self.starts))
            if row
        )


def neighbours(
    facts: Facts,
    alike: Matrix,
    add_ons: Matrix,
    history: History,
    *,
    counted: bool = True,
) -> Neighbours:
    """`counted` adds the raw counts, which reasons need and tuning does not."""
    most = int(np.clip(_MAX_PAIRS // max(facts.size, 1), _FEWEST, _MOST))
    names, columns = list[str](), dict[int, Matrix]()
    tables = [("text", alike), ("add_on", add_ons)]
    if len(history.orders) and facts.types.any():
        tables.append(
            ("orders.type", behaviour.by_type(facts, history.orders, most // 8))
        )
    for name, table in chain(tables, behaviour.tables(history, alike, most)):
        columns[TEXT + len(names)] = sparse.in_order(table)
        names.append(name)
    for at, groups in ((BOUGHT, history.orders), (VIEWED, history.sessions)):
        if counted and len(groups):
            columns[at] = sparse.in_order(behaviour.counts(groups, most))
    if facts.interest.any() or len(names) > 2:
        chosen, columns[AFFINITY] = _chosen(columns, facts, most)
    else:
        chosen = columns[AFFINITY] = sparse.in_order(columns[TEXT] + columns[ADD_ON])

    rows, numbers = sparse.rows_of(chosen), chosen.indices
    # Lists are stored shuffled, so that ties do not favour early products.
    shuffle = np.random.default_rng(0).integers(0, 1 << 20, len(rows))
    shuffle = np.argsort(rows.astype(np.int64) << 20 | shuffle, kind="stable")
    values = {NUMBER: numbers}
    while columns:
        at, table = columns.popitem()
        own = table is chosen
        values[at] = table.data if own else sparse.values_at(table, rows, numbers)
    packed = np.zeros((len(rows), TEXT + len(names)), np.float32)
    # In stretches, which stay in the cache while each column is filled.
    for start in range(0, len(rows), _STRETCH):
        for at, column in values.items():
            some = slice(start, start + _STRETCH)
            packed[some, at] = column.take(shuffle[some])
    packed[:, AFFINITY] += 1e-4
    return Neighbours(replace(facts, tables=names), packed, chosen.indptr)


def _chosen(
    columns: dict[int, Matrix], facts: Facts, most: int
) -> tuple[Matrix, Matrix]:
    """Which pairs to keep, and how strongly all the tables together tie each pair."""
    popular = _popular(facts)
    # A table's best count for much even where all its values are small.
    parts = (
        sparse.scaled(t, rows=_lift(t, at)) for at, t in columns.items() if at >= TEXT
    )
    affinity = sum(parts, popular)
    tops = (columns[at] for at in (TEXT, ADD_ON, BOUGHT, VIEWED) if at in columns)
    assured = sum((sparse.best(t, min(_ASSURED, most // 4)) for t in tops), popular)
    assured.data[:] = 100
    return sparse.in_order(
        sparse.best(affinity + sparse.in_order(assured), most)
    ), affinity


def _lift(table: Matrix, column: int) -> Floats:
    return (0.5 if column <= ADD_ON else 1) / np.sqrt(sparse.row_peaks(table) + 1e-9)


def _popular(facts: Facts) -> Matrix:
    """The same few busy products as faint neighbours of every product."""
    size, interest = facts.size, facts.interest
    count = min(_POPULAR, int(np.count_nonzero(interest)))
    top = np.sort(np.argsort(-interest, kind="stable")[:count])
    faint = np.tile(0.05 * interest[top] / interest.max(initial=1e-9), size)
    starts = np.arange(size + 1) * count
    return sparse.off_diagonal(
        Matrix((faint, np.tile(top, size), starts), (size, size))
    )
