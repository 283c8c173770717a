"""Scratch models of any part of the history, asked through the serving path."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from shopplug.history import SESSION_GAP
from shopplug.model import TAGS
from shopplug.model.habits import Past
from shopplug.ranking import Query
from shopplug.ranking.cards import cards
from shopplug.ranking.catalogue_index import CatalogueIndex
from shopplug.ranking.customer import Customer
from shopplug.ranking.snapshot import Controls, Snapshot
from shopplug.recommendation import BASKET_METHODS, KINDS, PRODUCT_METHODS
from shopplug.settings import HOUR, Settings
from shopplug.shop import Shop
from shopplug.store import controls
from shopplug.store.model_file import ModelFile
from shopplug.training import data
from shopplug.training.data import Groups, History
from shopplug.training.trainer import Trainer

#: The LSH index is slow to build, so unless asked for it is left out past this size.
LSH_PRODUCTS = 2_000
#: A session that began this long before an order may be the one that placed it.
_SHOPPING = 2 * HOUR

Panels = list[list[int]]


class Model:
    """Panels as product numbers, with everything on sale and no merchandising."""

    def __init__(self, snapshot: Snapshot, model: ModelFile, n: int) -> None:
        self._snapshot, self._n = snapshot, n
        self._made: dict[Query, list[int]] = {}
        self.facts = model.facts

    def panel(
        self,
        method: str,
        seeds: Sequence[int],
        basket: bool,
        fill: bool,
        known: Customer | None = None,
    ) -> list[int]:
        """Outside a basket, the last seed is the page and the rest are the session."""
        index = self._snapshot.index
        ids = tuple(index.ids[seed] for seed in seeds)
        query = Query(ids, (), True) if basket else Query(ids[-1:], ids[:-1])
        kind, name = (method, "blend") if method in KINDS else ("auto", method)
        query = query._replace(
            n=self._n, kind=kind, method=name, fill=fill, known=known
        )
        if (made := self._made.get(query)) is None:
            shown = (index.number(c.product.id) for c in cards(self._snapshot, query))
            made = [number for number in shown if number is not None]
            if not known:
                self._made[query] = made
        return made

    def customer(self, past: Past, now: float) -> Customer:
        return Customer(self._snapshot, past, now)

    def panels(
        self,
        methods: Iterable[str],
        asked: Sequence[Sequence[int]],
        *,
        basket: bool = False,
        fill: bool = False,
    ) -> dict[str, Panels]:
        """A panel for each list of seeds, from each method that finds anything."""
        return {
            method: [self.panel(method, seeds, basket, fill) for seeds in asked]
            for method in methods
            # Filled, the blend is what the shop would show, even with nothing to go on.
            if (fill and method == "blend")
            or any(self.panel(method, seeds, basket, False) for seeds in asked)
        }


class Bench:
    def __init__(
        self,
        shop: Shop,
        folder: Path,
        n: int,
        lsh: bool,
        progress: Callable[[str], None],
    ) -> None:
        self.n, self.say = n, progress
        self.settings = replace(shop.settings, free_shipping=None)
        self._paths = (folder / f"{number}.model" for number in count())
        with shop.store.read() as db, db.atomic():
            self.catalogue, self.history = data.load(db, shop.clock())
            self.index = index = CatalogueIndex(shop.store).at(controls.revision(db))
        if not self.settings.remember_customers:
            self.history = self.history.without_customers()
        # Today's stock and hand-picked links say nothing of the past.
        listed = [index.number(one) == at for at, one in enumerate(index.ids)]
        index.eligible, index.related = np.array(listed, bool), {}
        self.products: list[int] = index.eligible.nonzero()[0].tolist()
        self.lsh = lsh or len(self.products) <= LSH_PRODUCTS
        left_out = ("hand_picked",) if self.lsh else ("hand_picked", "lsh")
        own = [name for name in PRODUCT_METHODS if name not in left_out]
        self.page_methods = [*own, "bestsellers"]
        self.basket_methods = [
            *("blend", *BASKET_METHODS),
            *("popularity", "same_category", "bestsellers"),
        ]

    @cached_property
    def _trainer(self) -> Trainer:
        return Trainer(self.catalogue, self.settings)

    def train(self, history: History, *, pages: bool = True) -> Model:
        """`pages` is false where only baskets will be asked about."""
        lsh = self.lsh and pages
        return self._publish(self._trainer, history, self.settings, self.n, lsh)

    def weighted(self, weights: Sequence[float], n: int) -> Model:
        """A model of the catalogue alone, with a weight for each of TAGS."""
        named = {f"{tag}_weight": w for tag, w in zip(TAGS, weights, strict=True)}
        settings = replace(self.settings, **named)  # type: ignore[arg-type]
        same = settings == self.settings
        trainer = self._trainer if same else Trainer(self.catalogue, settings)
        return self._publish(trainer, self.history.before(-np.inf), settings, n, False)

    def _publish(
        self, trainer: Trainer, history: History, settings: Settings, n: int, lsh: bool
    ) -> Model:
        path = next(self._paths)
        trainer.publish(path, history, lsh=lsh)
        plain = Controls(0, settings, [], None)
        model = ModelFile(path)
        return Model(Snapshot(plain, self.index, model, history.newest), model, n)


def blind_to(history: History, hidden: Groups) -> History:
    """Without the sessions that led to hidden orders, which would give those away."""

    def others(sessions: Groups) -> Groups:
        keep = np.ones(len(sessions), bool)
        firsts = sessions.at.searchsorted(hidden.at - _SHOPPING)
        lasts = sessions.at.searchsorted(hidden.at + SESSION_GAP, "right")
        for order in (firsts < lasts).nonzero()[0].tolist():
            near = slice(firsts[order], lasts[order])
            shared = sessions.matrix[near] @ hidden.matrix[order].T
            keep[near] &= shared.toarray().ravel() < 2
        return sessions.where(keep)

    sessions, baskets = others(history.sessions), others(history.baskets)
    return replace(history, sessions=sessions, baskets=baskets)
