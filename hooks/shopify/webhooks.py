"""Shopify's webhooks in the shop's words.

Only the body is signed, so each topic checks that the body is one of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from shopplug.errors import InputError
from shopplug.history import Line
from shopplug.hooks.shopify.known import known_lines, whole_product
from shopplug.importers import shopify_json
from shopplug.importers.dates import iso_time
from shopplug.importers.payloads import Payload, text, translation
from shopplug.records import (
    AnyRecord,
    BasketChanged,
    ConsentOnFile,
    OrdersSaved,
    ProductsSaved,
    ProductsWithdrawn,
)
from shopplug.shop import Shop
from shopplug.values import as_address, as_id, as_optional_id

SIGNATURE = "X-Shopify-Hmac-Sha256"
TOPIC = "X-Shopify-Topic"
ID = "X-Shopify-Webhook-Id"

#: The topics that a shop must send, as Shopify's admin names them.
NEEDED = {
    "products/create": "Product creation",
    "products/update": "Product update",
    "products/delete": "Product deletion",
    "orders/create": "Order creation",
    "orders/updated": "Order update",
    "carts/update": "Cart update",
    "checkouts/create": "Checkout creation",
    "checkouts/update": "Checkout update",
    "customers_email_marketing_consent/update": (
        "Customer email marketing consent update"
    ),
}

#: States of a customer's record that no tick at the checkout overrules.
_WITHHELD = ("pending", "unsubscribed", "redacted", "invalid")


class PrivacyRequest(NamedTuple):
    #: "export" or "erase" for one address or account, or "erase all".
    action: str
    email: str | None = None
    customer: str | None = None


#: None where the webhook holds nothing for shopplug.
Said = AnyRecord | PrivacyRequest | None


def translate(headers: Mapping[str, str], payload: Payload, shop: Shop) -> Said:
    topic = headers.get(TOPIC, "")
    if topic not in _TOPICS:
        return None
    fits, read = _TOPICS[topic]
    if not fits(payload):
        raise InputError(f"The body is not that of a {topic} webhook.")
    said = translation(f"a {topic} webhook")(read)(payload, shop)
    if headers.get("X-Shopify-Test") == "true" and isinstance(said, ProductsSaved):
        # "Send test" sends an example T-shirt, which no shopper should be offered.
        said.products = [one.revised(hidden=True) for one in said.products]
    if topic == "orders/create" and isinstance(said, OrdersSaved):
        # However late it comes, it is the first word on the order.
        said.orders[0].updated_at = said.orders[0].updated_at or said.orders[0].at
    return said


def _product(payload: Payload, shop: Shop) -> Said:
    product = whole_product(shop, shopify_json.product(payload), payload)
    return ProductsSaved(at=shop.clock(), products=[product], numbered=True)


def _deletion(payload: Payload, shop: Shop) -> Said:
    ids, now = [as_id(payload["id"])], shop.clock()
    return ProductsWithdrawn(at=now, ids=ids, updated_at=now, numbered=True)


def _order(payload: Payload, shop: Shop) -> Said:
    token, now = _token(payload, "checkout_token"), shop.clock()
    if payload.get("test") is True:
        # No sale. "Send test" even uses a number that a real order will have one day.
        return BasketChanged(at=now, basket_id=token, lines=[]) if token else None
    order = replace(shopify_json.order(known_lines(shop, payload)), basket_id=token)
    return OrdersSaved(at=now, orders=[order], live=True)


def _cart(payload: Payload, shop: Shop) -> Said:
    at, token = _time(payload.get("updated_at"), shop), as_id(_token(payload, "token"))
    return BasketChanged(at=at, basket_id=token, lines=_lines(payload, shop))


def _checkout(payload: Payload, shop: Shop) -> Said:
    at, email = _time(payload.get("updated_at"), shop), as_address(payload.get("email"))
    ticked = payload.get("buyer_accepts_marketing")
    consent = None if ticked is None else ticked is True
    done = payload.get("completed_at") or payload.get("closed_at")
    currency = text(payload, "presentment_currency") or text(payload, "currency")
    return BasketChanged(
        at=at,
        basket_id=as_id(_token(payload, "token")),
        # The order may come later, or not at all. Until then nothing is left to mail.
        lines=[] if done else _lines(payload, shop),
        email=email or "",
        consent=consent if email else None,
        locale=text(payload, "customer_locale"),
        currency=currency,
        recovery_url=text(payload, "abandoned_checkout_url"),
    )


def _consent(payload: Payload, shop: Shop) -> Said:
    marketing = payload["email_marketing_consent"] or {}
    email, state = as_address(payload.get("email_address")), marketing.get("state")
    if not (email and state):
        return None
    at = _time(marketing.get("consent_updated_at"), shop)
    if state in (*_WITHHELD, "subscribed"):
        return ConsentOnFile(at=at, email=email, given=state == "subscribed")
    return BasketChanged(at=at, email=email, consent=False)


def _privacy(action: str) -> Callable[[Payload, Shop], Said]:
    def read(payload: Payload, shop: Shop) -> Said:
        email = as_address(payload["customer"].get("email"))
        customer = as_optional_id(payload["customer"].get("id"), "A customer")
        return PrivacyRequest(action, email, customer) if email or customer else None

    return read


def _token(payload: Payload, otherwise: str) -> str | None:
    """The cart's token. "Buy it now" has no cart, only a checkout."""
    token = text(payload, "cart_token") or text(payload, otherwise)
    return token.partition("?")[0] or None


def _lines(payload: Payload, shop: Shop) -> list[Line]:
    return shopify_json.lines(known_lines(shop, payload))


def _time(written: str | None, shop: Shop) -> float:
    now = shop.clock()
    return min(iso_time(written) or now, now)


def _has(*keys: str, without: tuple[str, ...] = ()) -> Callable[[Payload], bool]:
    return lambda payload: (
        all(key in payload for key in keys) and not any(k in payload for k in without)
    )


def _only(*keys: str) -> Callable[[Payload], bool]:
    return lambda payload: payload.keys() - {"admin_graphql_api_id"} == set(keys)


_PRODUCT = (_has("id", "handle", "variants"), _product)
_ORDER = (_has("financial_status", without=("abandoned_checkout_url",)), _order)
_CART = (_has("token", "line_items", without=("cart_token", "email")), _cart)
_CHECKOUT = (_has("token", "line_items", without=("financial_status",)), _checkout)

_TOPICS: dict[
    str,
    tuple[Callable[[Payload], bool], Callable[[Payload, Shop], Said]],
] = {
    "products/create": _PRODUCT,
    "products/update": _PRODUCT,
    "products/delete": (_only("id"), _deletion),
    "orders/create": _ORDER,
    "orders/paid": _ORDER,
    "orders/updated": _ORDER,
    "orders/cancelled": _ORDER,
    "carts/create": _CART,
    "carts/update": _CART,
    "checkouts/create": _CHECKOUT,
    "checkouts/update": _CHECKOUT,
    "customers_email_marketing_consent/update": (
        _has("email_marketing_consent"),
        _consent,
    ),
    "customers/data_request": (
        _has("shop_domain", "customer", without=("orders_to_redact",)),
        _privacy("export"),
    ),
    "customers/redact": (
        _has("shop_domain", "customer", without=("orders_requested", "data_request")),
        _privacy("erase"),
    ),
    "shop/redact": (
        _only("shop_id", "shop_domain"),
        lambda payload, shop: PrivacyRequest("erase all"),
    ),
}
