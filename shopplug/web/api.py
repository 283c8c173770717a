"""The signed API for hooks and the catalogue, its description, and its health."""

from typing import Any

import msgspec
import orjson
from flask import Response, request
from werkzeug.exceptions import BadRequest, Conflict, NotFound, Unauthorized

from shopplug import doctor, messages, signing
from shopplug.doctor.setup import standing
from shopplug.hooks import wire
from shopplug.hooks.calls import counts
from shopplug.hooks.woocommerce import connection
from shopplug.product import product_from
from shopplug.records import HookRecord, OrdersSaved
from shopplug.store import nonces
from shopplug.values import as_optional_id
from shopplug.web import openapi
from shopplug.web.limits import read_body
from shopplug.web.site import base_path, current_shop, current_site
from shopplug.widget.markup import Presentation

MAX_BODY = 16_000_000
MAX_DEPTH = 100


def description() -> Response:
    return _json(openapi.description() | {"servers": [{"url": base_path()}]})


def health() -> tuple[Response, int]:
    """For uptime monitors. It is public, so it names checks and no more."""
    failing = sorted(
        {f.check for f in doctor.vital_signs(current_shop()) if f.is_fault}
    )
    answer = _json({"status": "failing" if failing else "ok", "failing": failing})
    return answer, 503 if failing else 200


def hook(name: str) -> Response:
    if f"hooks/{name}" not in openapi.SIGNED:
        raise NotFound("There is no such hook. See openapi.json.")
    call = _signed(f"hooks/{name}")
    if name == "abandoned_basket":
        found = current_site().hooks.reminder(call["visitor"])
        return _json({"reminder": found and wire.reminder_as_json(found)})
    offer = _answer(messages.of_call(name, call, _time_of(call)), call)
    return _json({} if name == "order" else offer)


def record() -> Response:
    """What RemoteHooks sends: one record, in the form that its outbox keeps."""
    call = _signed("records")
    try:
        (one,) = msgspec.convert(call["batch"]["records"], tuple[HookRecord])
    except msgspec.ValidationError as error:
        raise BadRequest(f"The record is malformed: {error}") from None
    one.at = at = call.get("at") or _time_of(call)
    for order in one.orders if isinstance(one, OrdersSaved) else ():
        order.at = one.at
    return _json(
        _answer(one, {"n": 0} | call, call["batch"].get("receipt")) | {"at": at}
    )


def _time_of(call: dict[str, Any]) -> float:
    """A call that waited on another host carries its age, not that host's time."""
    return current_shop().clock() - call.get("age", 0)


def _answer(
    one: HookRecord, call: dict[str, Any], receipt: str | None = None
) -> dict[str, Any]:
    kept = counts(one, call.get("automated"))
    found = current_site().hooks.answer(one, call.get("n", 8), kept, receipt)
    cards = [wire.card_as_json(card) for card in found]
    return {"recommendations": cards, "query": wire.query_as_json(found.query)}


def panel() -> Response:
    """A panel for a page on another host. It counts as shown."""
    query = _signed("panel")
    builder = current_site().hooks.builder
    visit = builder.visit(query.get("visitor"))
    found = builder.panel(wire.query_from_json(query), visit)
    shown = {k: query[k] for k in (*Presentation._fields, "nonce") if k in query}
    html = found.render(**shown, counted=not query.get("automated"))
    cards = [wire.card_as_json(card) for card in found]
    return _json({"recommendations": cards, "html": html})


def products() -> Response:
    update = _signed("products")
    save = (
        current_shop().sync_products
        if update.get("complete")
        else current_shop().upsert_products
    )
    return _json({"changed": save(map(product_from, update["products"]))})


def withdraw() -> Response:
    ids = _signed("products/withdraw")["ids"]
    return _json({"changed": current_shop().withdraw_products(ids)})


def plugin() -> Response:
    connection.greet(current_shop(), _signed("woocommerce"))
    return _json(standing(current_shop()))


def _signed(target: str) -> dict[str, Any]:
    secret = current_shop().settings.secret
    # Nobody is read at length who has not even tried to sign.
    tried = secret and signing.SIGNATURE in request.headers
    body = read_body(MAX_BODY) if tried else b""
    try:
        signed = signing.check(secret, body, request.headers, target)
    except signing.SignatureError as error:
        raise Unauthorized(str(error)) from None
    call = _whole(openapi.parse(openapi.SIGNED[target][0], body))
    if not nonces.first_use(current_shop().path, signed):
        raise Conflict("This request has been made already. Sign each one afresh.")
    for name in ("visitor", "product", "basket_id"):
        if name in call:
            call[name] = as_optional_id(call[name], name)
    return call


def _whole(value: Any, depth: int = 0) -> Any:
    """JSON has one kind of number, so an id of 7.0 is the id 7."""
    if depth > MAX_DEPTH:
        raise BadRequest(f"The body may be nested at most {MAX_DEPTH} deep.")
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            value[key] = _whole(value[key], depth + 1)
    exact = isinstance(value, float) and value.is_integer() and abs(value) <= 2**63
    return int(value) if exact else value


def _json(value: object) -> Response:
    headers = [("Cache-Control", "no-store")]
    return Response(orjson.dumps(value, default=str), 200, headers, "application/json")
