"""Shop: the one object that a program needs."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from zoneinfo import ZoneInfo

from shopplug import settings as setting_names
from shopplug.batches import in_batches, in_families
from shopplug.errors import InputError, StoreError
from shopplug.experiment import ARMS, Experiment
from shopplug.history import Line, Order
from shopplug.product import Product
from shopplug.ranking import Explanation, Query, Ranker
from shopplug.recommendation import Recommendation
from shopplug.records import AnyRecord, ProductsSaved, ProductsWithdrawn
from shopplug.rules import Rule
from shopplug.settings import HOUR, Settings
from shopplug.store import Store, catalogue, orders
from shopplug.store.controls import experiments
from shopplug.store.privacy import Person
from shopplug.store.writes import controls, erasure, undoing
from shopplug.store.writes.logins import Logins
from shopplug.values import Amount, Id, as_id, as_optional_id, list_of

if TYPE_CHECKING:
    from shopplug.importers import ImportReport
    from shopplug.training import TrainingReport

File = str | PathLike[str]
Progress = Callable[[str], None]


class Shop:
    """A shop's catalogue, history and model, kept in the SQLite file at `path`.

    Safe to share between threads and to make before a server forks. Every method
    raises ShopPlugError with a message that says what to do.
    """

    def __init__(
        self, path: File = "shop.db", *, clock: Callable[[], float] = time.time
    ) -> None:
        if str(path) in ("", ":memory:"):
            raise StoreError("A shop needs a file, such as shop.db.")
        self.path = Path(path).expanduser().resolve()
        self.model_path = Path(f"{self.path}.model")
        #: Where the dashboard keeps files between their upload and their import.
        self.uploads_path = Path(f"{self.path}.uploads")
        self.clock = clock
        self.store = Store(self.path, clock)
        self.logins = Logins(self.store, clock)
        self.ranker = Ranker(self.store, self.model_path, clock)

    def __repr__(self) -> str:
        return f"Shop({str(self.path)!r})"

    def record(
        self,
        records: AnyRecord | Iterable[AnyRecord],
        *,
        wait: bool = False,
        receipt: str | None = None,
    ) -> int:
        """Apply records of what has happened; give how many things they changed.

        They are written together, once for each `receipt`, and go to the spool sooner
        than stall a page. With `wait` they are written before this returns and, unless
        a receipt binds them together, in turns that let the hooks write between.
        """
        return self.store.record(records, wait=wait, receipt=receipt)

    # Settings

    @property
    def settings(self) -> Settings:
        return self.ranker.controls().settings

    def configure(self, **values: object) -> None:
        """Store settings by name, in any letter case. None restores a default."""
        named = {name.upper(): value for name, value in values.items()}
        texts = {n: setting_names.as_stored(n, value) for n, value in named.items()}
        with self.store.write() as db:
            controls.save_settings(db, texts)

    # Catalogue and history

    def import_file(
        self,
        path: File,
        *,
        expect: str | None = None,
        columns: Mapping[str, str] | None = None,
        date_order: str | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> ImportReport:
        """Import a catalogue, orders or an event log, recognised by its content."""
        from shopplug.importers import read_file, save

        options = {"timezone": self.settings.timezone, "now": self.clock()} | options
        options |= {"expect": expect, "columns": columns, "date_order": date_order}
        return save(self.store, [read_file(path, **options)], progress)[0]

    def undo_import(self) -> list[str]:
        """Take back the last import that changed anything; give its files' names."""
        if not (undone := undoing.undo(self.store, self.clock())):
            raise InputError("There is no import to undo.")
        return undone.names

    def import_products(self, path: File, **options: Any) -> ImportReport:
        return self.import_file(path, expect="products", **options)

    def import_events(self, path: File, **options: Any) -> ImportReport:
        return self.import_file(path, expect="events", **options)

    def upsert_products(self, products: Iterable[Product]) -> int:
        """Add or update products; give how many changed.

        Fields that were not passed keep their stored values.
        """
        return self._save_products(list_of(products, Product), "update")

    def _save_products(
        self, products: list[Product], source: Literal["update", "catalogue"]
    ) -> int:
        from shopplug.importers.matching import match_placeholders

        save = partial(ProductsSaved, at=self.clock(), source=source)
        changed = self.record(
            (save(products=x) for x in in_families(products)), wait=True
        )
        if changed:
            match_placeholders(self.store, products)
        return changed

    def sync_products(self, products: Iterable[Product]) -> int:
        """Upsert the whole catalogue, and hide whatever is missing from it."""
        everything = list_of(products, Product)
        if not everything:
            raise InputError(
                "sync_products was given no products, which would hide them all. "
                "If that is meant, call withdraw_products."
            )
        changed = self._save_products(everything, "catalogue")
        with self.store.read() as db:
            missing = catalogue.missing_from(db, everything)
        return changed + self.withdraw_products(missing)

    def withdraw_products(
        self, ids: Iterable[Id], *, updated_at: float | None = None
    ) -> int:
        """Hide products or variants, by their own ids, until they are listed again."""
        withdraw = partial(ProductsWithdrawn, at=self.clock(), updated_at=updated_at)
        batches = in_batches([as_id(one) for one in _ids(ids)], 50)
        return self.record((withdraw(ids=some) for some in batches), wait=True)

    def products(self) -> list[Product]:
        """Every product, with its variants folded in."""
        with self.store.read() as db:
            return [product.at(self.clock()) for product in catalogue.products(db)]

    def product(self, some_id: Id) -> Product | None:
        """The product that an id, variant id, SKU or platform id means."""
        return self.ranker.product(as_id(some_id))

    def add_orders(self, past: Iterable[Order]) -> int:
        """Add past orders, as an import does; give how many were new or changed."""
        return self.store.add_orders(list_of(past, Order), file="")

    def orders(self) -> list[Order]:
        """Every order, oldest first, cancelled ones too. None has its address."""
        self.store.spool.drain()
        with self.store.read() as db:
            return list(orders.orders(db))

    def erase(self, person: Person) -> int:
        """The part of `erase_personal_data` that changes the shop's file."""
        count = erasure.erase(self.store, person, self.clock())
        self.store.empty_log()
        shutil.rmtree(self.uploads_path, ignore_errors=True)
        return count

    def prune(self, before: float, now: float) -> int:
        """Unlink or remove the personal data from before a time."""
        self.drop_old_uploads()
        return erasure.prune(self.store, before, now)

    def drop_log(self, before: float, ended: list[int]) -> int:
        """Remove the traffic that has been added up for good."""
        return erasure.drop_log(self.store, before, ended)

    def drop_old_uploads(self) -> None:
        """Exports hold addresses, so one that was never imported is not kept."""
        with suppress(OSError):
            if self.uploads_path.stat().st_mtime < time.time() - 3 * HOUR:
                shutil.rmtree(self.uploads_path)

    def backup(self, path: File) -> None:
        """Write a consistent copy of the shop's file, even while it is serving."""
        self.store.backup(Path(path))

    # Recommendations

    def train(
        self, *, lsh: bool = False, progress: Progress | None = None
    ) -> TrainingReport:
        """Learn from the catalogue and history, and publish the model to all workers.

        `lsh` also builds the slow index behind the method of that name, which is
        otherwise built only while a setting or an experiment uses it.
        """
        from shopplug.importers.matching import match_placeholders
        from shopplug.training import train

        now = self.ranker.controls()
        lsh = lsh or now.uses_lsh
        self.store.spool.drain()
        match_placeholders(self.store)
        report = train(
            self.store, self.model_path, now.settings, self.clock(), lsh, progress
        )
        self.store.bell.ring()
        return report

    def recommend(
        self,
        product_id: Id | None = None,
        n: int = 8,
        *,
        viewed: Iterable[Id] = (),
        kind: str = "auto",
        method: str | None = None,
        exclude: Iterable[Id] = (),
        placement: str = "product",
        category: str | None = None,
        brand: str | None = None,
        customer: Id | None = None,
    ) -> list[Recommendation]:
        """For a product page. `viewed` is the session so far, oldest first."""
        seeds = () if product_id is None else (product_id,)
        how = n, kind, method, _ids(exclude), placement, None
        within = category, brand, as_optional_id(customer, "A customer")
        return self.ranker.recommend(Query(seeds, _ids(viewed), False, *how, *within))

    def recommend_for_basket(
        self,
        basket: Iterable[Id | Line],
        n: int = 8,
        *,
        kind: str = "auto",
        method: str | None = None,
        exclude: Iterable[Id] = (),
        placement: str = "basket",
        total: Amount | None = None,
        category: str | None = None,
        brand: str | None = None,
        customer: Id | None = None,
    ) -> list[Recommendation]:
        """What goes with a basket. `total` is for the free-shipping threshold.

        Without `total`, the basket is priced from its lines and the catalogue.
        """
        how = n, kind, method, _ids(exclude), placement, total
        within = category, brand, as_optional_id(customer, "A customer")
        return self.ranker.recommend(Query(_ids(basket), (), True, *how, *within))

    def explain(
        self, *ids: Id, basket: bool = False, viewed: Iterable[Id] = (), **options: Any
    ) -> list[Explanation]:
        """A panel with the evidence for each card. Several ids are a basket."""
        return self.ranker.explain(Query.asked(ids, basket, _ids(viewed), **options))

    def why_not(
        self,
        absent: Id,
        *ids: Id,
        basket: bool = False,
        viewed: Iterable[Id] = (),
        **options: Any,
    ) -> str:
        """Why `absent` is not in the panel for `ids`, as a sentence."""
        query = Query.asked(ids, basket, _ids(viewed), **options)
        return self.ranker.why_not(as_id(absent), query)

    # Merchandising and experiments

    def add_rule(self, rule: Rule) -> Rule:
        """Apply a rule from the next request on. The result has its `id`."""
        for some_id in (rule.product, rule.on_product):
            if some_id and self.product(some_id) is None:
                raise InputError(f"There is no product {some_id!r}. Import it first.")
        self.ranker.check(rule)
        with self.store.write() as db:
            return replace(rule, id=controls.add_rule(db, rule))

    def describe(self, rule: Rule) -> str:
        """A rule with its products' names, the shop's own times, and its reach."""
        zone = ZoneInfo(self.settings.timezone)
        return rule.describe(self.product, zone, self.ranker.matches(rule))

    def remove_rule(self, rule_id: int) -> None:
        with self.store.write() as db:
            if not controls.remove_rule(db, rule_id):
                raise InputError(f"There is no rule {rule_id}. See `shopplug rules`.")

    def kept_out(self) -> list[tuple[Product, str]]:
        """What is on sale but is not merchandise, each with what it is instead."""
        return self.ranker.kept_out()

    def rules(self) -> list[Rule]:
        return list(self.ranker.controls().rules)

    @property
    def experiment(self) -> Experiment | None:
        """The A/B test that is running, if one is."""
        return self.ranker.controls().experiment

    def start_experiment(self, a: str, b: str) -> Experiment:
        if a == b or not {a, b} <= set(ARMS):
            raise InputError(f"Choose two different arms from: {', '.join(ARMS)}.")
        with self.store.write() as db:
            if any(one.stopped_at is None for one in experiments(db)):
                raise InputError("An experiment is running. Stop it first.")
            controls.start_experiment(db, a, b, self.clock())
            return experiments(db)[0]

    def stop_experiment(self) -> None:
        with self.store.write() as db:
            controls.stop_experiment(db, self.clock())


def _ids(ids: Any) -> tuple[Any, ...]:
    return (ids,) if isinstance(ids, str | int | Line) else tuple(ids or ())
