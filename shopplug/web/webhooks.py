"""Signed webhooks from Shopify and WooCommerce.

200 means stored or spooled. Anything that could be neither is answered with 503.
"""

import hashlib
from types import ModuleType

import orjson
from flask import Blueprint, Response, request
from werkzeug.exceptions import Unauthorized

from shopplug.errors import InputError
from shopplug.hooks import privacy_requests, shopify, woocommerce
from shopplug.hooks.delivery import PrivacyRequest, is_signed
from shopplug.web.limits import read_body
from shopplug.web.site import current_shop, current_site

blueprint = Blueprint("webhooks", __name__, url_prefix="/webhooks")

#: Room for a product with 2,000 variants, or an order with as many lines.
MAX_BODY = 8 * 2**20


@blueprint.post("/shopify")
def from_shopify() -> Response:
    return _receive(shopify, read_body(MAX_BODY))


@blueprint.post("/woocommerce")
def from_woocommerce() -> Response:
    body = read_body(MAX_BODY)
    if woocommerce.is_ping(body) and current_shop().settings.webhook_secret:
        return _taken()
    return _receive(woocommerce, body)


def _receive(platform: ModuleType, body: bytes) -> Response:
    shop, headers = current_shop(), request.headers
    secret = shop.settings.webhook_secret
    if not secret:
        raise Unauthorized("Webhooks are off. Set SHOPPLUG_WEBHOOK_SECRET.")
    if not is_signed(secret, body, headers.get(platform.SIGNATURE, "")):
        raise Unauthorized("The signature is wrong. Check SHOPPLUG_WEBHOOK_SECRET.")
    try:
        said = platform.translate(headers, _payload(body), shop.clock())
    except InputError as error:
        # The platform itself sent this, so the merchant should hear of it.
        current_site().hooks.failed("webhook", error)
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
