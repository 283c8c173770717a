"""What browsers report: views, basket changes, impressions and clicks, and no more."""

from hashlib import blake2b
from typing import Any, NamedTuple

from werkzeug import Request, Response

from shopplug.errors import SettingError
from shopplug.settings import DAY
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
_SENDERS = 2**12

Report = dict[str, Any]


class _Gate:
    def __init__(self, site: Site) -> None:
        self.visitors = RateLimit(PER_VISITOR)
        self.addresses = RateLimit(PER_ADDRESS)
        self.shared_addresses = RateLimit(PER_SHARED_ADDRESS)
        self.crowd = Crowd(VISITORS_PER_ADDRESS)
        with site.shop.store.read() as db:
            self.salt = controls.salt(db)
        self._hooks, self._warnings = site.hooks, RateLimit(1, DAY)

    def warn_of_proxy(self) -> None:
        if self._warnings.allows("proxy"):
            advice = (
                "All visitors seem to have one address. Set PROXIES, most likely to 1."
            )
            self._hooks.failed("Telling visitors apart", SettingError(advice))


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
    if shared and not settings.proxies and "HTTP_X_FORWARDED_FOR" in request.environ:
        gate.warn_of_proxy()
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

    batch_of = _Batch(
        site, gate.salt, None if shared else _few_bits(gate.salt, address)
    )
    if reports := list(filter(None, map(batch_of.usable, batch["events"]))):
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


ROUTES = [Route("/events", ("POST", "OPTIONS"), receive)]
