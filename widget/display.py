"""Prices and addresses as a shopper is shown them."""

from decimal import Decimal
from functools import lru_cache
from urllib.parse import quote, urljoin, urlsplit

from babel import Locale, UnknownLocaleError
from babel.numbers import format_currency, format_decimal

from shopplug.product import Product
from shopplug.settings import Settings
from shopplug.values import Amount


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
def known_locale(wanted: str | None, default: str) -> str:
    """`wanted` as Babel spells it. A bare `en` leaves a default of `en_GB` standing."""
    try:
        found = str(Locale.parse((wanted or default).replace("-", "_")))
    except (ValueError, UnknownLocaleError):
        return default
    return default if default.startswith(f"{found}_") else found


def product_url(product: Product, settings: Settings) -> str:
    """The product's own address, else PRODUCT_URL filled in, else nothing."""
    return page_url(product.id, product.url, settings)


def page_url(product_id: str, own: str | None, settings: Settings) -> str:
    return _address(own or _fill(settings.product_url, product_id), settings.shop_url)


def image_url(product: Product, settings: Settings) -> str:
    return _address(product.image, settings.shop_url)


def cart_id(product: Product) -> str:
    """What to add to a basket; nothing where a variant must be chosen first."""
    if len(product.variants) > 1:
        return ""
    only = product.variants[0] if product.variants else product
    return only.cart_id or product.cart_id or only.id


def add_url(product: Product, settings: Settings) -> str:
    """Where a card's button posts to, if the card has one."""
    wanted = cart_id(product)
    return wanted and _address(_fill(settings.add_url, wanted), settings.shop_url)


def _fill(pattern: str, some_id: str) -> str:
    return pattern and pattern.replace("{id}", quote(some_id, safe=""))


@lru_cache(maxsize=8192)
def _address(url: str, shop_url: str) -> str:
    """Resolved against SHOP_URL. A scheme such as javascript: gives nothing."""
    if not (url := url.strip()):
        return ""
    try:
        scheme = urlsplit(url).scheme
        if not scheme and shop_url:
            return urljoin(f"{shop_url}/", url)
    except ValueError:
        return ""
    return url if scheme in ("", "http", "https") else ""
