"""The hooks themselves. Each checks its arguments and makes a record of them.

`Hooks` applies it on the spot, and `RemoteHooks` sends it to the API.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from shopplug.history import Line, Order, as_lines
from shopplug.hooks.arguments import Arguments, as_consent, storable
from shopplug.records import (
    Added,
    BasketChanged,
    HookRecord,
    OrdersSaved,
    Removed,
    SignedIn,
    Viewed,
)
from shopplug.values import Amount, Id, as_address, as_amount, as_id
from shopplug.widget import Panel
from shopplug.widget.page import current_page

if TYPE_CHECKING:
    from uuid import UUID

    from shopplug.reminders import Reminder

Fields = Callable[[Arguments], dict[str, Any]]


class HookCalls(ABC):
    """No hook raises or waits long. A failure is logged and gives an empty panel.

    `visitor` is an opaque id that the shop chooses, or None. `n` is the number of
    cards, which are found only if the panel is used.
    """

    clock: Callable[[], float]

    @abstractmethod
    def answer(self, record: HookRecord, n: int, counts: bool) -> Panel:
        """Store a record if it counts, and give its panel. This one may raise."""

    @abstractmethod
    def reminder(self, visitor: str) -> Reminder | None:
        """As `on_abandoned_basket`, but it may raise."""

    @abstractmethod
    def failed(self, kind: str, error: Exception) -> None:
        """Log a failure. Never raises."""

    def follow(self, visitor: str | None) -> None:  # noqa: B027
        """Take note of who is signed in, where the page being served tells that."""

    def on_product_page(
        self, visitor: Id | UUID | None, product_id: Id, n: int = 8
    ) -> Panel:
        """Record the view; give what suits the product and the session so far."""
        return self._step("on_product_page", Viewed, visitor, n, _product(product_id))

    def on_basket_add(
        self,
        visitor: Id | UUID | None,
        product_id: Id | Line,
        quantity: int = 1,
        n: int = 8,
    ) -> Panel:
        """Give what goes with the whole basket. A Line keeps its variant too."""

        def fields(_: Arguments) -> dict[str, Any]:
            if isinstance(product_id, Line):
                return {"line": storable(product_id)}
            return {"line": Line(as_id(product_id), quantity)}

        return self._step("on_basket_add", Added, visitor, n, fields)

    def on_basket_remove(
        self, visitor: Id | UUID | None, product_id: Id, n: int = 8
    ) -> Panel:
        """Give replacements for the product."""
        return self._step("on_basket_remove", Removed, visitor, n, _product(product_id))

    def on_basket(
        self,
        visitor: Id | UUID | None,
        lines: Iterable[Line | Id],
        n: int = 8,
        *,
        basket_id: Id | UUID | None = None,
        locale: str | None = None,
        currency: str | None = None,
        recovery_url: str | None = None,
    ) -> Panel:
        """Record the whole basket as it now stands; give what goes with it."""

        def fields(usable: Arguments) -> dict[str, Any]:
            return {
                "lines": [storable(line) for line in as_lines(lines)],
                "basket_id": usable.id(basket_id, "A basket id"),
                "locale": usable.text(locale, 35),
                "currency": usable.text(currency, 3),
                "recovery_url": usable.text(recovery_url, 2_000),
            }

        return self._step("on_basket", BasketChanged, visitor, n, fields)

    def on_checkout(
        self,
        visitor: Id | UUID | None,
        email: str | None = None,
        consent: bool | None = None,
        n: int = 8,
        *,
        basket_id: Id | UUID | None = None,
    ) -> Panel:
        """Record the address and consent (None: as it was); give last additions.

        Text that is no address, such as an emptied field, clears the basket's.
        """

        def fields(usable: Arguments) -> dict[str, Any]:
            return {
                "email": None
                if email is None
                else usable.read(as_address, email) or "",
                "consent": as_consent(consent),
                "basket_id": usable.id(basket_id, "A basket id"),
            }

        return self._step("on_checkout", BasketChanged, visitor, n, fields)

    def on_sign_in(
        self, visitor: Id | UUID | None, customer: Id | UUID | None, n: int = 8
    ) -> Panel:
        """Join the visit to an account, or with None sign it out; give `for_you`.

        From then on the visitor's panels and orders are that customer's.
        """

        def fields(usable: Arguments) -> dict[str, Any]:
            return {"customer": usable.id(customer, "A customer")}

        return self._step("on_sign_in", SignedIn, visitor, n, fields)

    def on_order(
        self,
        visitor: Id | UUID | None,
        order_id: Id,
        lines: Iterable[Line | Id],
        total: Amount | None = None,
        email: str | None = None,
        *,
        basket_id: Id | UUID | None = None,
        currency: str = "",
        cancelled: bool | None = None,
        renewal: bool = False,
        customer: Id | UUID | None = None,
        email_verified: bool = False,
    ) -> bool:
        """Record an order, or as much of it as is usable, and close its basket.

        False only if it could be neither stored nor kept on disk for later.
        """
        usable, now = Arguments("on_order", self.failed), self.clock()
        try:
            known: dict[str, Any] = {
                "lines": usable.lines(lines),
                "visitor": usable.id(visitor, "A visitor"),
                "total": usable.read(as_amount, total, "An order's total"),
                "email": usable.read(as_address, email),
                "basket_id": usable.id(basket_id, "A basket id"),
                "currency": usable.text(currency, 3),
            }
            number = usable.order_id(order_id, known)
            if customer is None and not (cancelled or renewal):
                customer = usable.read(
                    self._own_customer, known["visitor"], known["email"]
                )
            known["customer"] = usable.id(customer, "A customer")
            order = Order(number, at=now, cancelled=cancelled, **known)
            order.from_basket, order.email_verified = not renewal, bool(email_verified)
            self.answer(OrdersSaved(at=now, orders=[order], live=True), 0, True)
        except Exception as error:
            self.failed("on_order", error)
            return False
        return True

    def on_abandoned_basket(self, visitor: Id | UUID | None) -> Reminder | None:
        """A reminder of the visitor's basket, or None. Sends nothing."""
        if visitor is None or visitor == "":
            return None
        try:
            return self.reminder(as_id(visitor, "A visitor"))
        except Exception as error:
            self.failed("on_abandoned_basket", error)
            return None

    def _own_customer(self, visitor: str | None, email: str | None) -> Any:
        """Who is signed in, unless the request is somebody else's, as the staff's."""
        page = current_page()
        if not (page and page.customer and page.is_buyers(visitor, email)):
            return None
        self.follow(visitor)
        return page.customer()

    def _step(
        self,
        hook: str,
        kind: Callable[..., HookRecord],
        visitor: object,
        n: int,
        fields: Fields,
    ) -> Panel:
        usable = Arguments(hook, self.failed)
        try:
            who = usable.id(visitor, "A visitor")
            record = kind(at=self.clock(), visitor=who, **fields(usable))
            page = current_page()
            return self.answer(
                record, usable.count(n), counts(record, page and page.automated)
            )
        except Exception as error:
            self.failed(hook, error)
            return Panel()


def counts(record: HookRecord, automated: object) -> bool:
    """From a crawler or a prefetch, only orders, sign-ins and opt-outs are kept."""
    refusal = isinstance(record, BasketChanged) and record.consent is False
    return refusal or isinstance(record, OrdersSaved | SignedIn) or not automated


def _product(product_id: Id) -> Fields:
    return lambda _: {"product_id": as_id(product_id)}
