"""The hooks on the host that has the shop's file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shopplug.history import Line
from shopplug.hooks.calls import HookCalls
from shopplug.hooks.guard import report_failure
from shopplug.ranking import Query
from shopplug.records import (
    Added,
    BasketChanged,
    HookRecord,
    OrdersSaved,
    Removed,
    SignedIn,
    Viewed,
)
from shopplug.shop import Shop
from shopplug.store import baskets
from shopplug.widget import Panel
from shopplug.widget.builder import Builder
from shopplug.widget.query import query_for

if TYPE_CHECKING:
    from shopplug.reminders import Reminder


class Hooks(HookCalls):
    """The calls that a shop's own code makes. Safe to share between threads."""

    def __init__(self, shop: Shop) -> None:
        self.shop, self.clock = shop, shop.clock
        self.builder = Builder(shop, self.failed)

    def failed(self, kind: str, error: Exception) -> None:
        report_failure(self.shop, kind, error)

    def answer(
        self, record: HookRecord, n: int, counts: bool, receipt: str | None = None
    ) -> Panel:
        if not isinstance(record, OrdersSaved | SignedIn):
            self.follow(record.visitor)
        try:
            if counts:
                self.shop.record(record, receipt=receipt)
        except Exception as error:
            if record.must_last:
                raise
            # The panel can do without it, as when the disk is full.
            self.failed("recording", error)
        if isinstance(record, OrdersSaved):
            return Panel()
        visit = self.builder.visit(record.visitor)
        query = self._query(record, visit.visitor, n, counts)
        return self.builder.panel(self.builder.with_session(query, visit), visit)

    def _query(
        self,
        record: Viewed | Added | Removed | BasketChanged | SignedIn,
        visitor: str | None,
        n: int,
        counts: bool,
    ) -> Query:
        if isinstance(record, SignedIn):
            return query_for(None, n, kind="for_you", customer=record.customer)
        if isinstance(record, BasketChanged):
            if record.lines is not None:
                return query_for(None, n, basket=record.lines)
            lines = self._lines(visitor, record.basket_id)
            return query_for(None, n, basket=lines, placement="checkout")
        if isinstance(record, Added):
            held = self._lines(visitor) if counts else []
            is_held = any(one.product_id == record.line.product_id for one in held)
            return query_for(None, n, basket=held if is_held else [*held, record.line])
        kind = "replacement" if isinstance(record, Removed) else "auto"
        held_ids = [line.product_id for line in self._lines(visitor)]
        return query_for(record.product_id, n, kind=kind, exclude=held_ids)

    def follow(self, visitor: str | None) -> None:
        try:
            self.builder.follow(visitor)
        except Exception as error:
            # An order or an opt-out must be recorded all the same.
            self.failed("signing in", error)

    def reminder(self, visitor: str) -> Reminder | None:
        from shopplug.reminders import reminder_for

        return reminder_for(self.shop, visitor)

    def _lines(self, visitor: str | None, basket_id: str | None = None) -> list[Line]:
        if not (visitor or basket_id):
            return []
        store = self.shop.store
        with store.read() as db:
            return baskets.lines_to_be(db, store.spool.ordered, visitor, basket_id)
