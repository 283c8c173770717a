"""Which product a page is about, from the ids and URLs that a browser found."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

from shopplug.shop import Shop
from shopplug.store import catalogue
from shopplug.values import MAX_ID_LENGTH
from shopplug.widget import display

# Parameters that feeds and links add without changing the page.
_INCIDENTAL = re.compile(r"utm_|attribute_|(variant|gclid|fbclid|ref)$")


class Locator:
    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._pattern: tuple[str, str] | None = None
        self._revision = -1
        self._pages: dict[str, str] = {}

    def find(self, hints: Iterable[str]) -> str | None:
        """The product that the first known hint means."""
        for hint in hints:
            if hint.startswith(("https://", "http://")):
                found = self._at(hint)
            else:
                found = self._known(hint)
            if found:
                return found
        return None

    def _known(self, some_id: str) -> str | None:
        product = 0 < len(some_id) <= MAX_ID_LENGTH and self._shop.product(some_id)
        return product.id if product else None

    def _at(self, url: str) -> str | None:
        pages, page = self._current_pages(), _page(url)
        path = page.partition("?")[0]
        if found := pages.get(page) or pages.get(path):
            return found
        # Shopify and WooCommerce exports hold no URLs, and their paths end in a handle.
        handle = re.search(r"/products?/([^/]+)$", path)
        return self._known(handle[1]) if handle else None

    def _current_pages(self) -> dict[str, str]:
        settings = self._shop.settings
        if self._pattern != (pattern := (settings.product_url, settings.shop_url)):
            self._pattern, self._revision, self._pages = pattern, -1, {}
        newest = self._revision
        with self._shop.store.read() as db:
            for revision, product_id, url in catalogue.urls(db, newest):
                newest = max(newest, revision)
                if page := _page(display.page_url(product_id, url, settings)):
                    self._pages[page] = product_id
        self._revision = newest
        return self._pages


def _page(url: str) -> str:
    """A URL without whatever may differ between two links to one page."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    pairs = parse_qsl(parts.query) if parts.query else []
    query = "&".join(sorted(f"{k}={v}" for k, v in pairs if not _INCIDENTAL.match(k)))
    path = unquote(parts.path).rstrip("/")
    return f"{path}?{query}" if query else path
