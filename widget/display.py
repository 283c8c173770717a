"""Prices and addresses as a shopper is shown them."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from urllib.parse import quote, urljoin, urlsplit

from babel import Locale, UnknownLocaleError
from babel.numbers import format_currency, format_decimal

from shopplug.product import Product
from shopplug.settings import Settings
from shopplug.values import Amount

_BLANK = re.compile(r"\{(\w+)\}")


@lru_cache(maxsize=4096)
def money(amount: Amount | None, currency: str, locale: str) -> str:
    """`9,50 €` for de. No currency gives a bare number, and no amount nothing."""
    if amount is None:
        return ""
    number, place = Decimal(str(amount)), known_locale(locale, "en")
    if not currency:
        return format_decimal(number, "#,##0.00", locale=place)
    return format_currency(number, currency.upper(), locale=place)


@lru_cache(maxsize=256)
def rating(value: float, locale: str) -> str:
    return format_decimal(value, "0.0", locale=locale)


@lru_cache(maxsize=256)
def known_locale(wanted: str | None, default: str) -> str:
    """`wanted` as Babel spells it. A bare `en` leaves a default of `en_GB` standing."""
    try:
        found = str(Locale.parse((wanted or default).replace("-", "_")))
    except (ValueError, UnknownLocaleError):
        return default
    return default if default.startswith(f"{found}_") else found


def product_url(product: Product, settings: Settings, locale: str = "") -> str:
    """The product's own address, else PRODUCT_URL filled in, else nothing."""
    return page_url(product.id, product.url, settings, locale)


def page_url(
    product_id: str, own: str | None, settings: Settings, locale: str = ""
) -> str:
    # A bare query, such as WordPress's ?p=7, is only a stand-in for a real address.
    if own and not (own[0] == "?" and settings.product_url):
        return _address(own, settings.shop_url)
    if not settings.product_url:
        return ""
    return address(settings.product_url, {"id": product_id}, settings, locale)


def image_url(product: Product, settings: Settings) -> str:
    url = _address(product.image, settings.shop_url)
    # Shopify's originals run to megabytes, and its CDN makes any size on request.
    if url.startswith("https://cdn.shopify.com/") and "width=" not in url:
        return f"{url}{'&' if '?' in url else '?'}width=480"
    return url


def email_url(url: str, settings: Settings) -> str:
    """An inbox needs whole URLs. Without SHOP_URL, the shop is at PUBLIC_URL."""
    url = _address(url, settings.public_url)
    return url if url.startswith(("https://", "http://")) else ""


def address(
    pattern: str, values: Mapping[str, str], settings: Settings, locale: str
) -> str:
    """A pattern such as PRODUCT_URL as an address. It may hold `{language}` too."""
    quoted = {name: quote(value, safe="") for name, value in values.items()}
    quoted["language"] = (locale or settings.locale).partition("_")[0]
    return _address(fill(pattern, quoted), settings.shop_url)


def fill(pattern: str, values: Mapping[str, str]) -> str:
    return _BLANK.sub(lambda found: values.get(found[1], found[0]), pattern)


@lru_cache(maxsize=8192)
def _address(url: str, shop_url: str) -> str:
    """Resolved against SHOP_URL. A scheme such as javascript: gives nothing."""
    if not (url := url.strip()):
        return ""
    try:
        scheme = urlsplit(url).scheme
        if not scheme and (shop_url or url[0] == "?"):
            return urljoin(f"{shop_url}/", url)
    except ValueError:
        return ""
    return url if scheme in ("", "http", "https") else ""
