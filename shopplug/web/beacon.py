"""What browsers report: views, basket changes, impressions and clicks, and no more."""

from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import quote

from flask import Response

from shopplug import messages
from shopplug.errors import SettingError
from shopplug.records import Browser
from shopplug.settings import DAY, HOUR
from shopplug.store import tickets
from shopplug.store.events import UNHEARD
from shopplug.web.browsers import Headers, check_origin, is_automated
from shopplug.web.limits import Limit, client_address, is_shared, read_body
from shopplug.web.openapi import fits, parse
from shopplug.web.site import Site, current_request, current_site

MAX_BODY = 32_000
PER_VISITOR = Limit("events from one visitor", 600, 60)
PER_ADDRESS = Limit("events from one address", 3_000, 60)
#: An address of the shop's own network may be a proxy that carries everyone.
PER_SHARED_ADDRESS = Limit("events", 300_000, 60)
#: What one address can add to the shop's file: some 1,500 pages.
BYTES = Limit("events from one address today", 1_000_000, DAY)
# Past these, an address's visitors are anonymous, and the rest is dropped.
VISITORS = Limit("new visitors", 20, HOUR)
CLICKS = Limit("clicks", 200, DAY)
#: A few are kept for `doctor`, and for a product whose catalogue is on its way.
UNKNOWN = Limit("events of unknown products", 20, DAY)
#: Past these, what an address reports is counted, but training does not learn from it.
TAUGHT = Limit("products at once", 4, 5), Limit("products", 100, DAY)
_ONCE_A_DAY = Limit("once", 1, DAY)
_PREFLIGHT = [
    ("Access-Control-Allow-Headers", "Content-Type"),
    ("Access-Control-Max-Age", "7200"),
]
_ONE_ADDRESS = (
    "All visitors seem to have one address. "
    "Have the proxy set X-Forwarded-For, and leave PROXIES unset."
)
_SENDERS = 2**12

Report = dict[str, Any]


def events() -> Response:
    site, request = current_site(), current_request()
    shop, limiter = site.shop, site.limiter
    settings = site.hooks.builder.version().settings
    headers = check_origin(request.environ, settings)
    if request.method == "OPTIONS":
        return Response(None, 204, [*headers, *_PREFLIGHT])
    if is_automated(request.environ):
        return Response(None, 204, headers)

    address = client_address(settings.proxies)
    shared = is_shared(address)
    limit = PER_SHARED_ADDRESS if shared else PER_ADDRESS
    limiter.check(limit, address)
    is_public = request.environ.get("HTTP_ORIGIN", "").startswith("https:")
    hidden = shared and is_public and "HTTP_X_FORWARDED_FOR" not in request.environ
    if hidden and limiter.allows(_ONCE_A_DAY, "proxy"):
        site.hooks.failed("Telling visitors apart", SettingError(_ONE_ADDRESS))
    body = read_body(MAX_BODY)
    if not shared:
        limiter.check(BYTES, address, len(body))
    batch = parse("Envelope", body)
    if (sent := len(batch["events"])) > 1:
        limiter.check(limit, address, sent - 1)
    batch["events"] = [event for event in batch["events"] if fits("Event", event)]
    if not batch["events"]:
        parse("Batch", body)  # Raises, saying what is wrong.

    visitor, ticket = batch.get("visitor"), batch.get("ticket")
    if request.environ.get("HTTP_SEC_GPC") == "1":
        visitor = ticket = None
    elif site.visitor:
        visitor = site.hosts_visitor()
    holder = None
    if ticket and not visitor:
        # Each panel has a ticket of its own, so it is its visitor who counts.
        with shop.store.read() as db:
            holder = tickets.visitor_of(db, ticket, shop.clock())
    if who := visitor or holder or ticket:
        limiter.check(PER_VISITOR, who, len(batch["events"]))
        if not (shared or limiter.admits([VISITORS], address, who)):
            visitor = ticket = None

    batch_of = _Batch(site, None if shared else address)
    # WooCommerce's server reports its baskets under the widget's own id.
    by = Browser(ticket, not site.visitor and settings.platform != "woocommerce")
    reports = [one for one in batch["events"] if batch_of.keeps(one)]
    now = shop.clock()
    shop.record(messages.of_report(one, now, visitor, by) for one in reports)
    return _taken(batch["events"], sent, headers)


def _taken(events: list[Report], sent: int, headers: Headers) -> Response:
    """Says what was dropped, and which product the page turned out to be about."""
    views = [event for event in events if event["type"] == "view"]
    if views and (product := views[-1].get("product")):
        headers.append(("Shopplug-Product", quote(product)))
        headers.append(("Access-Control-Expose-Headers", "Shopplug-Product"))
    if dropped := sent - len(events):
        said = f"{dropped} of {sent} events were malformed. See openapi.json.\n"
        return Response(said, None, headers, "text/plain")
    return Response(None, 204, headers)


class _Batch(NamedTuple):
    site: Site
    #: None where a proxy hides it.
    address: str | None

    def keeps(self, report: Report) -> bool:
        """Names a report's products by id, and leaves nothing of any URL."""
        knows = self.site.shop.ranker.knows
        if report["type"] == "impression":
            report["cards"] = [c for c in report["cards"] if knows(c["product"])]
            return bool(report["cards"])
        if report["type"] == "click":
            return knows(report["product"]) and self._allows(CLICKS)
        if report["type"] == "basket":
            # Only Shopify's cart token is too long to guess.
            if self.site.shop.settings.platform != "shopify":
                report.pop("basket_id", None)
            report["lines"] = [one for one in report["lines"] if self._admits(one)]
            return True
        find = self.site.locator.find
        hints, referrer = report.pop("hints", ()), report.pop("referrer", None)
        product = report["product"] = report.get("product") or find(hints)
        previous = report.get("previous") or (referrer and find([referrer]))
        # Else one address could tie a product to every page.
        stepped = (
            previous
            and previous != product
            and knows(previous)
            and self._allows(_ONCE_A_DAY, "to", product)
            and self._allows(_ONCE_A_DAY, "from", previous)
        )
        report["previous"] = previous if stepped else None
        return bool(product) and self._admits(report)

    def _allows(self, limit: Limit, *more: object) -> bool:
        key = self.address, *more
        return self.address is None or self.site.limiter.allows(limit, key)

    def _admits(self, line: Report) -> bool:
        """Gives it a sender, which tells apart those who report that product."""
        product, line["sender"] = line["product"], None
        if self.address is None:
            return True
        # First cut to bits that a million IPv4 addresses share, so that no number of
        # events gives the address away.
        bits = _few_bits(self.site.salt, self.address)
        heard = self.site.limiter.admits(TAUGHT, self.address, product)
        line["sender"] = (
            _few_bits(self.site.salt, f"{bits}\n{product}") if heard else UNHEARD
        )
        return self.site.shop.ranker.knows(product) or self._allows(UNKNOWN)


def _few_bits(salt: bytes, text: str) -> int:
    digest = blake2b(text.encode(), key=salt, digest_size=2).digest()
    return int.from_bytes(digest) % _SENDERS
