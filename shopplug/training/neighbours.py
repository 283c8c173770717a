"""Every table joined into one short list of neighbours for each product."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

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
from shopplug.training.sparse import Matrix, Table

#: The length of a list, which falls to keep a very large model within so many pairs.
_MOST, _FEWEST, _MAX_PAIRS = 128, 40, 3_000_000
#: Each list has the top of these columns, so that the papers' methods can read it too.
_ASSURED, _ASSURED_COLUMNS = 16, (BOUGHT, VIEWED, TEXT, ADD_ON)
_POPULAR = 16
#: So many lists are made at a time. All of them would be most of training's memory.
_BLOCK = 512


@dataclass
class Neighbours:
    """The lists of some products, in the model's columns."""

    facts: Facts
    lists: Mapping[int, Floats]

    def rows(self, numbers: Sequence[int]) -> list[Floats]:
        return [self.lists[number] for number in numbers]


class Tables:
    """All that ties products together in a history. Lists are made on request."""

    def __init__(
        self,
        facts: Facts,
        alike: Matrix,
        add_ons: Matrix,
        history: History,
        *,
        counted: bool,
    ) -> None:
        """`counted` adds the raw counts, which reasons need and tuning does not."""
        most = int(np.clip(_MAX_PAIRS // max(facts.size, 1), _FEWEST, _MOST))
        named: dict[str, Table] = {"text": alike, "add_on": add_ons}
        if len(history.orders) and facts.types.any():
            named["orders.type"] = behaviour.by_type(facts, history.orders, most // 8)
        named.update(behaviour.tables(history, alike, most))
        self.facts, self._most = replace(facts, tables=list(named)), most
        self.counts = {
            at: behaviour.counts(groups, most)
            for at, groups in ((BOUGHT, history.orders), (VIEWED, history.sessions))
            if counted and len(groups)
        }
        self._columns = {**self.counts, **dict(enumerate(named.values(), TEXT))}
        self._has_history = facts.interest.any() or len(named) > 2
        self._popular = _popular(facts.interest)

    def neighbours(self, numbers: Ints) -> Neighbours:
        return Neighbours(self.facts, dict(self._lists(numbers)))

    def stored(self) -> Iterator[tuple[int, memoryview]]:
        every = self._lists(np.arange(self.facts.size))
        return ((number, rows.data) for number, rows in every if len(rows))

    def _lists(self, numbers: Ints) -> Iterator[tuple[int, Floats]]:
        chance = np.random.default_rng(0)
        for start in range(0, len(numbers), _BLOCK):
            seeds = numbers[start : start + _BLOCK]
            lists = self._joined(seeds, chance)
            yield from zip(seeds.tolist(), lists, strict=True)

    def _joined(self, seeds: Ints, chance: np.random.Generator) -> Iterator[Floats]:
        parts = {at: table[seeds] for at, table in self._columns.items()}
        # The popular have no column of their own, so they start off the affinity.
        parts[AFFINITY] = self._popular[np.zeros_like(seeds)]
        parts = {at: sparse.off_diagonal(part, seeds) for at, part in parts.items()}
        lifts = {at: self._lift(t, at) for at, t in parts.items() if at >= TEXT}
        # Lists are stored shuffled, so that ties do not favour early products.
        chosen = sparse.shuffled(self._chosen(parts, lifts), chance)
        columns = np.zeros((self.facts.width, chosen.nnz), np.float32)
        columns[NUMBER] = chosen.indices
        for at, values in zip(parts, sparse.at(chosen, parts.values()), strict=True):
            columns[at] = values
        columns[AFFINITY] += 1e-4
        for at, lift in lifts.items():
            columns[AFFINITY] += columns[at] * lift.repeat(np.diff(chosen.indptr))
        return sparse.cut(np.ascontiguousarray(columns.T), chosen.indptr)

    def _lift(self, part: Matrix, column: int) -> Floats:
        """A table's best count for much even where all its values are small."""
        if not self._has_history:
            return np.ones(part.shape[0], np.float32)
        return (0.5 if column <= ADD_ON else 1) / np.sqrt(sparse.row_peaks(part) + 1e-9)

    def _chosen(self, parts: dict[int, Matrix], lifts: dict[int, Floats]) -> Matrix:
        """The pairs that all the tables together tie most strongly."""
        if not self._has_history:
            return parts[TEXT] + parts[ADD_ON]
        few = min(_ASSURED, self._most // 4)
        tops = [sparse.best(parts[at], few) for at in _ASSURED_COLUMNS if at in parts]
        assured = [
            sparse.with_data(t, np.full(t.nnz, 100)) for t in (*tops, parts[AFFINITY])
        ]
        lifted = [sparse.scaled(parts[at], rows=lift) for at, lift in lifts.items()]
        return sparse.best_of_sum([*assured, parts[AFFINITY], *lifted], self._most)


def _popular(interest: Floats) -> Matrix:
    """One row: the few busy products that are faint neighbours of every product."""
    top = np.argsort(-interest, kind="stable")[:_POPULAR]
    faint = np.zeros_like(interest)
    faint[top] = 0.05 * interest[top] / interest.max(initial=1e-9)
    return Matrix(faint[None])
