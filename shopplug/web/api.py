"""The JSON API: public reads, and signed writes for hooks and the catalogue."""

from typing import Any

import orjson
from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest, Conflict, NotFound, Unauthorized

from shopplug import signing
from shopplug.hooks import wire
from shopplug.store import nonces
from shopplug.values import as_optional_id
from shopplug.web import openapi, queries
from shopplug.web.browsers import cors_headers
from shopplug.web.limits import read_body
from shopplug.web.site import Route, Site
from shopplug.widget import markup

MAX_BODY = 16_000_000
MAX_DEPTH = 100
#: Each hook's name, and the schema of its body.
HOOKS = {
    "product_page": "ProductCall",
    "basket_add": "AddCall",
    "basket_remove": "ProductCall",
    "basket": "BasketCall",
    "checkout": "CheckoutCall",
    "order": "OrderCall",
    "abandoned_basket": "VisitorCall",
}


def description(site: Site, request: Request) -> Response:
    return _json(openapi.description() | {"servers": [{"url": site.path(request, "")}]})


def recommendations(site: Site, request: Request) -> Response:
    """Only what a panel shows: a product's other fields may be private."""
    builder, settings = site.hooks.builder, site.shop.settings
    headers = cors_headers(request.environ, settings)
    visitor = queries.visitor_of(site, request)
    ask = queries.ask_of(site, request, visitor)
    found = builder.cards(ask, builder.arm(visitor))
    cards = [
        {
            "id": card.product.id,
            "name": card.name,
            "price": wire.amount_as_json(card.product.price),
            "currency": card.product.currency or settings.currency,
            "price_text": card.price,
            "url": card.url,
            "image": card.image,
            "add_url": card.add_url,
            "source": card.source,
            "reason": card.reason,
        }
        for card in markup.cards_of(found, settings, queries.locale_of(request))
    ]
    response = _json({"placement": ask.place, "recommendations": cards})
    response.headers.update([*headers, queries.caching(bool(visitor or ask.viewed))])
    return response


def hook(site: Site, request: Request, name: str) -> Response:
    if name not in HOOKS:
        raise NotFound(f"The hooks are: {', '.join(HOOKS)}.")
    call = _signed(site, request, f"hooks/{name}", HOOKS[name])
    answer = site.hooks.answer(name, call)
    if name == "order":
        return _json({})
    if name == "abandoned_basket":
        return _json({"reminder": answer and wire.reminder_as_json(answer)})
    cards = [wire.card_as_json(card) for card in answer]
    return _json({"recommendations": cards, "query": wire.ask_as_json(answer.ask)})


def panel(site: Site, request: Request) -> Response:
    """A panel for a page on another host. It counts as shown."""
    query = _signed(site, request, "panel", "Query")
    found = site.hooks.builder.panel(wire.ask_from_json(query), query.get("visitor"))
    look = {k: query[k] for k in ("title", "layout", "locale", "nonce") if k in query}
    html = found.render(**look, counted=not query.get("automated"))
    cards = [wire.card_as_json(card) for card in found]
    return _json({"recommendations": cards, "html": html})


def products(site: Site, request: Request) -> Response:
    update = _signed(site, request, "products", "Catalogue")
    save = (
        site.shop.sync_products if update.get("complete") else site.shop.upsert_products
    )
    return _json({"changed": save(map(wire.product_from_json, update["products"]))})


def withdraw(site: Site, request: Request) -> Response:
    ids = _signed(site, request, "products/withdraw", "Withdrawal")["ids"]
    return _json({"changed": site.shop.withdraw_products(ids)})


def _signed(site: Site, request: Request, target: str, schema: str) -> dict[str, Any]:
    secret = site.shop.settings.secret
    # Nobody is read at length who has not even tried to sign.
    tried = secret and signing.SIGNATURE in request.headers
    body = read_body(request, MAX_BODY) if tried else b""
    try:
        signed = signing.check(secret, body, request.headers, target)
    except signing.SignatureError as error:
        raise Unauthorized(str(error)) from None
    call = _whole(openapi.parse(schema, body))
    if not nonces.first_use(site.shop.path, signed):
        raise Conflict("This request has been made already. Sign each one afresh.")
    for name in ("visitor", "product", "basket_id"):
        if name in call:
            call[name] = as_optional_id(call[name], name)
    return call


def _whole(value: Any, depth: int = 0) -> Any:
    """JSON has one kind of number, so an id of 7.0 is the id 7."""
    if depth > MAX_DEPTH:
        raise BadRequest(f"The body may be nested at most {MAX_DEPTH} deep.")
    if isinstance(value, dict):
        return {name: _whole(one, depth + 1) for name, one in value.items()}
    if isinstance(value, list):
        return [_whole(one, depth + 1) for one in value]
    exact = isinstance(value, float) and value.is_integer() and abs(value) <= 2**63
    return int(value) if exact else value


def _json(value: object) -> Response:
    headers = [("Cache-Control", "no-store")]
    return Response(orjson.dumps(value, default=str), 200, headers, "application/json")


ROUTES = [
    Route("/openapi.json", ("GET",), description),
    Route("/api/recommendations", ("GET",), recommendations),
    Route("/api/hooks/<name>", ("POST",), hook),
    Route("/api/panel", ("POST",), panel),
    Route("/api/products", ("POST",), products),
    Route("/api/products/withdraw", ("POST",), withdraw),
]
