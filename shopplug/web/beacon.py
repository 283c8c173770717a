"""What browsers report: views, basket changes, impressions and clicks, and no more."""

from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import quote

from flask import Blueprint, Response, request
from limits import parse as rate

from shopplug import messages
from shopplug.errors import SettingError
from shopplug.records import Browser
from shopplug.store import controls, tickets
from shopplug.web.browsers import check_origin, is_automated
from shopplug.web.limits import client_address, is_shared, read_body
from shopplug.web.openapi import fits, parse
from shopplug.web.site import Site, current_site

blueprint = Blueprint("beacon", __name__)

MAX_BODY = 32_000
#: Events in one worker: from one visitor, from one address, and from an address of
#: the shop's own network, which may be a proxy that carries everyone.
PER_VISITOR = rate("600/minute")
PER_ADDRESS = rate("3000/minute")
PER_SHARED_ADDRESS = rate("300000/minute")
#: New visitors from one address. Any more are recorded as anonymous.
VISITORS_PER_ADDRESS = rate("20/hour")
_ONCE_AN_HOUR, _ONCE_A_DAY = rate("1/hour"), rate("1/day")
_PREFLIGHT = {
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Max-Age": "7200",
}
_SET_PROXIES = "All visitors seem to have one address. Set PROXIES, most likely to 1."
_SENDERS = 2**12

Report = dict[str, Any]


@blueprint.route("/events", methods=["POST", "OPTIONS"])
def events() -> Response:
    site = current_site()
    shop, settings, limiter = site.shop, site.shop.settings, site.limiter
    check_origin(settings)
    if request.method == "OPTIONS":
        return Response(None, 204, _PREFLIGHT)
    if is_automated(request.environ):
        return Response(None, 204)

    address = client_address(settings.proxies)
    shared = is_shared(address)
    limit = PER_SHARED_ADDRESS if shared else PER_ADDRESS
    limiter.check(limit, address)
    proxied = shared and not settings.proxies and "X-Forwarded-For" in request.headers
    if proxied and limiter.hit(_ONCE_A_DAY, "proxy"):
        site.hooks.failed("Telling visitors apart", SettingError(_SET_PROXIES))
    batch = parse("Envelope", body := read_body(MAX_BODY))
    if more := len(batch["events"]) - 1:
        limiter.check(limit, address, cost=more)
    sent = len(batch["events"])
    batch["events"] = [event for event in batch["events"] if fits("Event", event)]
    if not batch["events"]:
        parse("Batch", body)  # Raises, saying what is wrong.

    visitor, ticket = batch.get("visitor"), batch.get("ticket")
    if request.environ.get("HTTP_SEC_GPC") == "1":
        visitor = ticket = None
    elif site.visitor:
        visitor = site.hosts_visitor()
    with shop.store.read() as db:
        salt = controls.salt(db)
        # Each panel has a ticket of its own, so it is its visitor who counts.
        holder = ticket and not visitor and tickets.visitor_of(db, ticket, shop.clock())
    if who := visitor or holder or ticket:
        limiter.check(PER_VISITOR, who, cost=len(batch["events"]))
        if not (shared or _admits(site, address, who)):
            visitor = ticket = None

    batch_of = _Batch(site, salt, None if shared else _few_bits(salt, address))
    # WooCommerce's server reports its baskets under the widget's own id.
    by = Browser(ticket, not site.visitor and settings.platform != "woocommerce")
    reports, now = filter(None, map(batch_of.usable, batch["events"])), shop.clock()
    shop.record(messages.of_report(one, now, visitor, by) for one in reports)
    return _taken(batch["events"], sent)


def _taken(events: list[Report], sent: int) -> Response:
    """Says what was dropped, and which product the page turned out to be about."""
    response = Response(None, 204)
    if dropped := sent - len(events):
        said = f"{dropped} of {sent} events were malformed. See openapi.json.\n"
        response = Response(said, mimetype="text/plain")
    views = [event for event in events if event["type"] == "view"]
    if views and (product := views[-1].get("product")):
        response.headers["Shopplug-Product"] = quote(product)
        response.headers["Access-Control-Expose-Headers"] = "Shopplug-Product"
    return response


def _admits(site: Site, address: str, visitor: str) -> bool:
    """Whether a visitor is one of the few that an address may bring."""
    is_new = site.limiter.test(_ONCE_AN_HOUR, address, visitor)
    if is_new and not site.limiter.hit(VISITORS_PER_ADDRESS, address):
        return False
    site.limiter.hit(_ONCE_AN_HOUR, address, visitor)
    return True


class _Batch(NamedTuple):
    site: Site
    salt: bytes
    #: The address, cut to a few bits that a million IPv4 addresses share, so that
    #: no number of events gives it away. None where a proxy hides it.
    address: int | None

    def usable(self, report: Report) -> Report | None:
        """A report with its products named by id, and nothing left of any URL."""
        if report["type"] == "basket":
            # Only Shopify's cart token is too long to guess.
            if self.site.shop.settings.platform != "shopify":
                report.pop("basket_id", None)
            for line in report["lines"]:
                line["sender"] = self._sender(line["product"])
        elif report["type"] in ("view", "add", "remove"):
            find = self.site.locator.find
            hints, referrer = report.pop("hints", ()), report.pop("referrer", None)
            if not (product := report.get("product") or find(hints)):
                return None
            previous = report.get("previous") or (referrer and find([referrer]))
            previous = previous if previous and previous != product else None
            report.update(
                product=product, previous=previous, sender=self._sender(product)
            )
        return report

    def _sender(self, product: str) -> int | None:
        """Tells apart those who report a product. It differs from page to page."""
        if self.address is None:
            return None
        return _few_bits(self.salt, f"{self.address}\n{product}")


def _few_bits(salt: bytes, text: str) -> int:
    digest = blake2b(text.encode(), key=salt, digest_size=2).digest()
    return int.from_bytes(digest) % _SENDERS
