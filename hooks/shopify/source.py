"""Shopify's public products.json. It needs no key, and has no orders."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import count

from shopplug.hooks.fetching import Fetcher, SyncError
from shopplug.hooks.source import Source
from shopplug.importers import shopify_json
from shopplug.product import Product

PAGE = 250
#: Shopify answers 400 to a page beyond this many products.
MAX_PRODUCTS = 25_000


class Shopify(Source):
    numbered = True

    def __init__(self, url: str, fetcher: Fetcher, currency: str = "") -> None:
        super().__init__()
        self._currency = currency
        self.root = url.partition("?")[0].removesuffix("/products.json").rstrip("/")
        self.fetcher = fetcher

    def products(self) -> Iterator[list[Product]]:
        before = None
        for page in count(1):
            if page * PAGE > MAX_PRODUCTS:
                self.faults.append(
                    f"products.json ends after {MAX_PRODUCTS:,} products. "
                    "Point SYNC_URL at a product feed instead."
                )
                return
            listed = self._page(page)
            # A short page is not the last: Shopify may filter after paging.
            if not listed:
                return
            products = self.each(
                partial(shopify_json.product, currency=self.currency), listed
            )
            if (ids := [product.id for product in products]) == before:
                raise SyncError(f"{self.root} gives the same products on every page.")
            before = ids
            yield products

    def _page(self, page: int) -> list[object]:
        try:
            # Under Markets, prices would follow the country that this server is in.
            asked = {"limit": PAGE, "page": page, "currency": self.currency or None}
            reply = self.fetcher.fetch(f"{self.root}/products.json", **asked)
        except SyncError as error:
            if error.status not in (401, 403, 404, 429, 430):
                raise
            raise SyncError(
                f"{error} A store that is behind a password or turns robots away needs "
                "SHOPPLUG_SHOPIFY_CLIENT_ID and _SECRET, a feed, or `shopplug import`."
            ) from None
        match reply.json():
            case {"products": list(listed)}:
                return listed
        raise SyncError(f"{reply.url} has no list of products. Check SYNC_URL.")

    @cached_property
    def currency(self) -> str:
        """The store's own, as in webhooks. cart.js would give that of a market."""
        if self._currency:
            return self._currency
        try:
            match self.fetcher.fetch(f"{self.root}/meta.json").json():
                case {"currency": str(code)}:
                    return code
        except SyncError as error:
            if error.status not in (200, 404):
                raise
        return ""

    def settings(self) -> dict[str, str]:
        return {"currency": self.currency}
