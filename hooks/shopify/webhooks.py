"""Shopify's webhooks in the shop's words.

Only the body is signed, so each topic checks that the body is one of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from shopplug.errors import InputError
from shopplug.importers import shopify_json
from shopplug.importers.dates import iso_time
from shopplug.importers.payloads import Payload, text, translation
from shopplug.records import (
    AnyRecord,
    BasketChanged,
    OrdersSaved,
    ProductsSaved,
    ProductsWithdrawn,
)
from shopplug.values import as_address, as_id

SIGNATURE = "X-Shopify-Hmac-Sha256"
TOPIC = "X-Shopify-Topic"
ID = "X-Shopify-Webhook-Id"

_REFUSED = ("unsubscribed", "redacted", "invalid")


class PrivacyRequest(NamedTuple):
    #: "export" or "erase" for one address, or "erase all".
    action: str
    email: str = ""


#: None where the webhook holds nothing for shopplug.
Said = AnyRecord | PrivacyRequest | None


def translate(headers: Mapping[str, str], payload: Payload, now: float) -> Said:
    topic = headers.get(TOPIC, "")
    if topic not in _TOPICS:
        return None
    fits, read = _TOPICS[topic]
    if not fits(payload):
        raise InputError(f"The body is not that of a {topic} webhook.")
    said = translation(f"a {topic} webhook")(read)(payload, now)
    if headers.get("X-Shopify-Test") == "true" and isinstance(said, ProductsSaved):
        # "Send test" sends an example T-shirt, which no shopper should be offered.
        said.products = [one.revised(hidden=True) for one in said.products]
    if topic == "orders/create" and isinstance(said, OrdersSaved):
        # However late it comes, it is the first word on the order.
        said.orders[0].updated_at = said.orders[0].updated_at or said.orders[0].at
    return said


def _product(payload: Payload, now: float) -> Said:
    return ProductsSaved(
        at=now, products=[shopify_json.product(payload)], numbered=True
    )


def _deletion(payload: Payload, now: float) -> Said:
    ids = [as_id(payload["id"])]
    return ProductsWithdrawn(at=now, ids=ids, updated_at=now, numbered=True)


def _order(payload: Payload, now: float) -> Said:
    order = shopify_json.order(payload)
    order = replace(order, basket_id=_token(payload, "checkout_token"))
    return OrdersSaved(at=now, orders=[order], live=True)


def _cart(payload: Payload, now: float) -> Said:
    at, token = _time(payload.get("updated_at"), now), as_id(_token(payload, "token"))
    return BasketChanged(at=at, basket_id=token, lines=shopify_json.lines(payload))


def _checkout(payload: Payload, now: float) -> Said:
    at, email = _time(payload.get("updated_at"), now), as_address(payload.get("email"))
    marketing = (payload.get("customer") or {}).get("email_marketing_consent") or {}
    consent = payload.get("buyer_accepts_marketing")
    if consent is not None:
        # Where the box and the customer's record disagree, the refusal stands.
        consent = consent is True and marketing.get("state") not in (
            *_REFUSED,
            "pending",
        )
    done = payload.get("completed_at") or payload.get("closed_at")
    currency = text(payload, "presentment_currency") or text(payload, "currency")
    return BasketChanged(
        at=at,
        basket_id=as_id(_token(payload, "token")),
        # The order may come later, or not at all. Until then nothing is left to mail.
        lines=[] if done else shopify_json.lines(payload),
        email=email or "",
        consent=consent if email else None,
        locale=text(payload, "customer_locale"),
        currency=currency,
        recovery_url=text(payload, "abandoned_checkout_url"),
    )


def _consent(payload: Payload, now: float) -> Said:
    marketing = payload["email_marketing_consent"] or {}
    email, state = as_address(payload.get("email_address")), marketing.get("state")
    if not (email and state):
        return None
    at = _time(marketing.get("consent_updated_at"), now)
    return BasketChanged(at=at, email=email, consent=state == "subscribed")


def _privacy(action: str) -> Callable[[Payload, float], Said]:
    def read(payload: Payload, now: float) -> Said:
        # shopplug knows shoppers by address alone, so without one it holds nothing.
        email = as_address(payload["customer"].get("email"))
        return PrivacyRequest(action, email) if email else None

    return read


def _token(payload: Payload, otherwise: str) -> str | None:
    """The cart's token. "Buy it now" has no cart, only a checkout."""
    token = text(payload, "cart_token") or text(payload, otherwise)
    return token.partition("?")[0] or None


def _time(written: str | None, now: float) -> float:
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
    tuple[Callable[[Payload], bool], Callable[[Payload, float], Said]],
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
        lambda payload, now: PrivacyRequest("erase all"),
    ),
}
