"""Shopify's webhooks in the shop's words.

Only the body is signed, so each topic checks that the body is one of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from shopplug.errors import InputError
from shopplug.hooks.delivery import Basket, Consent, Delivery, PrivacyRequest
from shopplug.importers import shopify_json
from shopplug.importers.dates import iso_time
from shopplug.importers.payloads import Payload, text, translation
from shopplug.values import as_address, as_id

SIGNATURE = "X-Shopify-Hmac-Sha256"
TOPIC = "X-Shopify-Topic"
DELIVERY_ID = "X-Shopify-Webhook-Id"

_REFUSED = ("unsubscribed", "redacted", "invalid")


def translate(
    headers: Mapping[str, str], payload: Payload, now: float
) -> Delivery | PrivacyRequest:
    topic = headers.get(TOPIC, "")
    if topic not in _TOPICS:
        return Delivery()
    fits, read = _TOPICS[topic]
    if not fits(payload):
        raise InputError(f"The body is not that of a {topic} webhook.")
    said = translation(f"a {topic} webhook")(read)(payload, now)
    is_test = headers.get("X-Shopify-Test") == "true"
    if is_test and isinstance(said, Delivery) and said.product:
        # "Send test" delivers an example T-shirt, which no shopper should be offered.
        return replace(said, product=said.product.revised(hidden=True))
    return said


def _product(payload: Payload, now: float) -> Delivery:
    return Delivery(product=shopify_json.product(payload), numbered=True)


def _deletion(payload: Payload, now: float) -> Delivery:
    return Delivery(deleted=as_id(payload["id"]), numbered=True)


def _order(payload: Payload, now: float) -> Delivery:
    order = shopify_json.order(payload)
    return Delivery(order=replace(order, basket_id=_token(payload, "checkout_token")))


def _cart(payload: Payload, now: float) -> Delivery:
    at = _time(payload.get("updated_at"), now)
    lines = shopify_json.lines(payload)
    return Delivery(basket=Basket(at, as_id(_token(payload, "token")), lines))


def _checkout(payload: Payload, now: float) -> Delivery:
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
    basket = Basket(
        at,
        as_id(_token(payload, "token")),
        # The order may come later, or not at all. Until then nothing is left to mail.
        [] if done else shopify_json.lines(payload),
        email,
        consent if email else None,
        text(payload, "customer_locale") or None,
        text(payload, "presentment_currency") or text(payload, "currency") or None,
        text(payload, "abandoned_checkout_url") or None,
    )
    return Delivery(basket=basket)


def _consent(payload: Payload, now: float) -> Delivery:
    marketing = payload["email_marketing_consent"] or {}
    email, state = as_address(payload.get("email_address")), marketing.get("state")
    if not (email and state):
        return Delivery()
    at = _time(marketing.get("consent_updated_at"), now)
    return Delivery(consent=Consent(at, email, state == "subscribed"))


def _privacy(action: str) -> Callable[[Payload, float], Delivery | PrivacyRequest]:
    def read(payload: Payload, now: float) -> Delivery | PrivacyRequest:
        # shopplug knows shoppers by address alone, so without one it holds nothing.
        email = as_address(payload["customer"].get("email"))
        return PrivacyRequest(action, email) if email else Delivery()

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
    tuple[
        Callable[[Payload], bool], Callable[[Payload, float], Delivery | PrivacyRequest]
    ],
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
