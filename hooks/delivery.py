"""One message from a platform, in the shop's words."""

import base64
import hmac
from dataclasses import dataclass
from typing import Any, NamedTuple

from shopplug.history import Line, Order
from shopplug.product import Product
from shopplug.shop import Shop
from shopplug.store import deliveries, orders


class Basket(NamedTuple):
    at: float
    basket_id: str
    lines: list[Line]
    email: str | None = None
    consent: bool | None = None
    locale: str | None = None
    currency: str | None = None
    recovery_url: str | None = None


class Consent(NamedTuple):
    at: float
    email: str
    consent: bool


@dataclass(frozen=True)
class Delivery:
    """With no field set, there is nothing in the message for shopplug."""

    product: Product | None = None
    #: The platform's own number for a product or variant that is gone.
    deleted: str | None = None
    #: The product's id is a handle, and its first alias is that number.
    numbered: bool = False
    order: Order | None = None
    basket: Basket | None = None
    consent: Consent | None = None

    def store(self, shop: Shop, key: str | None = None) -> None:
        """Store or spool it, once for each `key`, or raise StoreError."""
        parts: dict[str, Any] = {}
        if self.product:
            parts["product"] = deliveries.packed(self.product)
        if self.deleted:
            parts["deleted"] = self.deleted
        if self.order:
            parts["order"] = orders.packed(self.order)
        if self.basket:
            lines = [line.packed() for line in self.basket.lines]
            parts["basket"] = self.basket._asdict() | {"lines": lines, "visitor": None}
        if self.consent:
            parts["consent"] = self.consent._asdict()
        if parts:
            shop.store.soon(
                deliveries.take,
                # A sync brings products again. Nothing brings back the rest.
                durable=not (self.product or self.deleted),
                at=shop.clock(),
                key=key,
                numbered=self.numbered,
                **parts,
            )


class PrivacyRequest(NamedTuple):
    #: "export" or "erase" for one address, or "erase all".
    action: str
    email: str = ""


def is_signed(secret: str, body: bytes, signature: str) -> bool:
    """Shopify and WooCommerce both send HMAC-SHA256 of the raw body, in base64."""
    expected = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
    given = signature.strip().encode(errors="replace")
    return bool(secret) and hmac.compare_digest(given, expected)
