"""Cards as HTML: the panel's template, and the element that goes around it."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import orjson
from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    PackageLoader,
    PrefixLoader,
)
from markupsafe import escape

from shopplug.phrases import phrases, reason
from shopplug.product import Product
from shopplug.recommendation import Recommendation
from shopplug.settings import Settings
from shopplug.widget import display
from shopplug.widget.ask import Ask, Look


class Card(NamedTuple):
    """A recommendation as the template sees it. Whatever is missing is ""."""

    product: Product
    source: str
    name: str
    reason: str
    price: str
    url: str
    image: str
    add_url: str
    cart_id: str


def cards_of(
    found: Sequence[Recommendation], settings: Settings, locale: str | None
) -> list[Card]:
    locale = display.known_locale(locale, settings.locale)
    words = phrases(locale, settings.phrases)
    return [
        Card(
            product,
            source,
            product.name or product.id,
            reason(words, source, because or words["panel.this_product"]),
            display.money(product.price, product.currency or settings.currency, locale),
            display.product_url(product, settings),
            display.image_url(product, settings),
            display.add_url(product, settings),
            display.cart_id(product),
        )
        for product, _, source, _, because in found
    ]


def section(
    found: Sequence[Recommendation],
    ask: Ask,
    look: Look,
    settings: Settings,
    templates: BaseLoader | None,
    form_fields: Mapping[str, str],
) -> str:
    """The panel's template, rendered. No cards give no HTML."""
    if not found:
        return ""
    words = phrases(
        display.known_locale(look.locale, settings.locale), settings.phrases
    )
    shipped = words[f"title.{ask.place if ask.kind == 'auto' else ask.kind}"]
    template = _environment(settings.templates, templates).get_template(
        "shopplug/panel.html"
    )
    return template.render(
        cards=cards_of(found, settings, look.locale),
        title=shipped if look.title is None else look.title,
        label=look.title or shipped,
        layout=look.layout,
        placement=ask.place,
        words=words,
        form_fields=form_fields,
    )


@lru_cache(maxsize=8)
def _environment(folder: str, host: BaseLoader | None) -> Environment:
    # Not the host's environment, whose globals would put personal data in the cache.
    shipped = PackageLoader("shopplug.widget")
    loaders = [
        PrefixLoader({"shopplug": FileSystemLoader(folder)}) if folder else None,
        host,
        PrefixLoader({"shopplug": shipped, "default": shipped}),
    ]
    return Environment(
        loader=ChoiceLoader([loader for loader in loaders if loader]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def element(ask: Ask, look: Look, inside: str = "", **more: str | None) -> str:
    """`<shopplug-panel>`, with the attributes from which the script can load it."""
    basket = ask.basket and [line.variant or line.product_id for line in ask.basket]
    attributes = {
        "product": ask.product,
        "basket": None if basket is None else orjson.dumps(basket).decode(),
        "exclude": orjson.dumps(ask.exclude).decode() if ask.exclude else None,
        "total": ask.total,
        "kind": ask.kind,
        "count": ask.n,
        "placement": ask.place,
        **look._asdict(),
        **more,
    }
    text = "".join(
        f' {k}="{escape(v)}"' for k, v in attributes.items() if v is not None
    )
    return f"<shopplug-panel{text}>{inside}</shopplug-panel>"


def style(base: str | None, nonce: str | None = None) -> str:
    """A link to the stylesheet, or the stylesheet itself where no URL is known."""
    if base is None:
        return f"<style{_nonce(nonce)}>{stylesheet()}</style>"
    return f'<link rel="stylesheet" href="{escape(base)}/panel.css"{_nonce(nonce)}>'


def script(base: str | None, nonce: str | None) -> str:
    if base is None:
        return ""
    return f'<script src="{escape(base)}/widget.js" defer{_nonce(nonce)}></script>'


def _nonce(nonce: str | None) -> str:
    return f' nonce="{escape(nonce)}"' if nonce else ""


@cache
def stylesheet() -> str:
    """panel.css without its comments and spare white space."""
    text = files("shopplug.widget").joinpath("panel.css").read_text("utf-8")
    return re.sub(r"\s*([{};])\s*", r"\1", re.sub(r"(?s)/\*.*?\*/", "", text)).strip()
