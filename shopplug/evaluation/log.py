"""The live log, one visitor at a time, with ids folded into products."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import orjson
from sqlite_utils import Database

from shopplug.history import FROM_CARD
from shopplug.recommendation import PLACEMENT_NAME
from shopplug.store import catalogue, reports
from shopplug.store.reports import Step


class Sale(NamedTuple):
    currency: str
    total: float
    #: What each product brought in.
    products: Mapping[str, float]
    #: The placement of the card from which a product was added, where a line says so.
    added_from: Mapping[str, str]


class Log:
    def __init__(self, db: Database, currency: str) -> None:
        self._db = db
        #: The one currency that revenue is summed in. Others are never converted.
        self.currency = currency
        self.begins = reports.first_step(db)
        self.product = lru_cache(100_000)(self._product)
        self.cards = lru_cache(20_000)(self._cards)

    def visitors(
        self, since: float, until: float, clicks_before: float = 0
    ) -> Iterator[tuple[str | None, Iterator[Step]]]:
        """Each visitor's steps, with their clicks from so many seconds earlier too."""
        if self.begins is None:
            return iter(())
        steps = reports.steps(
            self._db, max(since, self.begins), until, since - clicks_before
        )
        return groupby(steps, attrgetter("visitor"))

    def _product(self, some_id: str) -> str:
        return catalogue.product_id(self._db, some_id) or some_id

    def _cards(self, text: str) -> Mapping[str, str]:
        """The products of an impression, each with its source."""
        return {self.product(some_id): source for some_id, source in orjson.loads(text)}

    def sale(self, order: Step) -> Sale:
        """Lines count at their price, less their share of any discount.

        Those with no price share what is left of the total, by quantity.
        """
        lines, total = orjson.loads(order.subject), float(order.detail or 0)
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
        return Sale(order.name.upper() or self.currency, total, products, added_from)
