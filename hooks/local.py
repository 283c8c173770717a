"""The hooks on the host that has the shop's file."""

from typing import Any

from shopplug.history import Line, Order
from shopplug.hooks.calls import Call, HookCalls
from shopplug.hooks.guard import report_failure
from shopplug.hooks.wire import line_from_json
from shopplug.ranking import Query
from shopplug.shop import Shop
from shopplug.store import activity, baskets, events, orders
from shopplug.store.spool import Write
from shopplug.values import as_address
from shopplug.widget import Panel
from shopplug.widget.builder import Builder
from shopplug.widget.query import query_for


class Hooks(HookCalls):
    """The calls that a shop's own code makes. Safe to share between threads."""

    def __init__(self, shop: Shop) -> None:
        self.shop = shop
        self.builder = Builder(shop, self.failed)

    def failed(self, kind: str, error: Exception) -> None:
        report_failure(self.shop, kind, error)

    def answer(self, name: str, call: Call) -> Any:
        # A call that waited on another host carries its age, not that host's time.
        at = self.shop.clock() - call.get("age", 0)
        return getattr(self, f"_{name}")(call.get("visitor"), at, call)

    def _product_page(self, visitor: str | None, at: float, call: Call) -> Panel:
        product = call["product"]
        self._note(call, events.record, at=at, type="view", product_id=product)
        query = query_for(product, exclude=_ids(self._lines(visitor)))
        return self._offer(self.builder.with_session(query, visitor), call)

    def _basket_add(self, visitor: str | None, at: float, call: Call) -> Panel:
        line, before = line_from_json(call), self._lines(visitor)
        if line.quantity:
            self._note(call, activity.add, at=at, line=line.packed())
        return self._offer(query_for(basket=(*before, line)), call)

    def _basket_remove(self, visitor: str | None, at: float, call: Call) -> Panel:
        product = call["product"]
        self._note(call, activity.remove, at=at, product_id=product)
        query = query_for(
            product, kind="replacement", exclude=_ids(self._lines(visitor))
        )
        return self._offer(query, call)

    def _basket(self, visitor: str | None, at: float, call: Call) -> Panel:
        lines = _lines_of(call)
        names = ("basket_id", "locale", "currency", "recovery_url")
        details = {name: call.get(name) for name in names}
        packed = [line.packed() for line in lines]
        self._note(call, activity.snapshot, at=at, lines=packed, **details)
        return self._offer(query_for(basket=tuple(lines)), call)

    def _checkout(self, visitor: str | None, at: float, call: Call) -> Panel:
        consent, basket_id = call.get("consent"), call.get("basket_id")
        if consent is False or not call.get("automated"):
            self.shop.store.soon(
                baskets.save,
                durable=consent is not None,
                at=at,
                visitor=visitor,
                basket_id=basket_id,
                email=as_address(call.get("email")),
                consent=consent,
            )
        lines = self._lines(visitor, basket_id)
        return self._offer(query_for(basket=lines, placement="checkout"), call)

    def _order(self, visitor: str | None, at: float, call: Call) -> None:
        order = Order(
            call["order_id"],
            _lines_of(call),
            at,
            visitor,
            call.get("total"),
            (call.get("currency") or "").upper(),
            call.get("email"),
            call.get("basket_id"),
            call.get("cancelled", False),
        )
        self.shop.store.soon(orders.record, durable=True, **orders.packed(order))

    def _abandoned_basket(self, visitor: str, at: float, call: Call) -> Any:
        from shopplug.reminders import reminder_for

        return reminder_for(self.shop, visitor)

    def _note(self, call: Call, write: Write, **arguments: Any) -> None:
        """A write that the panel can do without, as when the disk is full."""
        if not call.get("automated"):
            try:
                self.shop.store.soon(write, visitor=call.get("visitor"), **arguments)
            except Exception as error:
                self.failed("recording", error)

    def _lines(
        self, visitor: str | None, basket_id: str | None = None
    ) -> tuple[Line, ...]:
        if not (visitor or basket_id):
            return ()
        with self.shop.store.read() as db:
            lines = activity.basket(db, self.shop.store.spool, visitor, basket_id)
        return tuple(Line(*line) for line in lines)

    def _offer(self, query: Query, call: Call) -> Panel:
        query = query._replace(n=call.get("n", 8))
        return self.builder.panel(query, call.get("visitor"))


def _lines_of(call: Call) -> list[Line]:
    return [line for line in map(line_from_json, call["lines"]) if line.quantity]


def _ids(lines: tuple[Line, ...]) -> tuple[str, ...]:
    return tuple(line.product_id for line in lines)
