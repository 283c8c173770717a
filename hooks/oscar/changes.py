"""What changed in Oscar's database, and telling shopplug once it is committed.

Oscar has no signal for a removed line, a new quantity or a new price, and an error in
a receiver breaks the checkout. So receivers only note ids, and the rows are read later.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.db.models.signals import m2m_changed, post_delete, post_save
from django.http import HttpRequest
from oscar.apps.order.signals import order_placed, order_status_changed
from oscar.core.loading import get_model

from shopplug.batches import in_batches
from shopplug.hooks import Hooks
from shopplug.hooks.guard import log
from shopplug.hooks.oscar import baskets, consent
from shopplug.hooks.oscar.source import Oscar
from shopplug.records import (
    BasketChanged,
    OrdersSaved,
    ProductsSaved,
    ProductsWithdrawn,
)
from shopplug.store.baskets import current


@dataclass
class Changes:
    """Primary keys."""

    placed: set[int] = field(default_factory=set)
    orders: set[int] = field(default_factory=set)
    products: set[int] = field(default_factory=set)
    baskets: set[int] = field(default_factory=set)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def report(
        self,
        hooks: Hooks,
        request: HttpRequest | None = None,
        visitor: str | None = None,
        locale: str | None = None,
    ) -> None:
        """Each kind is tried whatever becomes of the others. Nothing is raised."""
        steps: dict[str, Callable[[], None]] = {
            "order": lambda: self._orders(hooks, visitor),
            "product": lambda: self._products(hooks),
            "basket": lambda: self._baskets(hooks, request, visitor, locale),
        }
        for kind, step in steps.items():
            try:
                step()
            except Exception as error:
                hooks.failed(f"oscar {kind}", error)

    def _orders(self, hooks: Hooks, visitor: str | None) -> None:
        # Whoever changes an order's status is not its buyer.
        for ids, buyer in ((self.placed, visitor), (self.orders - self.placed, None)):
            for batch in in_batches(sorted(ids), 500):
                for page in Oscar().orders_where(Q(pk__in=batch)):
                    orders = [replace(order, visitor=buyer) for order in page]
                    hooks.shop.record(
                        OrdersSaved(at=hooks.clock(), orders=orders, live=True)
                    )

    def _products(self, hooks: Hooks) -> None:
        products = get_model("catalogue", "Product").objects
        for batch in in_batches(sorted(self.products), 500):
            parents = dict(products.filter(pk__in=batch).values_list("pk", "parent_id"))
            now, gone = hooks.clock(), [str(pk) for pk in batch if pk not in parents]
            if gone:
                hooks.shop.record(ProductsWithdrawn(at=now, ids=gone, updated_at=now))
            heads = {parent or own for own, parent in parents.items()}
            for page in Oscar().families(Q(pk__in=heads)):
                for product in page:
                    # A copy that waits in the spool must not replace a later one.
                    dated = product.revised(updated_at=now)
                    hooks.shop.record(ProductsSaved(at=now, products=[dated]))

    def _baskets(
        self,
        hooks: Hooks,
        request: HttpRequest | None,
        visitor: str | None,
        locale: str | None,
    ) -> None:
        if not self.baskets:
            return
        # "Save for later" moves a line without a word about the basket that it left.
        own = request.basket.pk if request else None
        wanted = self.baskets | ({own} if own else set())
        found = (
            get_model("basket", "Basket")
            .objects.select_related("owner")
            .in_bulk(wanted)
        )
        for pk in sorted(wanted):
            basket = found.get(pk)
            if basket and basket.status not in (basket.OPEN, basket.MERGED):
                continue
            with hooks.shop.store.read() as db:
                known = basket or current(db, None, str(pk))
            if not known:
                # A clear-out of old baskets.
                continue
            lines = baskets.lines_of(basket) if basket else []
            if pk != own:
                # Merged at sign-in, deleted, or changed by staff: not the visitor's.
                hooks.shop.record(
                    BasketChanged(at=hooks.clock(), basket_id=str(pk), lines=lines)
                )
            elif basket:
                details = {"locale": locale, "currency": basket.currency}
                hooks.on_basket(visitor, lines, n=0, basket_id=pk, **details)
            email = basket.owner.email if basket and basket.owner and lines else None
            if email and consent.has_agreed(hooks.shop, email):
                hooks.on_checkout(
                    visitor if pk == own else None, email, n=0, basket_id=pk
                )


_OF_REQUEST: ContextVar[Changes | None] = ContextVar("shopplug.request", default=None)
_OF_TRANSACTION: ContextVar[Changes | None] = ContextVar("shopplug.job", default=None)


@contextmanager
def collecting() -> Iterator[Changes]:
    """Within a request changes wait, for the caller to report."""
    token = _OF_REQUEST.set(changes := Changes())
    try:
        yield changes
    finally:
        _OF_REQUEST.reset(token)


def connect(get_hooks: Callable[[], Hooks]) -> None:
    def committed() -> None:
        if changes := _OF_TRANSACTION.get():
            _OF_TRANSACTION.set(None)
            try:
                changes.report(get_hooks())
            except Exception as error:
                log.error("Oscar's changes must wait for the next sync: %s", error)

    def note(kind: str, *ids: int | None) -> None:
        in_request = _OF_REQUEST.get()
        changes = (
            (_OF_TRANSACTION.get() or Changes()) if in_request is None else in_request
        )
        getattr(changes, kind).update(filter(None, ids))
        if in_request is None:
            _OF_TRANSACTION.set(changes)
            transaction.on_commit(committed)

    def watch(model: Any, kind: str, *columns: str) -> None:
        def saved(instance: Any, **_: Any) -> None:
            note(kind, *(getattr(instance, column) for column in columns))

        for signal in (post_save, post_delete):
            signal.connect(saved, model, weak=False, dispatch_uid="shopplug")

    def categorised(
        instance: Any, reverse: bool, pk_set: Any, action: str, **_: Any
    ) -> None:
        if action.startswith("post_"):
            note("products", *((pk_set or ()) if reverse else [instance.pk]))

    watch(get_model("catalogue", "Product"), "products", "pk", "parent_id")
    watch(get_model("partner", "StockRecord"), "products", "product_id")
    watch(get_model("catalogue", "ProductRecommendation"), "products", "primary_id")
    for name in ("ProductImage", "ProductCategory", "ProductAttributeValue"):
        watch(get_model("catalogue", name), "products", "product_id")
    watch(get_model("basket", "Basket"), "baskets", "pk")
    watch(get_model("basket", "Line"), "baskets", "basket_id")
    once = {"weak": False, "dispatch_uid": "shopplug"}
    m2m_changed.connect(categorised, get_model("catalogue", "ProductCategory"), **once)
    order_placed.connect(lambda order, **_: note("placed", order.pk), **once)
    order_status_changed.connect(lambda order, **_: note("orders", order.pk), **once)
