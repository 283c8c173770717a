"""Shopify's public products.json. It needs no key, and has no orders."""

from collections.abc import Iterator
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

    def __init__(self, url: str, fetcher: Fetcher) -> None:
        super().__init__()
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
            products = self.each(shopify_json.product, listed)
            if (ids := [product.id for product in products]) == before:
                raise SyncError(f"{self.root} gives the same products on every page.")
            before = ids
            yield products

    def _page(self, page: int) -> list[object]:
        try:
            reply = self.fetcher.fetch(
                f"{self.root}/products.json", limit=PAGE, page=page
            )
        except SyncError as error:
            if error.status not in (401, 403, 404):
                raise
            raise SyncError(
                f"{error} A store behind a password, or with products.json switched "
                "off, needs a product feed or `shopplug import`."
            ) from None
        match reply.json():
            case {"products": list(listed)}:
                return listed
        raise SyncError(f"{reply.url} has no list of products. Check SYNC_URL.")

    def settings(self) -> dict[str, str]:
        match self.fetcher.fetch(f"{self.root}/cart.js").json():
            case {"currency": str(code)}:
                return {"currency": code}
        return {}
