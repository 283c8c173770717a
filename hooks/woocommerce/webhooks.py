"""WooCommerce's webhooks in the shop's words.

Only the body is signed, so each topic checks that the body is one of its own.
Baskets and consent have no webhooks: the plugin sends them through the API.
"""

import re
from collections.abc import Mapping

from shopplug.errors import InputError
from shopplug.history import Order
from shopplug.importers import woocommerce_json
from shopplug.importers.payloads import Payload
from shopplug.records import AnyRecord, OrdersSaved, ProductsSaved, ProductsWithdrawn
from shopplug.shop import Shop
from shopplug.store import orders
from shopplug.values import Id, as_id

SIGNATURE = "X-WC-Webhook-Signature"
TOPIC = "X-WC-Webhook-Topic"
#: Shared by everything that one webhook sends within a second.
ID = "X-WC-Webhook-Delivery-ID"


def is_ping(body: bytes) -> bool:
    """Saving a webhook sends this, unsigned, and fails unless the answer is 200."""
    return re.fullmatch(rb"webhook_id=\d{1,20}", body) is not None


def translate(
    headers: Mapping[str, str], payload: Payload, shop: Shop
) -> AnyRecord | None:
    topic, now = headers.get(TOPIC, ""), shop.clock()
    resource, _, event = topic.partition(".")
    if topic == "product.deleted":
        if payload.keys() == {"id"}:
            return ProductsWithdrawn(at=now, ids=[as_id(payload["id"])], updated_at=now)
    elif topic == "order.deleted":
        return _binned(shop, payload.get("shopplug_binned"))
    elif event not in ("created", "updated", "restored"):
        return None
    elif resource == "product":
        if "price" in payload and "line_items" not in payload:
            return ProductsSaved(at=now, products=[woocommerce_json.product(payload)])
    elif resource != "order":
        return None
    elif "line_items" in payload and "status" in payload:
        if not woocommerce_json.is_placed(payload):
            return None
        order = woocommerce_json.order(payload)
        if event == "created":
            # However late it comes, it is the first word on the order.
            order.updated_at = order.updated_at or order.at
        return OrdersSaved(at=now, orders=[order], live=True)
    raise InputError(f"The body is not that of a {topic} webhook.")


def _binned(shop: Shop, number: Id | None) -> OrdersSaved | None:
    """Only the plugin gives the number. A post's id need not be the same."""
    if number is None:
        return None
    order = Order(as_id(number), [], shop.clock(), cancelled=True, from_basket=False)
    with shop.store.read() as db:
        # Most are unpaid ones that WooCommerce clears out, and were never stored.
        is_known = orders.is_stored(db, order.id)
    return OrdersSaved(at=order.at, orders=[order]) if is_known else None
