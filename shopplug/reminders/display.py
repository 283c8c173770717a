"""A reminder as a reader sees it: templates, and the values that fill them."""

from collections.abc import Mapping
from decimal import Decimal
from email.utils import parseaddr
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    PackageLoader,
    StrictUndefined,
    TemplateError,
    select_autoescape,
)

from shopplug.errors import SettingError
from shopplug.phrases import LANGUAGES, phrases
from shopplug.product import Product
from shopplug.reminders.content import Item, Reminder
from shopplug.settings import Settings
from shopplug.widget.cards import Card, CardMaker
from shopplug.widget.display import email_url, money

#: Longer names are cut, and longer URLs dropped.
MAX_NAME, MAX_URL = 100, 1_000


class Row(NamedTuple):
    card: Card
    quantity: int
    #: The price times the quantity.
    amount: str
    available: bool
    substitute: Card | None
    #: Such as "Engraving: Zoë".
    options: str


@lru_cache(maxsize=8)
def _environment(folder: str) -> Environment:
    own: list[BaseLoader] = [FileSystemLoader(folder)] if folder else []
    return Environment(
        loader=ChoiceLoader([*own, PackageLoader("shopplug.reminders")]),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(settings: Settings, template: str, values: Mapping[str, Any]) -> str:
    """From the folder that TEMPLATES names, or else from those shipped."""
    try:
        return _environment(settings.templates).get_template(template).render(values)
    except TemplateError as error:
        raise SettingError(f"Mend the template {template}: {error}.") from error


def frame(settings: Settings, locale: str) -> dict[str, Any]:
    """What every template is given."""
    language, name = locale.partition("_")[0], shop_name(settings)
    return {
        "language": language if language in LANGUAGES else "en",
        "words": _words(locale, name, *settings.phrases.items()),
        "shop_name": name,
        "shop_url": settings.shop_url,
        "logo_url": settings.logo_url,
        "accent": settings.accent,
        "on_accent": _ink_on(settings.accent),
    }


@lru_cache(maxsize=32)
def _words(locale: str, shop: str, *overrides: tuple[str, str]) -> Mapping[str, str]:
    words = phrases(locale, dict(overrides))
    shop = shop or words["email.this_shop"]
    return {key: text.replace("{shop}", shop) for key, text in words.items()}


def shop_name(settings: Settings) -> str:
    sender = settings.mail_from.rpartition("<")[0].strip('" ')
    if name := settings.shop_name or sender:
        return name
    host = urlsplit(settings.shop_url or settings.public_url).hostname
    host = host or parseaddr(settings.mail_from)[1].partition("@")[2]
    return host.removeprefix("www.")


def tagged(url: str, settings: Settings) -> str:
    """With UTM tags, by which the shop's analytics knows who came from a reminder."""
    if not (url and settings.utm) or "utm_" in url:
        return url
    parts = urlsplit(url)
    return parts._replace(query=f"{parts.query}&{settings.utm}".lstrip("&")).geturl()


def _ink_on(colour: str) -> str:
    """Black or white, whichever has more contrast by WCAG's measure."""
    red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(colour[1:]))
    is_light = 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179
    return "#000000" if is_light else "#ffffff"


def basket_values(
    settings: Settings, reminder: Reminder, shown: int | None = None
) -> dict[str, Any]:
    """The frame, with the basket's rows and the cards of its complements."""

    def amount(price: Decimal | None) -> str:
        return money(price, reminder.currency, reminder.locale)

    maker = CardMaker(settings, reminder.locale, reminder.currency)

    def card(product: Product, source: str = "", because: str = "", **own: Any) -> Card:
        made = maker.card(product, source, _short(because))._replace(**own)
        url = tagged(_absolute(settings, made.url), settings)
        image = _absolute(settings, made.image)
        return made._replace(name=_short(made.name), url=url, image=image)

    def name(item: Item) -> str:
        if not item.product.translations:
            return item.name
        return item.name.replace(
            item.product.name, maker.card(item.product).name, bool(item.product.name)
        )

    values = frame(settings, reminder.locale)
    words, items = values["words"], reminder.items
    rows = [
        Row(
            card(item.chosen, name=name(item), price=amount(item.price)),
            item.line.quantity,
            amount(item.amount),
            item.available,
            card(item.substitute) if item.substitute else None,
            _short(item.options),
        )
        for item in items[:shown]
    ]
    cards = [card(c.product, c.source, c.because) for c in reminder.recommendations]
    more = len(items) - len(rows)
    return values | {
        "rows": rows,
        "more": words["email.more"].replace("{count}", str(more)) if more else "",
        "total": amount(reminder.total),
        "cards": cards,
    }


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= MAX_NAME else name[: MAX_NAME - 1] + "…"


def _absolute(settings: Settings, url: str) -> str:
    url = email_url(url, settings)
    return url if url and len(url) <= MAX_URL else ""
