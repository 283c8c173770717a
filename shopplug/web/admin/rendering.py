"""The dashboard's own Jinja environment, apart from any host application's."""

import re
from datetime import date, datetime
from functools import cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from shopplug.evaluation import tables
from shopplug.evaluation.period import ago
from shopplug.shop import Shop
from shopplug.widget import display


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=PackageLoader("shopplug.web.admin"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(number="{:,.0f}".format, prose=_prose, day=day)
    jinja.globals["tables"] = tables
    return jinja


def render(template: str, shop: Shop, **context: Any) -> str:
    settings, now = shop.settings, shop.clock()
    zone = ZoneInfo(settings.timezone)
    helpers = {
        "shop_name": settings.shop_name,
        "locale": settings.locale,
        "money": lambda amount, code: display.money(
            amount, code or settings.currency, settings.locale
        ),
        "image_url": partial(display.image_url, settings=settings),
        "product_url": partial(display.product_url, settings=settings),
        "ago": lambda at: ago(now - at),
        "date": lambda at: f"{datetime.fromtimestamp(at, zone):%d %b %Y}".lstrip("0"),
    }
    return environment().get_template(f"{template}.html").render(**helpers, **context)


def day(iso: str) -> str:
    return f"{date.fromisoformat(iso):%d %b}".lstrip("0")


def _prose(text: str) -> Markup:
    """A message written for the terminal, with its `commands` set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))
