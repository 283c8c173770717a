"""Everything that panels depend on, as it stands at one moment."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import wraps
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

import numpy as np

from shopplug.cache import SharedCache
from shopplug.experiment import Experiment
from shopplug.phrases import phrases
from shopplug.product import Product
from shopplug.ranking.catalogue_index import CatalogueIndex
from shopplug.ranking.merchandising import Merchandising
from shopplug.ranking.query import Query
from shopplug.recommendation import Recommendation
from shopplug.rules import Rule
from shopplug.settings import Settings
from shopplug.store import catalogue, controls
from shopplug.store.model_file import ModelFile

#: Roughly how many bytes the remembered panels may keep alive.
_PANEL_BUDGET = 32_000_000
_CUSTOMER_BUDGET = 16_000_000

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Controls(NamedTuple):
    """What the merchant has set."""

    revision: int
    settings: Settings
    rules: list[Rule]
    experiment: Experiment | None

    @property
    def uses_lsh(self) -> bool:
        arms = (self.experiment.a, self.experiment.b) if self.experiment else ()
        return "lsh" in (self.settings.method, self.settings.basket_method, *arms)


class Basis(NamedTuple):
    """When a panel was made, and the products whose prices it shows."""

    revision: int
    ids: list[str] | None


@dataclass
class Era:
    """What the snapshots that share their panels have in common."""

    #: When a rule, or the sale of a product that was read, next starts or ends.
    until: float
    #: The revision at which each product's price last changed.
    repriced: dict[str, int] = field(default_factory=dict)


class Snapshot:
    """Replaced as a whole when anything changes, which also drops its caches.

    Prices change far more often than all else, and few rankings depend on them. So
    where nothing else has changed, a snapshot takes over its forerunner's panels.
    """

    def __init__(
        self,
        controls: Controls,
        index: CatalogueIndex,
        model: ModelFile | None,
        now: float,
        before: Snapshot | None = None,
    ) -> None:
        self.controls = controls
        self.settings = controls.settings
        self.made_at = now
        self.index = index
        self.model = model
        self.words = phrases(self.settings.locale, self.settings.phrases)
        active = [rule for rule in controls.rules if rule.is_active(now)]
        moments = (at for rule in controls.rules for at in (rule.starts, rule.ends))
        self.era = Era(min((at for at in moments if at and at > now), default=math.inf))
        by_price = any(rule.reads_prices for rule in active)
        self._reads_prices: bool = by_price or bool(self.settings.free_shipping)
        # What a forerunner has worked out stands only while no sale starts or ends.
        recent = before if before and before.made_at <= now < before.until else None
        if self._reads_prices:
            self._price_sales(recent if recent and recent._reads_prices else None)
        self.merchandising: Merchandising = Merchandising(
            active, self.index, before.merchandising if before else None
        )
        #: What `once` has worked out.
        self.worked_out = SharedCache[tuple[Any, ...], Any](64)
        #: The customers who were asked about lately.
        each = 60_000 + 8 * len(index.ids)
        self.customers = SharedCache[tuple[Any, ...], Any](_CUSTOMER_BUDGET // each + 1)
        #: Panels already made, each with its size.
        self.panels = SharedCache[Query, tuple[int, Basis, tuple[Recommendation, ...]]](
            _PANEL_BUDGET, itemgetter(0)
        )
        if recent and self._ranks_as(recent):
            self._take_over(recent)

    @property
    def until(self) -> float:
        return self.era.until

    def _end_by(self, *times: float) -> None:
        self.era.until = min([self.era.until, *times])

    def _price_sales(self, priced: Snapshot | None) -> None:
        """The index has each sale's price whatever its dates, until it is `priced`."""
        after = priced.index.revision if priced else -1
        numbers = catalogue.with_sales(self.index.store.db, after)
        numbers = [number for number in numbers if number < len(self.index.ids)]
        self.index = copy(self.index)
        self.index.price = self.index.price.copy()
        prices = [product.price for product in self.products(numbers)]
        self.index.price[numbers] = np.array(prices, float)
        if priced:
            self._end_by(priced.until)

    def _ranks_as(self, before: Snapshot) -> bool:
        return (
            controls.reranked(self.index.store.db) <= before.index.revision
            and before.model is self.model
            and self.merchandising.takes_prices_as(before.merchandising)
        )

    def _take_over(self, before: Snapshot) -> None:
        before._end_by(self.until)
        self.era, self.panels = before.era, before.panels
        self.worked_out, self.customers = before.worked_out, before.customers
        changed = catalogue.changed_ids(self.index.store.db, before.index.revision)
        self.era.repriced.update(dict.fromkeys(changed, self.index.revision))

    def basis(self, query: Query, panel: Sequence[Recommendation] | None) -> Basis:
        """For a panel made now. Without its cards, it lasts until any change."""
        nudged = query.basket and self.settings.free_shipping
        if panel is None or nudged:
            return Basis(self.index.revision, None)
        return Basis(self.index.revision, [card.product.id for card in panel])

    def holds(self, basis: Basis) -> bool:
        """Whether a panel of this snapshot, or of one that it took over, is current."""
        revision, ids = basis
        if revision == self.index.revision:
            return True
        repriced = self.era.repriced
        return ids is not None and all(repriced.get(x, 0) <= revision for x in ids)

    def products(self, numbers: Sequence[int]) -> list[Product]:
        """With today's prices. The snapshot ends when one of them does."""
        found = self.index.products(numbers)
        for place, product in enumerate(found):
            if times := product.sale_times():
                self._end_by(*(at for at in times if at > self.made_at))
                found[place] = product.at(self.made_at)
        return found

    def knows(self, number: int) -> bool:
        """Whether the product was there at the last training."""
        return self.model is not None and number < self.model.facts.size


def once(
    work: Callable[[Snapshot, *Arguments], T],
) -> Callable[[Snapshot, *Arguments], T]:
    """Remember a function's results for as long as their snapshot lasts."""

    @wraps(work)
    def remembered(snapshot: Snapshot, *arguments: *Arguments) -> T:
        try:
            return snapshot.worked_out[work, arguments]
        except KeyError:
            result = work(snapshot, *arguments)
        snapshot.worked_out.keep((work, arguments), result)
        return result

    return remembered
