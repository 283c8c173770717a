"""WooCommerce's webhooks in the shop's words.

Only the body is signed, so each topic checks that the body is one of its own.
Baskets and consent have no webhooks: shopplug.php sends them through the API.
"""

import re
from collections.abc import Mapping

from shopplug.errors import InputError
from shopplug.hooks.delivery import Delivery
from shopplug.importers import woocommerce_json
from shopplug.importers.payloads import Payload
from shopplug.values import as_id

SIGNATURE = "X-WC-Webhook-Signature"
TOPIC = "X-WC-Webhook-Topic"
#: Shared by everything that one webhook sends within a second.
DELIVERY_ID = "X-WC-Webhook-Delivery-ID"


def is_ping(body: bytes) -> bool:
    """Saving a webhook sends this, unsigned, and fails unless the answer is 200."""
    return re.fullmatch(rb"webhook_id=\d{1,20}", body) is not None


def translate(headers: Mapping[str, str], payload: Payload, now: float) -> Delivery:
    topic = headers.get(TOPIC, "")
    resource, _, event = topic.partition(".")
    if topic == "product.deleted":
        if payload.keys() == {"id"}:
            return Delivery(deleted=as_id(payload["id"]))
    elif event not in ("created", "updated", "restored"):
        # A deleted order is named by its post id, which need not be its number.
        return Delivery()
    elif resource == "product":
        if "price" in payload and "line_items" not in payload:
            return Delivery(product=woocommerce_json.product(payload))
    elif resource != "order":
        return Delivery()
    elif "line_items" in payload and "status" in payload:
        placed = woocommerce_json.is_placed(payload)
        return Delivery(order=woocommerce_json.order(payload) if placed else None)
    raise InputError(f"The body is not that of a {topic} webhook.")
