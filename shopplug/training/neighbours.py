"""Every table joined into one short list of neighbours for each product."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shopplug.model import AFFINITY, BOUGHT, NUMBER, TEXT, VIEWED, Facts, Floats, Ints
from shopplug.training import behaviour, sparse
from shopplug.training.data import History
from shopplug.training.sparse import Matrix

#: The length of a list, which falls to keep a very large model within so many pairs.
_MOST, _FEWEST, _MAX_PAIRS = 128, 44, 9_000_000
#: Each list has the top of these, so that the papers' methods can read it too.
_ASSURED = 16
_POPULAR = 16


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
    facts: Facts, alike: Matrix, history: History, *, counted: bool = True
) -> Neighbours:
    """`counted` adds the raw counts, which reasons need and tuning does not."""
    most = int(np.clip(_MAX_PAIRS // max(facts.size, 1), _FEWEST, _MOST))
    tables = {"text": alike, **dict(behaviour.tables(history, alike, most))}
    columns = dict(enumerate(map(sparse.in_order, tables.values()), TEXT))
    chosen = affinity = columns[TEXT]
    if facts.interest.any() or len(tables) > 1:
        # A table's best count for much even where all its values are small.
        affinity = sum(
            (sparse.scaled(t, rows=_lift(t, at)) for at, t in columns.items()),
            popular := _popular(facts),
        )
        for at, groups in ((BOUGHT, history.orders), (VIEWED, history.visits)):
            if counted and len(groups):
                columns[at] = sparse.in_order(behaviour.counts(groups, most))
        tops = (columns[at] for at in (TEXT, BOUGHT, VIEWED) if at in columns)
        assured = sum((sparse.best(t, min(_ASSURED, most // 4)) for t in tops), popular)
        assured.data[:] = 100
        chosen = sparse.in_order(sparse.best(affinity + sparse.in_order(assured), most))

    rows, numbers = sparse.rows_of(chosen), chosen.indices
    # Lists are stored shuffled, so that ties do not favour early products.
    shuffle = np.random.default_rng(0).integers(0, 1 << 20, len(rows))
    shuffle = np.argsort(rows.astype(np.int64) << 20 | shuffle, kind="stable")
    packed = np.zeros((len(rows), TEXT + len(tables)), np.float32)
    packed[:, NUMBER] = numbers[shuffle]
    for at, table in {AFFINITY: affinity, **columns}.items():
        values = (
            table.data if table is chosen else sparse.values_at(table, rows, numbers)
        )
        packed[:, at] = values[shuffle]
    packed[:, AFFINITY] += 1e-4
    return Neighbours(replace(facts, tables=list(tables)), packed, chosen.indptr)


def _lift(table: Matrix, column: int) -> Floats:
    return (0.5 if column == TEXT else 1) / np.sqrt(sparse.row_peaks(table) + 1e-9)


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
