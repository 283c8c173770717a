"""Which product a page is about, from the ids and URLs that a browser found."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

from shopplug.store import catalogue
from shopplug.values import MAX_ID_LENGTH
from shopplug.widget import display
from shopplug.widget.builder import Builder

# Parameters that feeds and links add without changing the page.
_INCIDENTAL = re.compile(r"utm_|attribute_|(variant|gclid|fbclid|ref)$")


class Locator:
    def __init__(self, builder: Builder) -> None:
        self._store, self._version = builder.shop.store, builder.version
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
        if not 0 < len(some_id) <= MAX_ID_LENGTH:
            return None
        index = self._version().index
        with self._store.read():
            number = index.number(some_id)
        return None if number is None else index.ids[number]

    def _at(self, url: str) -> str | None:
        pages, page = self._current_pages(), _page(url)
        path = page.partition("?")[0]
        if found := pages.get(page) or pages.get(path):
            return found
        # Shopify and WooCommerce exports hold no URLs, and their paths end in a handle.
        handle = re.search(r"/products?/([^/]+)$", path)
        return self._known(handle[1]) if handle else None

    def _current_pages(self) -> dict[str, str]:
        version = self._version()
        settings, revision = version.settings, version.index.revision
        if self._pattern != (pattern := (settings.product_url, settings.shop_url)):
            self._pattern, self._revision, self._pages = pattern, -1, {}
        if self._revision != revision:
            with self._store.read() as db:
                for product_id, url in catalogue.urls(db, self._revision):
                    if page := _page(display.page_url(product_id, url, settings)):
                        self._pages[page] = product_id
            self._revision = revision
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
