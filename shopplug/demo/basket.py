"""The storefront's own basket, kept in the session cookie as a small shop might."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from flask import session

from shopplug.history import Line
from shopplug.product import Product
from shopplug.shop import Shop

#: As much as a cookie surely holds.
MAX_LINES, MAX_QUANTITY = 25, 99


class Row(NamedTuple):
    product: Product
    #: The variant, or the product itself if it has none.
    chosen: Product
    quantity: int

    @property
    def line(self) -> Line:
        variant = self.chosen.id if self.product.variants else None
        return Line(self.product.id, self.quantity, variant, self.chosen.price)

    @property
    def amount(self) -> Decimal | None:
        return None if self.chosen.price is None else self.chosen.price * self.quantity


def choose(product: Product, some_id: str) -> Product | None:
    """What an id puts in the basket. None where a variant must be chosen first."""
    choices = product.variants or (product,)
    only = choices[0] if len(choices) == 1 else None
    return only or product.variant(some_id)


class Basket:
    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self.rows: list[Row] = []
        for some_id, quantity in session.get("basket", ()):
            self._put(some_id, quantity)

    def _put(self, some_id: str, quantity: int) -> None:
        product = self._shop.product(some_id)
        if product and (chosen := choose(product, some_id)):
            rows = {row.chosen.id: row for row in self.rows}
            rows[chosen.id] = Row(product, chosen, min(quantity, MAX_QUANTITY))
            self.rows = [row for row in rows.values() if row.quantity > 0][:MAX_LINES]

    def quantity(self, chosen_id: str) -> int:
        return sum(row.quantity for row in self.rows if row.chosen.id == chosen_id)

    def set(self, some_id: str, quantity: int) -> None:
        self._put(some_id, quantity)
        session["basket"] = [(row.chosen.id, row.quantity) for row in self.rows]

    def restore(self, lines: Iterable[Line]) -> None:
        for line in lines:
            some_id = line.variant or line.product_id
            self.set(some_id, max(line.quantity, self.quantity(some_id)))

    @property
    def lines(self) -> list[Line]:
        return [row.line for row in self.rows]

    @property
    def total(self) -> Decimal | None:
        amounts = [row.amount for row in self.rows if row.amount is not None]
        return sum(amounts, Decimal()) if amounts else None
