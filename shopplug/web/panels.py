"""What anyone may read: a panel as HTML or JSON."""

import re
from decimal import Decimal
from itertools import zip_longest
from typing import Any
from urllib.parse import quote

import orjson
from flask import Request, Response
from werkzeug.exceptions import BadRequest, RequestURITooLarge

from shopplug import signing
from shopplug.ranking import Query
from shopplug.web.browsers import Headers, check_origin
from shopplug.web.limits import read_body
from shopplug.web.site import Site, current_request, current_site
from shopplug.widget import assets
from shopplug.widget.cache import Drawn
from shopplug.widget.cards import CardMaker
from shopplug.widget.markup import Presentation, seeds_of
from shopplug.widget.query import basket_of, query_for

MAX_QUERY, MAX_COUNT, MAX_IDS, MAX_TITLE = 8_000, 48, 200, 200
MAX_TOKEN = 2_000
#: The only visitor ids that a browser may name. Nobody can guess another's.
WIDGET_VISITOR = re.compile(r"sp_[0-9a-f]{32}")


def panel() -> Response:
    site, request = current_site(), current_request()
    builder = site.hooks.builder
    version = builder.version()
    headers = check_origin(request.environ, version.settings)
    visitor, customer = _visitor(site, request), _customer(site, request)

    def draw() -> Drawn:
        query, shown = _asked(site, request, visitor, customer)
        drawn = builder.draw(query, shown, builder.arm(visitor), site.templates)
        if not drawn.html or shown.layout == "email":
            return drawn
        base = request.root_path + request.path.removesuffix("/panel")
        return drawn._replace(html=assets.style_tag(quote(base)) + drawn.html)

    # By the address itself, which spares most requests the work of reading it.
    personal = visitor or customer or b"viewed=" in request.query_string
    key = (request.root_path, request.path, request.query_string)
    html = draw().html if personal else builder.cached(key, draw, version)
    return _answer(html, "text/html; charset=utf-8", personal, headers)


def recommendations() -> Response:
    """Only what a panel shows: a product's other fields may be private."""
    site, request = current_site(), current_request()
    builder = site.hooks.builder
    settings = builder.version().settings
    headers = check_origin(request.environ, settings)
    visitor = _visitor(site, request)
    query, shown = _asked(site, request, visitor, _customer(site, request))
    found = builder.cards(shown.fit(query, settings.currency), builder.arm(visitor))
    cards = CardMaker(settings, shown.locale, shown.currency).cards(
        found, seeds_of(site.shop, query, found)
    )
    answer = {
        "placement": query.placement,
        "recommendations": [card.as_json() for card in cards],
    }
    personal = visitor or query.customer or query.viewed
    return _answer(orjson.dumps(answer), "application/json", personal, headers)


def _answer(
    body: str | bytes, content_type: str, personal: object, headers: Headers
) -> Response:
    # `no-cache` lets a change of stock or price show on the very next request.
    caching = "private, no-store" if personal else "no-cache"
    own = ("Content-Type", content_type), ("Cache-Control", caching)
    return Response(body, None, [*own, *headers])


def _visitor(site: Site, request: Request) -> str | None:
    """Who is asking. A browser's own id decides an experiment's arm, and no more."""
    if site.visitor:
        return site.hosts_visitor()
    if b"visitor=" not in request.query_string or "HTTP_SEC_GPC" in request.environ:
        return None
    visitor = request.args.get("visitor", "")
    return visitor if WIDGET_VISITOR.fullmatch(visitor) else None


def _customer(site: Site, request: Request) -> str | None:
    """Who is signed in, by the host's word or by a token that its server signed."""
    if request.method == "POST":
        token = read_body(MAX_TOKEN).decode(errors="replace")
    elif b"customer=" in request.query_string:
        token = request.args.get("customer", "")
    else:
        token = ""
    if not token:
        return site.hosts_customer()
    try:
        return signing.customer_of(site.shop.settings.secret, token)
    except signing.SignatureError as error:
        site.hooks.failed("A customer's token", error)
        return None


def _asked(
    site: Site, request: Request, visitor: str | None, customer: str | None
) -> tuple[Query, Presentation]:
    """What the query string asks for. The ranker checks the rest."""
    if len(request.query_string) > MAX_QUERY:
        raise RequestURITooLarge(f"A query may have at most {MAX_QUERY:,} bytes.")
    lists = dict(request.args.lists())
    get = {name: values[0] for name, values in lists.items()}.get

    if too_long := [name for name in lists if len(lists[name]) > MAX_IDS]:
        raise BadRequest(f"{too_long[0]:.20} may be given at most {MAX_IDS} times.")

    def several(name: str) -> list[str]:
        return [value for value in lists.get(name, ()) if value]

    count, find = get("count", "8"), site.locator.find
    if not (re.fullmatch("[0-9]{1,2}", count) and 1 <= int(count) <= MAX_COUNT):
        raise BadRequest(f"count must be from 1 to {MAX_COUNT}.")
    if len(get("title", "")) > MAX_TITLE:
        raise BadRequest(f"A title may have at most {MAX_TITLE} characters.")
    columns: Any = (lists.get(name, ()) for name in ("basket", "quantity", "variant"))
    basket = basket_of(site.shop, zip_longest(*columns))
    query = query_for(
        get("product") or find(several("hint")),
        int(count),
        basket=basket if "basket" in lists else None,
        viewed=several("viewed"),
        kind=get("kind", "auto"),
        exclude=several("exclude"),
        placement=get("placement"),
        total=_amount(total) if (total := get("total")) else None,
        category=get("category"),
        brand=get("brand"),
        customer=customer,
    )
    shown = Presentation(
        get("title"), get("layout", "grid"), get("locale", "")[:35], get("currency")
    )
    if site.visitor:
        builder = site.hooks.builder
        query = builder.with_session(query, builder.visit(visitor))
    return query, shown.checked()


def _amount(text: str) -> Decimal | str:
    """A page writes its total as its shoppers read it, as in `1.042,50 €`."""
    # Only baskets have a total, and this takes a twentieth of a worker's start.
    from price_parser import parse_price

    amount = None if "-" in text else parse_price(text[:40]).amount
    return text if amount is None else amount
