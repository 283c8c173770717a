"""Signed webhooks from Shopify and WooCommerce.

200 means stored or spooled. Anything that could be neither is answered with 503.
"""

import hashlib
from types import ModuleType

import orjson
from werkzeug import Request, Response
from werkzeug.exceptions import Unauthorized

from shopplug.errors import InputError
from shopplug.hooks import privacy_requests, shopify, woocommerce
from shopplug.hooks.delivery import PrivacyRequest, is_signed
from shopplug.web.limits import read_body
from shopplug.web.site import Route, Site

#: Room for a product with 2,000 variants, or an order with as many lines.
MAX_BODY = 8 * 2**20


def from_shopify(site: Site, request: Request) -> Response:
    return _receive(shopify, site, request, read_body(request, MAX_BODY))


def from_woocommerce(site: Site, request: Request) -> Response:
    body = read_body(request, MAX_BODY)
    if woocommerce.is_ping(body) and site.shop.settings.webhook_secret:
        return _taken()
    return _receive(woocommerce, site, request, body)


def _receive(
    platform: ModuleType, site: Site, request: Request, body: bytes
) -> Response:
    shop, headers = site.shop, request.headers
    secret = shop.settings.webhook_secret
    if not secret:
        raise Unauthorized("Webhooks are off. Set SHOPPLUG_WEBHOOK_SECRET.")
    if not is_signed(secret, body, headers.get(platform.SIGNATURE, "")):
        raise Unauthorized("The signature is wrong. Check SHOPPLUG_WEBHOOK_SECRET.")
    try:
        said = platform.translate(headers, _payload(body), shop.clock())
    except InputError as error:
        # The platform itself sent this, so the merchant should hear of it.
        site.hooks.failed("webhook", error)
        raise
    if isinstance(said, PrivacyRequest):
        privacy_requests.answer(shop, said)
    else:
        # With the body, since WooCommerce gives different deliveries one id.
        names = [
            headers.get(name, "") for name in (platform.TOPIC, platform.DELIVERY_ID)
        ]
        digest = hashlib.sha256(orjson.dumps(names) + body).hexdigest()[:32]
        said.store(shop, f"webhook:{digest}" if all(names) else None)
    return _taken()


def _payload(body: bytes) -> dict[str, object]:
    try:
        if isinstance(payload := orjson.loads(body), dict):
            return payload
    except orjson.JSONDecodeError:
        pass
    raise InputError(
        "The body must be a JSON object. Set the webhook's format to JSON."
    )


def _taken() -> Response:
    return Response("OK\n", mimetype="text/plain")


ROUTES = [
    Route("/webhooks/shopify", ("POST",), from_shopify),
    Route("/webhooks/woocommerce", ("POST",), from_woocommerce),
]
