"""A panel's options, as hooks, tags and endpoints take them, made into a Query."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from shopplug.history import Line, as_lines
from shopplug.ranking import Query
from shopplug.shop import Shop
from shopplug.store import baskets
from shopplug.values import Amount, Id, as_amount, as_id, as_optional_id


def query_for(
    product: Id | None = None,
    n: int = 8,
    *,
    basket: Iterable[Id | Line] | None = None,
    viewed: Iterable[Id] = (),
    kind: str = "auto",
    method: str | None = None,
    exclude: Iterable[Id] = (),
    placement: str | None = None,
    total: Amount | None = None,
    category: str | None = None,
    brand: str | None = None,
    customer: Id | None = None,
) -> Query:
    """`basket` is None on a page that is not about the basket."""
    own = as_optional_id(product, "A product id")
    seeds, left_out = (own,) if own else (), _ids(exclude)
    usual = "basket" if basket is not None else "product" if own else "home"
    if usual == "home" and (category or brand):
        usual = "category"
    return Query(
        seeds=seeds if basket is None else tuple(as_lines(basket)),
        viewed=_ids(viewed) if basket is None else (),
        basket=basket is not None,
        n=n,
        kind=kind,
        method=method,
        exclude=left_out if basket is None else left_out + seeds,
        placement=placement or ("replacement" if kind == "replacement" else usual),
        total=as_amount(total, "total"),
        category=str(category) if category else None,
        brand=str(brand) if brand else None,
        customer=as_optional_id(customer, "A customer"),
    )


def basket_of(shop: Shop, rows: Iterable[Sequence[str | None]]) -> list[Line]:
    """Rows of product, quantity and variant. One below 0 takes from those before it."""
    lines: list[Line] = []
    for product, quantity, variant in rows:
        if not product:
            continue
        amount: Any = (quantity or "1").removeprefix("-")
        change = Line(product, amount, variant)
        if not (quantity or "").startswith("-"):
            lines.append(change)
            continue
        left = change.quantity
        with shop.store.read() as db:
            for place, line in enumerate(lines):
                if baskets.means(db, change.variant or change.product_id, line):
                    taken = min(left, line.quantity)
                    lines[place] = replace(line, quantity=line.quantity - taken)
                    left -= taken
    return lines


def product_of(query: Query) -> str | None:
    return query.seeds[0] if query.seeds and not query.basket else None


def _ids(ids: Iterable[Id]) -> tuple[str, ...]:
    return tuple(map(as_id, [ids] if isinstance(ids, str | int) else ids or ()))
