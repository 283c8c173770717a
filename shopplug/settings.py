"""The shop's settings: stored with the shop, overridden by SHOPPLUG_<NAME>."""

import json
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

from shopplug.errors import SettingError
from shopplug.recommendation import METHODS, PRODUCT_METHODS
from shopplug.values import as_address, as_amount

HOUR, DAY = 3600, 86400
_UNITS = {"s": 1, "m": 60, "h": HOUR, "d": DAY}


def duration(text: str) -> float:
    if not (found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([smhd])\s*", text.lower())):
        raise ValueError("write a number and a unit (s, m, h or d), such as 24h")
    return float(found[1]) * _UNITS[found[2]]


def _durations(text: str) -> tuple[float, ...]:
    return tuple(sorted({duration(part) for part in text.split(",")}))


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("write a whole address, such as https://shop.example.com")
    return text


def _base_url(text: str) -> str:
    return _url(text).rstrip("/")


def _prefix(text: str) -> str:
    if not text.startswith("/"):
        raise ValueError("write a path such as /shopplug")
    return text.rstrip("/")


def _urls(text: str) -> tuple[str, ...]:
    return tuple(_base_url(part) for part in text.replace(",", " ").split())


def _number(low: float, high: float, kind: type = float) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            number = kind(text)
        except ValueError:
            number = math.nan
        if not low <= number <= high:
            raise ValueError(f"write a number from {low} to {high}")
        return number

    return parse


def _one_of(*names: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in names:
            raise ValueError(f"choose from {', '.join(names)}")
        return text.lower()

    return parse


def _yes_or_no(text: str) -> bool:
    return _one_of("yes", "no", "true", "false")(text) in ("yes", "true")


def _form_fields(text: str) -> tuple[tuple[str, str], ...]:
    if not all("=" in part for part in text.split("&")):
        raise ValueError("write fields such as variant_id={variant}&quantity=1")
    return tuple(parse_qsl(text, keep_blank_values=True))


def _locale(text: str) -> str:
    from babel import Locale, UnknownLocaleError

    try:
        return str(Locale.parse(text.replace("-", "_")))
    except (ValueError, UnknownLocaleError):
        raise ValueError("write a locale such as en_GB or de") from None


def _currency(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text):
        raise ValueError("write a three-letter code such as EUR")
    return text.upper()


def _known_currency(code: str) -> None:
    from babel.numbers import is_currency

    if not is_currency(code):
        raise ValueError("write a currency's code, such as EUR or USD")


def _sender(text: str) -> str:
    from email.utils import parseaddr

    address = parseaddr(text)[1]
    if not (text.isprintable() and as_address(address) and address.isascii()):
        raise ValueError("write an address such as Tea Shop <hello@shop.example>")
    return address


def _colour(text: str) -> str:
    if not re.fullmatch("#?([0-9a-fA-F]{3}){1,2}", text):
        raise ValueError("write a colour such as #0a7d55")
    digits = text.lstrip("#").lower()
    return "#" + (digits if digits[3:] else "".join(2 * one for one in digits))


def _tags(text: str) -> str:
    if text.lower() == "off":
        return ""
    if not (tags := parse_qsl(text.lstrip("?"))):
        raise ValueError("write tags such as utm_source=reminder, or off")
    return urlencode(tags)


def _timezone(text: str) -> str:
    try:
        return ZoneInfo(text).key
    except (KeyError, OSError):
        raise ValueError("write a time zone such as Europe/Dublin") from None


def _hours(text: str) -> tuple[int, int]:
    """`22-7` or `22:00-07:30`, as minutes after midnight."""
    clock = r"([01]?\d|2[0-4])(?::([0-5]\d))?"
    if not (found := re.fullmatch(rf"{clock}\s*-\s*{clock}", text)):
        raise ValueError("write two times of day, such as 22:00-07:00")
    from_h, from_m, to_h, to_m = (int(part or 0) for part in found.groups())
    return from_h * 60 + from_m, to_h * 60 + to_m


def _phrases(text: str) -> dict[str, str]:
    found = json.loads(text)
    if not isinstance(found, dict) or not all(type(v) is str for v in found.values()):
        raise ValueError('write a JSON object such as {"title.product": "More"}')
    return found


def _setting(
    default: Any,
    parse: Callable[[str], Any] = str,
    check: Callable[[str], object] | None = None,
) -> Any:
    """`check` runs only on saving, so a stored value that fails it still loads."""
    metadata = {"parse": parse, "check": check}
    return field(default_factory=lambda: default, metadata=metadata)


def _credential() -> Any:
    return field(default="", repr=False, metadata={"parse": str, "credential": True})


@dataclass(frozen=True)
class Settings:
    """Each field is the setting of that name in docs/settings.md.

    Durations are in seconds.
    """

    shop_name: str = _setting("")
    shop_url: str = _setting("", _base_url)
    public_url: str = _setting("", _base_url)
    url_prefix: str = _setting("/shopplug", _prefix)
    origins: tuple[str, ...] = _setting((), _urls)
    proxies: int | None = _setting(None, _number(0, 5, int))
    locale: str = _setting("en", _locale)
    currency: str = _setting("", _currency, check=_known_currency)
    timezone: str = _setting("UTC", _timezone)
    product_url: str = _setting("")
    add_url: str = _setting("")
    add_fields: tuple[tuple[str, str], ...] = _setting((), _form_fields)
    add_stays: bool = _setting(False, _yes_or_no)
    templates: str = _setting("")
    phrases: Mapping[str, str] = _setting({}, _phrases)

    method: str = _setting("blend", _one_of(*PRODUCT_METHODS))
    basket_method: str = _setting("blend", _one_of(*METHODS))
    brand_weight: float = _setting(1.0, _number(0, 10))
    category_weight: float = _setting(1.0, _number(0, 10))
    subcategory_weight: float = _setting(1.0, _number(0, 10))
    diversity: float | None = _setting(None, _number(0, 1))
    free_shipping: Decimal | None = _setting(None, as_amount)
    train_every: float = _setting(6 * HOUR, duration)

    mail_from: str = _setting("", check=_sender)
    postal_address: str = _setting("")
    mail_webhook_url: str = _setting("", _url)
    logo_url: str = _setting("", _url)
    accent: str = _setting("#1f2328", _colour)
    utm: str = _setting(
        "utm_source=shopplug&utm_medium=email&utm_campaign=reminder", _tags
    )
    remind_after: tuple[float, ...] = _setting((HOUR, DAY), _durations)
    remind_max_age: float | None = _setting(None, duration)
    remind_cooldown: float = _setting(7 * DAY, duration)
    remind_limit: int = _setting(500, _number(1, 1_000_000, int))
    remind_holdout: float = _setting(0.0, _number(0, 0.5))
    quiet_hours: tuple[int, int] | None = _setting(None, _hours)
    discount_code: str = _setting("")
    discount_step: int | None = _setting(None, _number(1, 20, int))
    restore_url: str = _setting("", _url)
    link_lifetime: float = _setting(14 * DAY, duration)
    keep_personal_data: float = _setting(180 * DAY, duration)
    remember_customers: bool = _setting(True, _yes_or_no)

    platform: str = _setting(
        "", _one_of("flask", "django", "oscar", "shopify", "woocommerce", "other")
    )
    sync_url: str = _setting("", _url)
    sync_every: float = _setting(HOUR, duration)

    secret: str = _credential()
    admin_password: str = _credential()
    smtp_url: str = _credential()
    webhook_secret: str = _credential()
    shopify_client_id: str = _credential()
    shopify_client_secret: str = _credential()
    shopify_token: str = _credential()
    woocommerce_key: str = _credential()
    woocommerce_secret: str = _credential()

    @property
    def endpoints_url(self) -> str:
        """Where the endpoints are, for whatever is written outside a request."""
        return self.public_url.removesuffix(self.url_prefix) + self.url_prefix

    @property
    def language(self) -> str:
        return self.locale.partition("_")[0]


_FIELDS = {f.name.upper(): f for f in fields(Settings)}
NAMES = tuple(_FIELDS)
CREDENTIALS = tuple(n for n, f in _FIELDS.items() if "credential" in f.metadata)


def parse(name: str, text: str) -> Any:
    if name not in _FIELDS:
        raise SettingError(f"There is no setting {name}. See `shopplug settings`.")
    return _read(name, text, _FIELDS[name].metadata["parse"])


def sender_address(mail_from: str) -> str:
    return _read("MAIL_FROM", mail_from, _sender)


def _read(name: str, text: str, reader: Callable[[str], Any]) -> Any:
    try:
        return reader(text.strip())
    except ValueError as error:
        raise SettingError(f"{name} cannot be {text!r:.80}: {error}") from None


def as_stored(name: str, value: object) -> str | None:
    """A value as the text to store; None or nothing returns it to its default."""
    if name in CREDENTIALS:
        raise SettingError(
            f"{name} is a credential and is never stored. "
            f"Set SHOPPLUG_{name} in the environment."
        )
    if isinstance(value, Mapping):
        value = json.dumps(dict(value))
    elif isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    text = "" if value is None else str(value)
    if text or name not in _FIELDS:
        parsed = parse(name, text)
        if parsed and (check := _FIELDS[name].metadata["check"]):
            _read(name, parsed, check)
    return text or None


def from_environment() -> dict[str, str]:
    found = {name: os.environ.get(f"SHOPPLUG_{name}", "") for name in NAMES}
    return {name: text for name, text in found.items() if text}


def load(stored: Mapping[str, str]) -> Settings:
    texts = {**stored, **from_environment()}
    return Settings(**{n.lower(): parse(n, texts[n]) for n in NAMES if n in texts})
