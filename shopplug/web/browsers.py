"""Which browsers are served: the shop's own origins, and no crawlers."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from werkzeug.exceptions import Forbidden

from shopplug.settings import Settings

Environ = Mapping[str, Any]

# Cubot makes phones.
_CRAWLER = re.compile(
    r"(?<!cu)bot\b|crawl|spider|slurp|scrapy|archiver|facebookexternalhit|lighthouse"
    r"|preview|mediapartners|inspectiontool|googleother|pingdom|gtmetrix|chatgpt-user",
    re.IGNORECASE,
)


def is_automated(environ: Environ) -> bool:
    """A crawler, or a page that a browser fetches before anyone has asked for it."""
    get = environ.get
    purpose = get("HTTP_SEC_PURPOSE") or get("HTTP_PURPOSE") or get("HTTP_X_MOZ")
    if purpose and "prefetch" in purpose:
        return True
    return _is_crawler(get("HTTP_USER_AGENT", "")[:400])


@lru_cache(maxsize=1024)
def _is_crawler(agent: str) -> bool:
    return _CRAWLER.search(agent) is not None


def cors_headers(environ: Environ, settings: Settings) -> list[tuple[str, str]]:
    """Headers that let the calling page read the answer, or 403 for a stranger's."""
    origin = environ.get("HTTP_ORIGIN")
    if origin is None:
        return [("Vary", "Origin")]
    if (
        origin in _origins(settings.shop_url, settings.public_url, *settings.origins)
        or origin.partition("://")[2] == environ.get("HTTP_HOST")
        or environ.get("HTTP_SEC_FETCH_SITE") == "same-origin"
    ):
        return [("Vary", "Origin"), ("Access-Control-Allow-Origin", origin)]
    raise Forbidden("This origin is not allowed. Set SHOP_URL, or add it to ORIGINS.")


@lru_cache(maxsize=16)
def _origins(*urls: str) -> frozenset[str]:
    found = set()
    for parts in (urlsplit(url.lower()) for url in urls if url):
        host = parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")
        found.add(f"{parts.scheme}://{host.encode('idna').decode()}")
    return frozenset(found)
