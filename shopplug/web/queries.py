"""A public query string, as the ask that it stands for."""

import re

from werkzeug import Request
from werkzeug.exceptions import BadRequest, RequestURITooLarge

from shopplug.history import Line
from shopplug.recommendation import KINDS, PLACEMENTS
from shopplug.values import as_amount, as_id
from shopplug.web.site import Site
from shopplug.widget.ask import Ask

MAX_QUERY = 8_000
MAX_COUNT = 48
MAX_IDS = 200
#: The only visitor ids that a browser may name. Nobody can guess another's.
WIDGET_VISITOR = re.compile(r"sp_[0-9a-f]{32}")


def ask_of(site: Site, request: Request, visitor: str | None) -> Ask:
    if len(request.query_string) > MAX_QUERY:
        raise RequestURITooLarge(f"A query may have at most {MAX_QUERY:,} bytes.")
    get = request.args.get
    count = get("count", "8")
    if not (re.fullmatch("[0-9]{1,2}", count) and 1 <= int(count) <= MAX_COUNT):
        raise BadRequest(f"count must be from 1 to {MAX_COUNT}.")
    for name, choices in (("kind", KINDS), ("placement", PLACEMENTS)):
        if get(name, choices[0]) not in choices:
            raise BadRequest(f"{name} must be one of: {', '.join(choices)}.")
    product, total = get("product"), as_amount(get("total"), "total")
    has_basket = "basket" in request.args
    ask = Ask(
        as_id(product) if product else site.locator.find(_several(request, "hint")),
        tuple(map(Line, _several(request, "basket"))) if has_basket else None,
        tuple(filter(None, (_id(site, one) for one in _several(request, "viewed")))),
        int(count),
        get("kind", "auto"),
        None,
        _several(request, "exclude"),
        get("placement"),
        None if total is None else str(total),
    )
    return site.hooks.builder.with_visit(ask, visitor) if site.visitor else ask


def locale_of(request: Request) -> str:
    return request.args.get("locale", "")[:35]


def caching(personal: bool) -> tuple[str, str]:
    # `no-cache` lets a change of stock or price show on the very next request.
    return "Cache-Control", "private, no-store" if personal else "no-cache"


def _id(site: Site, given: str) -> str | None:
    """A page that names no product is remembered by its address."""
    return site.locator.find([given]) if "://" in given else given


def _several(request: Request, name: str) -> tuple[str, ...]:
    values = request.args.getlist(name)
    if len(values) > MAX_IDS:
        raise BadRequest(f"{name} may be given at most {MAX_IDS} times.")
    return tuple(value for value in values if value)


def visitor_of(site: Site, request: Request) -> str | None:
    """Who is asking. It decides their arm of an experiment, and unlocks no history."""
    if site.visitor:
        return site.visitor_of(request)
    if b"visitor=" not in request.query_string or "HTTP_SEC_GPC" in request.environ:
        return None
    visitor = request.args.get("visitor", "")
    return visitor if WIDGET_VISITOR.fullmatch(visitor) else None
