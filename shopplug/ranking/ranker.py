"""Keeps a worker's view of the shop fresh, and answers queries from it."""

import logging
import math
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from shopplug import settings
from shopplug.errors import InputError, ShopPlugError, StoreError
from shopplug.model import fingerprint
from shopplug.product import Product
from shopplug.ranking.attribute_values import values_of
from shopplug.ranking.cards import cards
from shopplug.ranking.catalogue_index import CatalogueIndex, bytes_of
from shopplug.ranking.customer import customer_of
from shopplug.ranking.explain import Explanation, explain, why_not
from shopplug.ranking.merchandising import Merchandising
from shopplug.ranking.query import Query
from shopplug.ranking.snapshot import Controls, Snapshot
from shopplug.recommendation import PERSONAL_KINDS, Recommendation
from shopplug.rules import Rule
from shopplug.store import Store, controls, files
from shopplug.store.model_file import ModelFile

log = logging.getLogger("shopplug")

_UNTRAINED = "The shop has not been trained yet."

T = TypeVar("T")


class Ranker:
    def __init__(
        self, store: Store, model_path: Path, clock: Callable[[], float]
    ) -> None:
        self._store, self._clock = store, clock
        self._model_path, self._model_name = model_path, str(model_path)
        self._lock = threading.RLock()
        self._controls: Controls | None = None
        self._snapshot: Snapshot | None = None
        #: The revision and the model file that the snapshot was made from.
        self._stamp: tuple[int, Any] | None = None
        self._model_fault: str | None = _UNTRAINED

    def controls(self) -> Controls:
        """Settings, rules and the experiment, without loading the catalogue."""
        with self._store.read() as db:
            revision = controls.revision(db)
            known = self._controls
            if known is None or known.revision != revision:
                running = [e for e in controls.experiments(db) if e.stopped_at is None]
                known = self._controls = Controls(
                    revision,
                    settings.load(controls.settings(db)),
                    controls.rules(db),
                    running[0] if running else None,
                )
        return known

    def version(self) -> Snapshot:
        """The same object for as long as no panel can have changed."""
        try:
            found = os.stat(self._model_name)
            model_stamp = found.st_ino, found.st_mtime_ns, found.st_size
        except OSError:
            model_stamp = None
        # Read second, so that the catalogue is never older than the model.
        now = self.controls()
        snapshot, stamp = self._snapshot, (now.revision, model_stamp)
        if (
            snapshot is not None
            and stamp == self._stamp
            and not self._has_ended(snapshot)
        ):
            return snapshot
        # A fork waits for `read`, so no child finds the lock held.
        with self._store.read(), self._lock:
            if self._snapshot is not snapshot:
                return self.version()
            index = snapshot.index if snapshot else CatalogueIndex(self._store)
            if index.revision != now.revision:
                index = index.at(now.revision)
            if snapshot and self._stamp and self._stamp[1] == model_stamp:
                model = snapshot.model
            else:
                model = self._open_model(index, model_stamp is not None)
            self._snapshot = snapshot = Snapshot(
                now, index, model, self._clock(), snapshot
            )
            self._stamp = stamp
            return snapshot

    def _has_ended(self, snapshot: Snapshot) -> bool:
        return snapshot.until != math.inf and self._clock() >= snapshot.until

    def _open_model(self, index: CatalogueIndex, exists: bool) -> ModelFile | None:
        self._model_fault = None if exists else _UNTRAINED
        if not exists:
            return None
        try:
            model = ModelFile(self._model_path)
            ours = fingerprint(
                controls.salt(self._store.db), index.ids[: model.facts.size]
            )
            if ours != model.about["fingerprint"]:
                raise StoreError("The model belongs to another shop file.")
        except StoreError as error:
            self._give_up_model(str(error))
            return None
        return model

    def _give_up_model(self, fault: str) -> None:
        self._model_fault = fault
        log.warning("%s Panels are plainer until `shopplug train` has run.", fault)

    def model_status(self) -> str | None:
        """What is wrong with the model, if anything."""
        self.version()
        return self._model_fault

    def recommend(self, query: Query) -> list[Recommendation]:
        snapshot = self.version()
        if query.customer:
            # It changes with their orders, so it is not kept.
            panel = self._answer(cards, snapshot, query)
            return self.recommend(query) if self._has_ended(snapshot) else panel
        try:
            _, basis, kept = snapshot.panels[query]
            if snapshot.holds(basis):
                return list(kept)
        except KeyError:
            pass
        except TypeError:
            raise InputError("A product id must be text or an integer.") from None
        panel = self._answer(cards, snapshot, query)
        if self._has_ended(snapshot):
            return self.recommend(query)
        size = 100 * (10 + len(query.seeds + query.viewed + query.exclude))
        size += sum(map(bytes_of, [card.product for card in panel]))
        snapshot.panels.keep(query, (size, snapshot.basis(query, panel), tuple(panel)))
        return panel

    def explain(self, query: Query) -> list[Explanation]:
        return self._answer(explain, self.version(), query)

    def why_not(self, absent: str, query: Query) -> str:
        return self._answer(lambda s, q: why_not(s, absent, q), self.version(), query)

    def _answer(
        self, work: Callable[[Snapshot, Query], T], snapshot: Snapshot, query: Query
    ) -> T:
        query.check()
        with self._store.read():
            try:
                return work(snapshot, self._with_customer(snapshot, query))
            except ShopPlugError:
                raise
            except Exception as error:
                # Damage deep in the model's file shows only when that part is read.
                # If its checksum is right, the fault is not the model's.
                if not snapshot.model or files.is_as_sealed(self._model_path):
                    raise
                self._give_up_model(f"The model cannot be read: {error}.")
            plain = Snapshot(
                snapshot.controls, snapshot.index, None, self._clock(), snapshot
            )
            with self._lock:
                if self._snapshot is snapshot:
                    self._snapshot = plain
            return work(plain, self._with_customer(plain, query))

    def _with_customer(self, snapshot: Snapshot, query: Query) -> Query:
        if not (query.customer and query.kind in PERSONAL_KINDS):
            return query
        known = customer_of(snapshot, str(query.customer), self._clock())
        return query._replace(known=known)

    def orders_known(self, customer: str) -> int:
        """How many of a customer's orders their panels draw on."""
        snapshot = self.version()
        with self._store.read():
            known = customer_of(snapshot, customer, self._clock())
        return len(known.past.at) if known else 0

    def product(self, some_id: str) -> Product | None:
        index = self.version().index
        with self._store.read():
            number = index.number(some_id)
            found = None if number is None else index.products([number])[0]
        return found and found.at(self._clock())

    def knows(self, some_id: str) -> bool:
        """Whether an id means a product. Far quicker than `product`."""
        snapshot = self._snapshot
        with self._store.read():
            if snapshot and snapshot.index.number(some_id) is not None:
                return True
            return self.version().index.number(some_id) is not None

    def kept_out(self) -> list[tuple[Product, str]]:
        snapshot = self.version()
        found = {
            n: why
            for n, why in snapshot.merchandising.kept_out.items()
            if snapshot.index.eligible[n]
        }
        with self._store.read():
            return list(
                zip(snapshot.index.products(list(found)), found.values(), strict=True)
            )

    def matches(self, rule: Rule) -> int:
        """How many products on sale a rule acts on; 0 too if it is for no page."""
        snapshot = self.version()
        with self._store.read():
            return Merchandising([rule], snapshot.index, snapshot.merchandising).count(
                rule
            )

    def check(self, rule: Rule) -> None:
        """Refuse a rule that names what no product has, or that none could meet."""
        for low, high in (
            (rule.min_price, rule.max_price),
            (rule.min_ratio, rule.max_ratio),
        ):
            if low is not None and high is not None and low > high:
                raise InputError(f"Nothing is at least {low:g} and at most {high:g}.")
        index = self.version().index
        with self._store.read():
            if (
                rule.attribute
                and not values_of(index, rule.attribute.casefold()).codes.any()
            ):
                raise InputError(f"No product has the attribute {rule.attribute!r}.")
        for name in (rule.category, rule.on_category) if rule.action == "offer" else ():
            if name and not index.tagged(name, "category", "subcategory").any():
                raise InputError(f"No product is in the category {name!r}.")

    def top_pairs(self, n: int) -> list[tuple[Product, Product, int, float]]:
        """Pairs on sale that sell together well beyond chance: orders and lift."""
        snapshot = self.version()
        pairs, on_sale = (
            snapshot.model.about["pairs"] if snapshot.model else [],
            snapshot.index.eligible,
        )
        found = []
        for a, b, orders, lift in [p for p in pairs if on_sale[p[0]] and on_sale[p[1]]][
            :n
        ]:
            with self._store.read():
                first, second = snapshot.index.products([a, b])
            found.append((first, second, orders, lift))
        return found
