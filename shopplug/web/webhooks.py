"""Signed webhooks from Shopify and WooCommerce.

200 means stored or spooled. Anything that could be neither is answered with 503.
"""

import base64
import hashlib
import hmac
from contextlib import suppress
from types import ModuleType

import orjson
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest, Unauthorized

from shopplug import privacy
from shopplug.errors import InputError
from shopplug.hooks.guard import log
from shopplug.hooks.shopify import webhooks as shopify
from shopplug.hooks.woocommerce import webhooks as woocommerce
from shopplug.shop import Shop
from shopplug.web.limits import read_body, read_json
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
    # Both platforms send HMAC-SHA256 of the raw body, in base64.
    expected = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
    given = headers.get(platform.SIGNATURE, "").strip().encode(errors="replace")
    if not hmac.compare_digest(given, expected):
        raise Unauthorized("The signature is wrong. Check SHOPPLUG_WEBHOOK_SECRET.")
    try:
        said = platform.translate(headers, _payload(body), shop.clock())
    except InputError as error:
        # The platform itself sent this, so the merchant should hear of it.
        current_site().hooks.failed("webhook", error)
        raise
    if isinstance(said, shopify.PrivacyRequest):
        _honour(shop, said)
    elif said:
        # With the body, since WooCommerce gives different webhooks one id.
        names = [headers.get(name, "") for name in (platform.TOPIC, platform.ID)]
        digest = hashlib.sha256(orjson.dumps(names) + body).hexdigest()[:32]
        shop.record(said, receipt=f"webhook:{digest}" if all(names) else None)
    return _taken()


def _honour(shop: Shop, request: shopify.PrivacyRequest) -> None:
    """Raises StoreError unless it is done, so that the platform asks again."""
    if request.action == "export":
        path = privacy.save_export(shop, request.email)
        log.warning("A customer asked for their data. Send them %s.", path)
    elif request.action == "erase":
        privacy.erase_personal_data(shop, email=request.email)
    else:
        privacy.prune(shop, shop.clock() + 1, keep=0)


def _payload(body: bytes) -> dict[str, object]:
    with suppress(BadRequest):
        if isinstance(payload := read_json(body), dict):
            return payload
    raise InputError(
        "The body must be a JSON object. Set the webhook's format to JSON."
    )


def _taken() -> Response:
    return Response("OK\n", mimetype="text/plain")
