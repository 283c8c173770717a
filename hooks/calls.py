"""The hooks themselves. Each checks its arguments and becomes a call made of JSON.

`Hooks` carries a call out on the spot, and `RemoteHooks` sends it to the API.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from shopplug.history import Line, as_lines
from shopplug.hooks.salvage import Salvage, as_consent
from shopplug.hooks.wire import line_as_json
from shopplug.values import Amount, Id, as_id
from shopplug.widget import Panel
from shopplug.widget.page import current_page

if TYPE_CHECKING:
    from uuid import UUID

    from shopplug.reminders import Reminder

Call = dict[str, Any]


class HookCalls(ABC):
    """No hook raises or waits long. A failure is logged and gives an empty panel.

    `visitor` is an opaque id that the shop chooses, or None. `n` is the number of
    cards, which are found only if the panel is used.
    """

    @abstractmethod
    def answer(self, name: str, call: Call) -> Any:
        """Carry out a call, as the API's /hooks/NAME takes it. This one may raise."""

    @abstractmethod
    def failed(self, kind: str, error: Exception) -> None:
        """Log a failure. Never raises."""

    def on_product_page(
        self, visitor: Id | UUID | None, product_id: Id, n: int = 8
    ) -> Panel:
        """Record the view; give what suits the product and the visit so far."""
        return self._panel("product_page", visitor, n, lambda _: _product(product_id))

    def on_basket_add(
        self,
        visitor: Id | UUID | None,
        product_id: Id | Line,
        quantity: int = 1,
        n: int = 8,
    ) -> Panel:
        """Give what goes with the whole basket. A Line keeps its variant too."""

        def call(_: Salvage) -> Call:
            if isinstance(product_id, Line):
                return line_as_json(product_id)
            return line_as_json(Line(as_id(product_id), quantity))

        return self._panel("basket_add", visitor, n, call)

    def on_basket_remove(
        self, visitor: Id | UUID | None, product_id: Id, n: int = 8
    ) -> Panel:
        """Give replacements for the product."""
        return self._panel("basket_remove", visitor, n, lambda _: _product(product_id))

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

        def call(keep: Salvage) -> Call:
            return {
                "lines": [line_as_json(line) for line in as_lines(lines)],
                "basket_id": keep.id(basket_id, "A basket id"),
                "locale": keep.text(locale, 35),
                "currency": keep.text(currency, 3),
                "recovery_url": keep.text(recovery_url, 2_000),
            }

        return self._panel("basket", visitor, n, call)

    def on_checkout(
        self,
        visitor: Id | UUID | None,
        email: str | None = None,
        consent: bool | None = None,
        n: int = 8,
        *,
        basket_id: Id | UUID | None = None,
    ) -> Panel:
        """Record the address and consent (None: as it was); give last additions."""

        def call(keep: Salvage) -> Call:
            return {
                "email": keep.address(email),
                "consent": as_consent(consent),
                "basket_id": keep.id(basket_id, "A basket id"),
            }

        return self._panel("checkout", visitor, n, call)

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
        cancelled: bool = False,
    ) -> bool:
        """Record an order, or as much of it as is usable, and close its basket.

        False only if it could be neither stored nor kept on disk for later.
        """
        keep = Salvage("on_order", self.failed)
        try:
            call = {
                "visitor": keep.id(visitor, "A visitor"),
                "order_id": keep.order_id(order_id),
                "lines": keep.lines(lines),
                "total": keep.amount(total),
                "email": keep.address(email),
                "basket_id": keep.id(basket_id, "A basket id"),
                "currency": keep.text(currency, 3),
                "cancelled": bool(cancelled),
            }
            self.answer("order", call)
        except Exception as error:
            self.failed("on_order", error)
            return False
        return True

    def on_abandoned_basket(self, visitor: Id | UUID | None) -> Reminder | None:
        """A reminder of the visitor's basket, or None. Sends nothing."""
        if visitor is None or visitor == "":
            return None
        try:
            return self.answer(
                "abandoned_basket", {"visitor": as_id(visitor, "A visitor")}
            )
        except Exception as error:
            self.failed("on_abandoned_basket", error)
            return None

    def _panel(
        self, name: str, visitor: object, n: int, make: Callable[[Salvage], Call]
    ) -> Panel:
        keep = Salvage(f"on_{name}", self.failed)
        try:
            call = {"visitor": keep.id(visitor, "A visitor"), "n": keep.count(n)}
            if (page := current_page()) and page.automated:
                call["automated"] = True
            return self.answer(name, call | make(keep))
        except Exception as error:
            self.failed(f"on_{name}", error)
            return Panel()


def _product(product_id: Id) -> Call:
    return {"product": as_id(product_id)}
