"""Cards as HTML: the panel's template, and the element that goes around it."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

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

from shopplug.errors import InputError, ShopPlugError
from shopplug.experiment import LAYOUTS
from shopplug.product import Product
from shopplug.ranking import Query
from shopplug.recommendation import PLACEMENTS, Recommendation
from shopplug.settings import Settings
from shopplug.shop import Shop
from shopplug.widget import display
from shopplug.widget.cards import Card, CardMaker
from shopplug.widget.query import product_of

#: The last two have templates of their own, and no experiment replaces them.
ALL_LAYOUTS = (*LAYOUTS, "bundle", "email")
MAX_ADD_ONS = 3


class Presentation(NamedTuple):
    """How a panel is drawn, whichever cards it has."""

    #: None gives the shipped title, and "" none at all.
    title: str | None = None
    layout: str = "grid"
    locale: str | None = None
    #: The page's. None shows each product in its own.
    currency: str | None = None

    def checked(self) -> "Presentation":
        if self.layout not in ALL_LAYOUTS:
            raise InputError(f"A layout is one of: {', '.join(ALL_LAYOUTS)}.")
        if self.currency and not re.fullmatch("[A-Za-z]{3}", str(self.currency)):
            raise InputError("A currency is a three-letter code such as EUR.")
        # Lazy translations become text here, so that they can key a cache.
        texts: list[Any] = [None if one is None else str(one) for one in self]
        return Presentation(*texts)

    def fit(self, query: Query, shop_currency: str = "") -> Query:
        """The query whose cards suit this layout and currency."""
        if shop_currency and (self.currency or shop_currency).upper() != shop_currency:
            # FREE_SHIPPING is in the shop's currency, so no card may promise it.
            query = query._replace(total=0)
        if self.layout == "email" and query.placement in (*PLACEMENTS, "category"):
            return query._replace(placement="email")
        if self.layout == "bundle":
            kind = "bought_together" if query.kind == "auto" else query.kind
            return query._replace(n=min(query.n, MAX_ADD_ONS), kind=kind)
        return query


def section(
    found: Sequence[Recommendation],
    query: Query,
    shown: Presentation,
    shop: Shop,
    settings: Settings,
    templates: BaseLoader | None,
    form_fields: Mapping[str, str],
) -> str:
    """The layout's template, rendered."""
    maker = CardMaker(settings, shown.locale, shown.currency)
    cards, total = maker.cards(found, seeds_of(shop, query, found)), ""
    if shown.layout == "bundle":
        cards = _bundle(shop, query, maker, cards)
        total = _total(cards, maker.locale)
    elif shown.layout == "email":
        whole = partial(display.email_url, settings=settings)
        cards = [c._replace(url=whole(c.url), image=whole(c.image)) for c in cards]
    topic = query.placement if query.kind == "auto" else query.kind
    # A placement of the shop's own has the usual title, unless PHRASES gives it one.
    usual = "basket" if query.basket else "product" if query.seeds else "home"
    shipped = maker.words.get(f"title.{topic}") or maker.words[f"title.{usual}"]
    name = "panel" if shown.layout in LAYOUTS else shown.layout
    values = {
        "cards": cards,
        "title": shipped if shown.title is None else shown.title,
        "label": shown.title or shipped,
        "layout": shown.layout,
        "placement": query.placement,
        "words": maker.words,
        "locale": maker.locale,
        "total": total,
        "sells": bool(settings.add_url),
        "stays": settings.add_stays,
        "form_fields": form_fields,
    }
    environment = _environment(settings.templates, templates)
    try:
        template = environment.get_template(f"shopplug/{name}.html")
        return template.render(values) if cards else ""
    except Exception as error:
        raise ShopPlugError(f"The panel's template is broken: {error!r}") from error


def seeds_of(
    shop: Shop, query: Query, found: Sequence[Recommendation]
) -> list[Product]:
    """The products that reasons may name. Only a translated shop looks them up."""
    if not any(one.product.translations for one in found):
        return []
    ids = [getattr(one, "product_id", one) for one in query.seeds + query.viewed]
    return list(filter(None, map(shop.product, ids)))


def _bundle(
    shop: Shop, query: Query, maker: CardMaker, cards: list[Card]
) -> list[Card]:
    """The page's product and its add-ons, or nothing if it cannot be bought."""
    if query.basket or not shop.settings.add_url:
        raise InputError(
            "A bundle needs a product, not a basket, and the ADD_URL setting."
        )
    product = shop.product(query.seeds[0]) if query.seeds else None
    if not (product and product.available):
        return []
    own = maker.card(product)._replace(url="", reason=maker.words["buy.own"])
    # On a variant's own page, that variant comes first.
    named = product.variant(query.seeds[0])
    first = sorted(own.choices, key=lambda one: not (named and one.variant == named.id))
    own = own._replace(choices=tuple(first))
    add_ons = [card for card in cards if card.choices]
    return [own, *add_ons] if own.choices and add_ons else []


def _total(cards: list[Card], locale: str) -> str:
    """Of each card's first choice. Nothing unless every choice can be added up."""
    priced = all(one.amount is not None for card in cards for one in card.choices)
    if not priced or len({card.currency for card in cards}) != 1:
        return ""
    amount = sum(card.choices[0].amount or 0 for card in cards)
    return display.money(amount, cards[0].currency, locale)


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
        auto_reload=False,
        # The bounded cache has a lock, which a fork could leave held.
        cache_size=-1,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def element(
    query: Query, shown: Presentation, inside: str = "", **more: str | None
) -> str:
    """`<shopplug-panel>`, with the attributes from which the script can load it."""
    lines = query.seeds if query.basket else ()
    basket = [
        {"product": one.product_id, "variant": one.variant, "quantity": one.quantity}
        for one in lines
    ]
    total = query.total
    if total is None and lines and all(one.price is not None for one in lines):
        total = sum(one.price * one.quantity for one in lines)
    attributes = {
        "product": product_of(query),
        "basket": orjson.dumps(basket).decode() if query.basket else None,
        "exclude": orjson.dumps(query.exclude).decode() if query.exclude else None,
        "total": total,
        "kind": query.kind,
        "category": query.category,
        "brand": query.brand,
        "count": query.n,
        "placement": query.placement,
        **shown._asdict(),
        **more,
    }
    text = "".join(
        f' {k}="{escape(v)}"' for k, v in attributes.items() if v is not None
    )
    return f"<shopplug-panel{text}>{inside}</shopplug-panel>"
