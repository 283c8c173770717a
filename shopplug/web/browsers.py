"""Which browsers are served: the shop's own origins, and no crawlers."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from werkzeug.exceptions import Forbidden

from shopplug.settings import Settings

Headers = list[tuple[str, str]]

# Cubot makes phones.
_CRAWLER = re.compile(
    r"(?<!cu)bot\b|crawl|spider|slurp|scrapy|archiver|facebookexternalhit|lighthouse"
    r"|preview|mediapartners|inspectiontool|googleother|pingdom|gtmetrix|chatgpt-user",
    re.IGNORECASE,
)


def is_automated(environ: Mapping[str, Any]) -> bool:
    """A crawler, or a page that a browser fetches before anyone has asked for it."""
    get = environ.get
    purpose = get("HTTP_SEC_PURPOSE") or get("HTTP_PURPOSE") or get("HTTP_X_MOZ")
    if purpose and "prefetch" in purpose:
        return True
    return _is_crawler(get("HTTP_USER_AGENT", "")[:400])


@lru_cache(maxsize=1024)
def _is_crawler(agent: str) -> bool:
    return _CRAWLER.search(agent) is not None


def check_origin(environ: Mapping[str, Any], settings: Settings) -> Headers:
    """403 for a stranger's page. Gives the headers that let the shop's own read."""
    origin = environ.get("HTTP_ORIGIN")
    if not (
        origin is None
        or origin in _origins(settings.shop_url, settings.public_url, *settings.origins)
        or origin.partition("://")[2] == environ.get("HTTP_HOST")
        or environ.get("HTTP_SEC_FETCH_SITE") == "same-origin"
    ):
        raise Forbidden(
            "This origin is not allowed. Set SHOP_URL, or add it to ORIGINS."
        )

    allowed = [("Access-Control-Allow-Origin", origin)] if origin else []
    return [("Vary", "Origin"), *allowed]


@lru_cache(maxsize=16)
def _origins(*urls: str) -> frozenset[str]:
    found = set()
    for parts in (urlsplit(url.lower()) for url in urls if url):
        host = parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")
        found.add(f"{parts.scheme}://{host.encode('idna').decode()}")
    return frozenset(found)
