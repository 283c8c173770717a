"""WooCommerce's REST API, version 3: products, variations and orders."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any

from requests_oauthlib import OAuth1

from shopplug.history import Order
from shopplug.hooks.fetching import Fetcher, Reply, SyncError
from shopplug.hooks.source import Source
from shopplug.importers import woocommerce_json
from shopplug.product import Product

PAGE = 100
MAX_PAGES = 10_000


class WooCommerce(Source):
    def __init__(self, url: str, fetcher: Fetcher, key: str, secret: str) -> None:
        super().__init__()
        self.site, self.fetcher = url.partition("/wp-json")[0].rstrip("/"), fetcher
        #: Ways to present the key. The first that is not refused is kept.
        self._logins: list[tuple[Any, dict[str, str]]] = []
        if url.lower().startswith("https:"):
            # Some servers drop the Authorization header.
            in_query = {"consumer_key": key, "consumer_secret": secret}
            self._logins += [((key, secret), {}), (None, in_query)]
        # WooCommerce takes only this unless it sees HTTPS, which a proxy may hide.
        oauth = OAuth1(
            key, secret, signature_method="HMAC-SHA256", signature_type="query"
        )
        self._logins.append((oauth, {}))
        #: Whether the site's permalinks are "Plain", once that is known.
        self._is_plain: bool | None = None

    def products(self) -> Iterator[list[Product]]:
        for listed in self._pages("products"):
            yield self.each(self._product, listed)

    def _product(self, payload: Any) -> Product:
        product = woocommerce_json.product(payload)
        if not str(payload.get("type")).startswith("variable"):
            return product
        pages = self._pages(f"products/{product.id}/variations")
        variations = (
            [one for page in pages for one in page] if payload.get("variations") else []
        )
        return woocommerce_json.product(payload, variations)

    def orders(self, since: float | None) -> Iterator[list[Order]]:
        recent = {}
        if since:
            after = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%S")
            recent = {"modified_after": after, "dates_are_gmt": "true"}
        for listed in self._pages("orders", **recent):
            yield [order for order in self.each(_placed_order, listed) if order]

    def settings(self) -> dict[str, str]:
        match self._fetch("data/currencies/current").json():
            case {"code": str(code)}:
                return {"currency": code}
        return {}

    def _pages(self, path: str, **params: str) -> Iterator[list[Any]]:
        before = None
        for page in count(1):
            # By id, so that what is added meanwhile goes to the end.
            reply = self._fetch(
                path, per_page=PAGE, page=page, orderby="id", order="asc", **params
            )
            listed, total = reply.json(), reply.headers.get("X-WP-TotalPages", "")
            if not isinstance(listed, list):
                raise SyncError(
                    f"{reply.url} did not answer with a list. Check SYNC_URL."
                )
            if listed == before or page > MAX_PAGES:
                raise SyncError(f"{reply.url} has no last page. Is a cache in the way?")
            last = page >= int(total) if total.isdecimal() else len(listed) < PAGE
            if not listed and total.isdecimal() and page <= int(total) > 1:
                raise SyncError(
                    f"Page {page} of {reply.url} is empty. Try again later."
                )
            yield listed
            if last:
                return
            before = listed

    def _fetch(self, path: str, **params: Any) -> Reply:
        try:
            reply = self._ask(f"/wc/v3/{path}", params)
            if self._is_plain is None:
                # With plain permalinks the answer may be the home page.
                reply.json()
                self._is_plain = False
            return reply
        except SyncError as error:
            if error.status == 401 and self._logins[1:]:
                del self._logins[0]
            elif error.status in (200, 404) and self._is_plain is None:
                self._is_plain = True
            elif error.status in (401, 403):
                raise SyncError(f"{error} {_KEYS}") from None
            else:
                raise
        return self._fetch(path, **params)

    def _ask(self, route: str, params: dict[str, Any]) -> Reply:
        self.fetcher.auth, in_query = self._logins[0]
        if not self._is_plain:
            return self.fetcher.fetch(
                f"{self.site}/wp-json{route}", **params, **in_query
            )
        # WordPress reads `rest_route`, but WooCommerce wants wp-json to take a key.
        url = f"{self.site}/index.php/wp-json{route}"
        return self.fetcher.fetch(url, rest_route=route, **params, **in_query)


_KEYS = (
    "Connect the plugin or, if SHOPPLUG_WOOCOMMERCE_KEY and _SECRET are set, check "
    "that they are a key that may read."
)


def _placed_order(payload: Any) -> Order | None:
    return (
        woocommerce_json.order(payload) if woocommerce_json.is_placed(payload) else None
    )
