"""Every table joined into one short list of neighbours for each product."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shopplug.model import AFFINITY, BOUGHT, NUMBER, TEXT, VIEWED, Facts, Floats, Ints
from shopplug.training import behaviour, sparse
from shopplug.training.data import History
from shopplug.training.sparse import Matrix

MOST = 128
#: Pairs in a whole model. A very large catalogue gets shorter lists.
_MAX_PAIRS = 9_000_000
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


def neighbours(facts: Facts, alike: Matrix, history: History) -> Neighbours:
    size = facts.size
    most = int(np.clip(_MAX_PAIRS // max(size, 1), 44, MOST))
    bought, viewed = (
        behaviour.counts(g, most) for g in (history.orders, history.visits)
    )
    tables = {"text": alike, **dict(behaviour.tables(history, alike, most))}

    affinity = alike
    if len(tables) > 1:
        parts = [
            sparse.scaled(t, rows=(sparse.row_peaks(t) + 1e-9) ** -POWER)
            for t in tables.values()
        ]
        affinity = sum(parts[1:], parts[0] * 0.5)
    popular = _popular(facts)
    if len(tables) > 1 or popular.nnz:
        assured = [
            sparse.best(t, min(_ASSURED, most // 4)) for t in (alike, bought, viewed)
        ]
        affinity = affinity + popular
        ahead = sum(assured, popular)
        ahead.data[:] = 100
        chosen = sparse.best(affinity + ahead, most)
    else:
        chosen = alike

    # Lists are stored shuffled, so that ties do not favour early products.
    rows = sparse.rows_of(chosen)
    shuffle = np.random.default_rng(0).integers(0, 1 << 20, len(rows))
    columns = chosen.indices[np.argsort(rows.astype(np.int64) << 20 | shuffle)]
    packed = np.empty((len(rows), TEXT + len(tables)), np.float32)
    packed[:, NUMBER] = columns
    filled = {
        AFFINITY: affinity,
        BOUGHT: bought,
        VIEWED: viewed,
        **dict(enumerate(tables.values(), TEXT)),
    }
    for column, table in filled.items():
        packed[:, column] = sparse.values_at(table, rows, columns)
    packed[:, AFFINITY] += 1e-4
    return Neighbours(replace(facts, tables=list(tables)), packed, chosen.indptr)


POWER = 0.5


def _popular(facts: Facts) -> Matrix:
    """The same few busy products as faint neighbours of every product."""
    top = np.argsort(-facts.interest, kind="stable")[
        : min(_POPULAR, np.count_nonzero(facts.interest))
    ]
    size = facts.size
    faint = np.tile(0.05 * facts.interest[top] / facts.interest.max(initial=1e-9), size)
    return sparse.off_diagonal(
        Matrix(
            (faint, np.tile(top, size), np.arange(size + 1) * len(top)), (size, size)
        )
    )
