"""What a method is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from shopplug.history import Line
from shopplug.ranking.catalogue_index import CatalogueIndex
from shopplug.ranking.customer import needless
from shopplug.ranking.merchandising import PanelRules
from shopplug.ranking.query import Query
from shopplug.ranking.snapshot import Snapshot
from shopplug.values import as_amount, as_id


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
    #: The least and the most that a product may cost to be offered for free shipping.
    shipping_gap: tuple[float, float] | None
    #: Whether the cards should go with the seeds, rather than stand beside them.
    wants_add_ons: bool
    #: Whether shoppers have chosen a candidate with these seeds. The blend sets it.
    vouched_for: Callable[[int], bool] = lambda number: False


def context_of(snapshot: Snapshot, query: Query) -> Context:
    index = snapshot.index
    seeds = _numbers_of(index, query.seeds)
    earlier, left_out = [], set(seeds)
    if query.viewed:
        earlier = [n for n in _numbers_of(index, query.viewed) if n not in left_out]
    if query.exclude:
        left_out.update(_numbers_of(index, query.exclude))
    if query.known:
        left_out.update(query.known.lasting)
        if query.kind == "for_you":
            left_out.update(needless(snapshot, query.known))
    pinnable = query.kind in ("auto", "bought_together")
    rules = snapshot.merchandising.for_panel(seeds, query.placement, pinnable)
    for name, tags in (
        (query.category, ("category", "subcategory")),
        (query.brand, ("brand",)),
    ):
        if name:
            among = index.tagged(str(name), *tags)
            rules.within = among if rules.within is None else among & rules.within
            rules.allowed = rules.allowed & among
    if query.basket and index.charges:
        # Nothing goes with postage.
        seeds = [seed for seed in seeds if seed not in index.charges]
    gap = _shipping_gap(snapshot, query) if query.basket else None
    add_ons = pinnable and (query.basket or query.kind == "bought_together")
    return Context(query, snapshot, rules, seeds, earlier, left_out, gap, add_ons)


def _shipping_gap(snapshot: Snapshot, query: Query) -> tuple[float, float] | None:
    if not (threshold := snapshot.settings.free_shipping):
        return None
    total = as_amount(query.total, "A basket's total")
    if total is None:
        lines = [s if isinstance(s, Line) else Line(s) for s in query.seeds]
        total = as_amount(
            sum(_unit_price(snapshot.index, x) * x.quantity for x in lines)
        )
    if not total or total >= threshold:
        return None
    # Enough to close the gap, without being a second big purchase.
    gap = float(threshold - total)
    return gap, 2 * gap + float(threshold) / 10


def _unit_price(index: CatalogueIndex, line: Line) -> Any:
    number = index.number(line.product_id)
    if number is None and line.variant:
        number = index.number(line.variant)
    if line.price is not None or number is None:
        return line.price or 0
    (product,) = index.products([number])
    return (product.variant(line.variant or line.product_id) or product).price or 0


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
