"""Signed webhooks from Shopify and WooCommerce.

200 means stored or spooled. Anything that could be neither is answered with 503.
"""

import base64
import hashlib
import hmac
from contextlib import suppress
from types import ModuleType

import orjson
from flask import Response, request
from werkzeug.exceptions import BadRequest, Unauthorized

from shopplug import privacy
from shopplug.errors import InputError
from shopplug.hooks.guard import log
from shopplug.hooks.shopify import webhooks as shopify
from shopplug.hooks.woocommerce import connection
from shopplug.hooks.woocommerce import webhooks as woocommerce
from shopplug.records import AnyRecord, Noted
from shopplug.shop import Shop
from shopplug.store import notes
from shopplug.values import has_passed
from shopplug.web.limits import read_body, read_json
from shopplug.web.site import current_shop, current_site

#: Room for a product with 2,000 variants, or an order with as many lines.
MAX_BODY = 8 * 2**20


def from_shopify() -> Response:
    settings = current_shop().settings
    # The admin's webhooks are signed with its key, and an app's with its secret.
    secrets = settings.webhook_secret, settings.shopify_client_secret
    return _receive(shopify, read_body(MAX_BODY), secrets)


def from_woocommerce() -> Response:
    body = read_body(MAX_BODY)
    settings = current_shop().settings
    secrets = settings.webhook_secret, connection.webhook_secret(settings)
    if woocommerce.is_ping(body) and any(secrets):
        return _taken()
    return _receive(woocommerce, body, secrets)


def _receive(platform: ModuleType, body: bytes, secrets: tuple[str, ...]) -> Response:
    shop, headers = current_shop(), request.headers
    now, topic = shop.clock(), headers.get(platform.TOPIC, "")
    if refusal := _refusal(body, headers.get(platform.SIGNATURE, ""), secrets):
        if topic:
            _note_refusal(shop, refusal)
        raise Unauthorized(refusal)
    try:
        said = platform.translate(headers, _payload(body), shop)
    except InputError as error:
        # The platform itself sent this, so the merchant should hear of it.
        current_site().hooks.failed("webhook", error)
        raise
    if isinstance(said, shopify.PrivacyRequest):
        _honour(shop, said)
        return _taken()
    # For the set-up page and `doctor`.
    heard = ["taken", topic] if topic in shopify.NEEDED else ["taken"]
    records: list[AnyRecord] = [said] if said else []
    records += [Noted(at=now, name=f"webhook {one}", value=None) for one in heard]
    # With the body, since WooCommerce gives different webhooks one id.
    names = [topic, headers.get(platform.ID, "")]
    digest = hashlib.sha256(orjson.dumps(names) + body).hexdigest()[:32]
    shop.record(records, receipt=f"webhook:{digest}" if all(names) else None)
    return _taken()


def _refusal(body: bytes, signature: str, secrets: tuple[str, ...]) -> str:
    if not any(secrets):
        return "Webhooks are off. Set SHOPPLUG_WEBHOOK_SECRET."
    given = signature.strip().encode(errors="replace")
    for secret in filter(None, secrets):
        # Both platforms send HMAC-SHA256 of the raw body, in base64.
        expected = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
        if hmac.compare_digest(given, expected):
            return ""
    return "The signature is wrong. Check SHOPPLUG_WEBHOOK_SECRET."


def _note_refusal(shop: Shop, why: str) -> None:
    """Anyone can cause this, so it is written at most once a minute."""
    with shop.store.read() as db:
        last, now = notes.get(db, "webhook refused"), shop.clock()
    if last is None or has_passed(60, last.at, now):
        shop.record(Noted(at=now, name="webhook refused", value=why))


def _honour(shop: Shop, request: shopify.PrivacyRequest) -> None:
    """Raises StoreError unless it is done, so that the platform asks again."""
    if request.action == "export":
        path = privacy.save_export(shop, request.email, request.customer)
        log.warning("A customer asked for their data. Send them %s.", path)
    elif request.action == "erase":
        if request.customer:
            privacy.erase_personal_data(shop, customer=request.customer)
        if request.email:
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
