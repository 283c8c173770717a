"""What a method is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from shopplug.history import Line
from shopplug.ranking.catalogue_index import CatalogueIndex
from shopplug.ranking.merchandising import PanelRules
from shopplug.ranking.query import Query
from shopplug.ranking.snapshot import Snapshot
from shopplug.values import as_id


@dataclass(slots=True)
class Context:
    """A query, with what the shop knows of the products that it names."""

    query: Query
    snapshot: Snapshot
    rules: PanelRules
    #: The product being viewed, or the basket, as numbers.
    seeds: list[int]
    #: What the visitor saw before, oldest first.
    earlier: list[int]
    #: The seeds, and what else this one panel must leave out.
    left_out: set[int]


def context_of(snapshot: Snapshot, query: Query) -> Context:
    index = snapshot.index
    seeds = _numbers_of(index, query.seeds)
    earlier = [n for n in _numbers_of(index, query.viewed) if n not in seeds]
    left_out = {*seeds, *_numbers_of(index, query.exclude)}
    pinnable = query.kind in ("auto", "bought_together")
    rules = snapshot.merchandising.for_panel(seeds, query.placement, pinnable)
    if query.category:
        among = index.tagged(str(query.category), "category", "subcategory")
        rules.allowed = rules.allowed & among
    if query.brand:
        rules.allowed = rules.allowed & index.tagged(str(query.brand), "brand")
    return Context(query, snapshot, rules, seeds, earlier, left_out)


def _numbers_of(index: CatalogueIndex, ids: Iterable[Any]) -> list[int]:
    """The known products among some ids or lines, each at its last mention."""
    found: dict[int, None] = {}
    for one in ids:
        if not isinstance(one, Line):
            number = index.number(one if type(one) is str else as_id(one))
        elif (number := index.number(one.product_id)) is None and one.variant:
            number = index.number(one.variant)
        if number is not None:
            found.pop(number, None)
            found[number] = None
    return list(found)


#: Gives a candidate's source, and the seed that the reason speaks of, if any.
#: It is called only for the few candidates that become cards.
Why = Callable[[int], tuple[str, int | None]]
#: A product's number, its score and why.
Candidate = tuple[int, float, Why]
#: Candidates, best first. They need not be allowed or distinct.
Method = Callable[[Context], Iterable[Candidate]]


def because(source: str, seed: int | None = None) -> Why:
    return lambda _: (source, seed)
