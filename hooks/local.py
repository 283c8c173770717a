"""The calls that a shop's own code makes, on the host that has the shop's file."""

from collections.abc import Iterable
from typing import Any

from shopplug.history import Line, Order, as_lines
from shopplug.shop import Shop
from shopplug.store import baskets, events, orders
from shopplug.values import Amount, Id, as_address, as_amount, as_id
from shopplug.widget import Panel


class Hooks:
    def __init__(self, shop: Shop) -> None:
        self.shop = shop

    def on_product_page(self, visitor: str | None, product_id: Id, n: int = 8) -> Panel:
        self._event(visitor, "view", product_id)
        return Panel(lambda: self.shop.recommend(product_id, n))

    def on_basket_add(
        self, visitor: str | None, product_id: Id | Line, quantity: int = 1, n: int = 8
    ) -> Panel:
        line = product_id if isinstance(product_id, Line) else Line(as_id(product_id), quantity)
        self._event(visitor, "add", line.product_id)
        if visitor:
            self._soon(baskets.add, visitor=visitor, line=line.packed())
        return self._basket_panel(visitor, n)

    def on_basket_remove(self, visitor: str | None, product_id: Id, n: int = 8) -> Panel:
        self._event(visitor, "remove", product_id)
        if visitor:
            self._soon(baskets.remove, visitor=visitor, product_id=as_id(product_id))
        return Panel(lambda: self.shop.recommend(product_id, n, kind="replacement"))

    def on_basket(
        self,
        visitor: str | None,
        lines: Iterable[Line | Id],
        n: int = 8,
        *,
        basket_id: str | None = None,
        locale: str | None = None,
        currency: str | None = None,
        recovery_url: str | None = None,
    ) -> Panel:
        self._soon(
            baskets.save,
            visitor=visitor,
            basket_id=basket_id,
            lines=[line.packed() for line in as_lines(lines)],
            locale=locale,
            currency=currency,
            recovery_url=recovery_url,
        )
        return self._basket_panel(visitor, n)

    def on_checkout(
        self,
        visitor: str | None,
        email: str | None = None,
        consent: bool | None = None,
        n: int = 8,
        *,
        basket_id: str | None = None,
    ) -> Panel:
        self._soon(
            baskets.save,
            durable=True,
            visitor=visitor,
            basket_id=basket_id,
            email=as_address(email),
            consent=consent,
        )
        return self._basket_panel(visitor, n)

    def on_order(
        self,
        visitor: str | None,
        order_id: Id,
        lines: Iterable[Line | Id],
        total: Amount | None = None,
        email: str | None = None,
        *,
        basket_id: str | None = None,
        currency: str = "",
        cancelled: bool = False,
    ) -> bool:
        """True once the order is stored or spooled."""
        order = Order(
            as_id(order_id),
            as_lines(lines),
            self.shop.clock(),
            visitor,
            as_amount(total),
            currency,
            email,
            basket_id,
            cancelled,
        )
        self.shop.store.soon(orders.record, durable=True, **orders.packed(order))
        return True

    def _basket_panel(self, visitor: str | None, n: int) -> Panel:
        lines = [Line(*line) for line in baskets.lines(self.shop.store.db, visitor)]
        return Panel(lambda: self.shop.recommend_for_basket(lines, n))

    def _event(self, visitor: str | None, type: str, product_id: Id) -> None:
        self._soon(events.record, visitor=visitor, type=type, product_id=as_id(product_id))

    def _soon(self, write: Any, **arguments: Any) -> None:
        self.shop.store.soon(write, at=self.shop.clock(), **arguments)
