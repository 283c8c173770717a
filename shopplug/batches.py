"""Long lists in pieces that each take a few milliseconds to write."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from shopplug.history import Event
from shopplug.product import Product

T = TypeVar("T")


def in_batches(
    items: Iterable[T], size: int, weight: Callable[[T], int] = lambda item: 1
) -> Iterator[list[T]]:
    """Each batch ends with the item that brings its weight up to `size`."""
    batch, total = list[T](), 0
    for item in items:
        batch.append(item)
        total += weight(item)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def roots(products: Sequence[Product]) -> dict[str, str]:
    """The id at the top of each product's chain of parents, parents listed first."""
    parents = {product.id: product.parent for product in products}
    found: dict[str, str] = {}
    for start in parents:
        chain, top = dict[str, None](), start
        while top not in found and top not in chain and (parent := parents.get(top)):
            chain[top] = None
            top = parent
        root = found.setdefault(top, top)
        for below in reversed(chain):
            found.setdefault(below, root)
    return found


def in_families(products: Sequence[Product], size: int = 50) -> Iterator[list[Product]]:
    """Batches that keep each family whole, so that it is folded once."""
    root_of = roots(products)
    place = {product_id: index for index, product_id in enumerate(root_of)}
    families: dict[str, list[Product]] = {}
    for product in sorted(products, key=lambda one: place[one.id]):
        families.setdefault(root_of[product.id], []).append(product)
    for some in in_batches(
        families.values(), size, lambda family: sum(1 + len(p.variants) for p in family)
    ):
        yield [product for family in some for product in family]


def in_stretches(events: list[Event], size: int = 2_000) -> Iterator[list[Event]]:
    """Events by time, in batches that never part two of the same moment."""
    events = sorted(events, key=lambda event: event.at)
    start = 0
    while start < len(events):
        end = min(start + size, len(events))
        while end < len(events) and events[end].at == events[end - 1].at:
            end += 1
        yield events[start:end]
        start = end
