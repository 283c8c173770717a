"""WooCommerce's REST API, version 3: products, variations and orders."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any

from requests_oauthlib import OAuth1

from shopplug.errors import SettingError
from shopplug.history import Order
from shopplug.hooks.fetching import Fetcher, Reply, SyncError
from shopplug.hooks.source import Source
from shopplug.importers import woocommerce_json
from shopplug.product import Product

PAGE = 100
MAX_PAGES = 10_000


class WooCommerce(Source):
    def __init__(self, url: str, fetcher: Fetcher, key: str, secret: str) -> None:
        if not (key and secret):
            raise SettingError(
                "Set SHOPPLUG_WOOCOMMERCE_KEY and SHOPPLUG_WOOCOMMERCE_SECRET to a "
                "read key from WooCommerce > Settings > Advanced > REST API."
            )
        super().__init__()
        self.root = f"{url.partition('/wp-json')[0].rstrip('/')}/wp-json/wc/v3"
        self.fetcher = fetcher
        #: For servers that drop the Authorization header, and only ever over HTTPS.
        self._in_query: dict[str, str] = {}
        self._fallback: dict[str, str] = {}
        if url.lower().startswith("https:"):
            fetcher.auth = (key, secret)
            self._fallback = {"consumer_key": key, "consumer_secret": secret}
        else:
            fetcher.auth = OAuth1(
                key, secret, signature_method="HMAC-SHA256", signature_type="query"
            )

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
            return self.fetcher.fetch(f"{self.root}/{path}", **params, **self._in_query)
        except SyncError as error:
            if error.status == 401 and self._fallback and not self._in_query:
                self._in_query = self._fallback
                return self._fetch(path, **params)
            if error.status not in _ADVICE:
                raise
            raise SyncError(f"{error} {_ADVICE[error.status]}") from None


_KEYS = "Check that SHOPPLUG_WOOCOMMERCE_KEY and _SECRET are a key that may read."
_ADVICE = {401: _KEYS, 403: _KEYS, 404: 'WordPress\'s permalinks must not be "Plain".'}


def _placed_order(payload: Any) -> Order | None:
    return (
        woocommerce_json.order(payload) if woocommerce_json.is_placed(payload) else None
    )
