"""Reading the live log in the shop's terms: ids as products, and money by currency."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import orjson

from shopplug.history import FROM_CARD
from shopplug.recommendation import PLACEMENT_NAME
from shopplug.store import catalogue, reports
from shopplug.store.database import Database


class Sale(NamedTuple):
    #: What each product brought in.
    products: Mapping[str, float]
    #: The placement of the card from which a product was added, where a line says so.
    added_from: Mapping[str, str]


class Log:
    def __init__(self, db: Database, currency: str) -> None:
        self._db = db
        listed, used = reports.currencies(db)
        usual = min(used, key=lambda code: (-used[code], code), default=listed)
        #: The one currency that revenue is summed in. Others are never converted.
        self.currency = currency or usual
        self._unnamed = currency or listed or usual
        self.begins = reports.first_step(db)
        self.product = lru_cache(100_000)(self._product)
        self.cards = lru_cache(20_000)(self._cards)

    def code(self, named: str) -> str:
        """An order that names no currency is in the shop's own."""
        return named.upper() or self._unnamed

    def amount(self, currency: str, total: object) -> float:
        """What an order adds to revenue."""
        return float(str(total or 0)) if self.code(currency) == self.currency else 0.0

    def _product(self, some_id: str) -> str:
        return catalogue.product_id(self._db, some_id) or some_id

    def _cards(self, text: str) -> Mapping[str, str]:
        """The products of an impression, each with its source."""
        return {self.product(some_id): source for some_id, source in orjson.loads(text)}

    def sale(self, text: str, amount: str | None) -> Sale:
        """Lines count at their price, less their share of any discount.

        Those with no price share what is left of the total, by quantity.
        """
        lines, total = orjson.loads(text), float(amount or 0)
        priced = sum(float(line[3]) * line[1] for line in lines if line[3] is not None)
        units = sum(line[1] for line in lines if line[3] is None)
        paid = total / priced if priced > total else 1
        each = max(total - priced, 0) / (units or 1)
        products: dict[str, float] = {}
        added_from: dict[str, str] = {}
        for some_id, quantity, _, price, *options in lines:
            product = self.product(some_id)
            placement = options and options[0].get(FROM_CARD)
            if isinstance(placement, str) and re.fullmatch(PLACEMENT_NAME, placement):
                added_from[product] = placement
            unit = each if price is None else float(price) * paid
            products[product] = products.get(product, 0) + unit * quantity
        return Sale(products, added_from)
