"""What browsers report: views, basket changes, impressions and clicks, and no more."""

from hashlib import blake2b
from typing import Any

from werkzeug import Request, Response

from shopplug.store import activity, controls
from shopplug.web.browsers import cors_headers, is_automated
from shopplug.web.limits import Crowd, RateLimit, client_address, is_shared, read_body
from shopplug.web.openapi import parse
from shopplug.web.site import Route, Site

MAX_BODY = 32_000
#: Events a minute in one worker: from one visitor, from one address, and from an
#: address of the shop's own network, which may be a proxy that carries everyone.
PER_VISITOR = 600
PER_ADDRESS = 3_000
PER_SHARED_ADDRESS = 300_000
#: New visitors an hour from one address. Any more are recorded as anonymous.
VISITORS_PER_ADDRESS = 20
_SENDER_BITS = 12

Report = dict[str, Any]


class _Gate:
    def __init__(self, site: Site) -> None:
        self.visitors = RateLimit(PER_VISITOR)
        self.addresses = RateLimit(PER_ADDRESS)
        self.shared_addresses = RateLimit(PER_SHARED_ADDRESS)
        self.crowd = Crowd(VISITORS_PER_ADDRESS)
        with site.shop.store.read() as db:
            self.salt = controls.salt(db)


def receive(site: Site, request: Request) -> Response:
    shop, settings = site.shop, site.shop.settings
    headers = cors_headers(request.environ, settings)
    if request.method == "OPTIONS":
        headers.append(("Access-Control-Allow-Headers", "Content-Type"))
        headers.append(("Access-Control-Max-Age", "7200"))
    if request.method == "OPTIONS" or is_automated(request.environ):
        return Response(None, 204, headers, content_type="text/plain")

    gate: _Gate = site.state.get(__name__) or site.state.setdefault(
        __name__, _Gate(site)
    )
    address = client_address(request, settings.proxies)
    shared = is_shared(address)
    limit = gate.shared_addresses if shared else gate.addresses
    limit.check(address)
    batch = parse("Batch", read_body(request, MAX_BODY))
    limit.check(address, len(batch["events"]) - 1)

    visitor, ticket = batch.get("visitor"), batch.get("ticket")
    if request.environ.get("HTTP_SEC_GPC") == "1":
        visitor = ticket = None
    elif site.visitor:
        visitor = site.visitor_of(request)
    if who := visitor or ticket:
        gate.visitors.check(who, len(batch["events"]))
        if not shared and not gate.crowd.admits(address, who):
            visitor = ticket = None

    usable = (_usable(site, one, address, gate.salt) for one in batch["events"])
    if reports := [report for report in usable if report]:
        shop.store.soon(
            activity.beacon,
            at=shop.clock(),
            visitor=visitor,
            ticket=ticket,
            # WooCommerce's server reports its baskets under the widget's own id.
            owns_basket=not site.visitor and settings.platform != "woocommerce",
            reports=reports,
        )
    return Response(None, 204, headers, content_type="text/plain")


def _usable(site: Site, report: Report, address: str, salt: bytes) -> Report | None:
    """A report with its products named by id, and nothing left of URLs or the address."""
    if report["type"] == "basket":
        # Only Shopify's cart token is too long to guess.
        if site.shop.settings.platform != "shopify":
            report.pop("basket_id", None)
    elif report["type"] in ("view", "add", "remove"):
        hints, referrer = report.pop("hints", ()), report.pop("referrer", None)
        product = report["product"] = report.get("product") or site.locator.find(hints)
        if not product:
            return None
        previous = report.get("previous") or (
            referrer and site.locator.find([referrer])
        )
        report["previous"] = previous if previous and previous != product else None
        report["sender"] = _sender(salt, address, report["previous"], product)
    return report


def _sender(salt: bytes, address: str, previous: str | None, product: str) -> int:
    """Tells apart those who made one step. It differs for each step, so it follows
    nobody, and some million addresses share each value, so it names nobody."""
    step = f"{address}\n{previous}\n{product}".encode()
    return int.from_bytes(blake2b(step, key=salt, digest_size=2).digest()) >> (
        16 - _SENDER_BITS
    )


ROUTES = [Route("/events", ("POST", "OPTIONS"), receive)]
