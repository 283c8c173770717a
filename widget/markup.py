"""Cards as HTML: the panel's template, and the element that goes around it."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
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

from shopplug.errors import InputError
from shopplug.experiment import LAYOUTS
from shopplug.ranking import Query
from shopplug.recommendation import Recommendation
from shopplug.settings import Settings
from shopplug.widget.cards import CardMaker
from shopplug.widget.query import product_of


class Presentation(NamedTuple):
    """How a panel is drawn, whichever cards it has."""

    #: None gives the shipped title, and "" none at all.
    title: str | None = None
    layout: str = "grid"
    locale: str | None = None

    def checked(self) -> "Presentation":
        if self.layout not in LAYOUTS:
            raise InputError(f"A layout is one of: {', '.join(LAYOUTS)}.")
        # Lazy translations become text here, so that they can key a cache.
        texts: list[Any] = [None if one is None else str(one) for one in self]
        return Presentation(*texts)


def section(
    found: Sequence[Recommendation],
    query: Query,
    shown: Presentation,
    settings: Settings,
    templates: BaseLoader | None,
    form_fields: Mapping[str, str],
) -> str:
    """The panel's template, rendered."""
    maker = CardMaker(settings, shown.locale)
    topic = query.placement if query.kind == "auto" else query.kind
    # A placement of the shop's own has the usual title, unless PHRASES gives it one.
    usual = "basket" if query.basket else "product" if query.seeds else "home"
    shipped = maker.words.get(f"title.{topic}") or maker.words[f"title.{usual}"]
    environment = _environment(settings.templates, templates)
    return environment.get_template("shopplug/panel.html").render(
        cards=maker.cards(found),
        title=shipped if shown.title is None else shown.title,
        label=shown.title or shipped,
        layout=shown.layout,
        placement=query.placement,
        words=maker.words,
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
    basket = [line.variant or line.product_id for line in lines]
    attributes = {
        "product": product_of(query),
        "basket": orjson.dumps(basket).decode() if query.basket else None,
        "exclude": orjson.dumps(query.exclude).decode() if query.exclude else None,
        "total": query.total,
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
