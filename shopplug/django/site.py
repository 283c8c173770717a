"""The project's one shop, made from Django's settings when it is first needed."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import NoReverseMatch, get_script_prefix, reverse
from django.utils.crypto import salted_hmac
from django.utils.module_loading import import_string
from django.utils.translation import get_language

from shopplug.django.bridge import original
from shopplug.hooks import Hooks
from shopplug.shop import Shop
from shopplug.web.site import Site


def get_shop() -> Shop:
    return _shop(shop_path())


def get_hooks() -> Hooks:
    return _hooks(shop_path())


def visitor_of(request: HttpRequest) -> str | None:
    """The id to pass to hooks: SHOPPLUG_VISITOR's, or else one that needs no cookie.

    That is the widget's own id once the page has signalled consent, and before
    that a signed-in customer's. Global Privacy Control leaves no id.
    """
    if request.headers.get("Sec-GPC") == "1":
        return None
    if own := _function("SHOPPLUG_VISITOR"):
        return own(request)
    cookie = request.COOKIES.get("shopplug_visitor", "")
    if re.fullmatch("sp_[0-9a-f]{32}", cookie):
        return cookie
    user = getattr(request, "user", None)
    if user and user.is_authenticated:
        # Keyed, so that no browser can claim a customer by guessing a number.
        digest = salted_hmac("shopplug.visitor", str(user.pk), algorithm="sha256")
        return f"user_{digest.hexdigest()[:32]}"
    return None


def shopper_locale() -> str | None:
    """The language that LocaleMiddleware chose, where the project uses it."""
    chosen = any(name.endswith("LocaleMiddleware") for name in settings.MIDDLEWARE)
    return get_language() if chosen else None


def shop_path() -> Path:
    named = os.environ.get("SHOPPLUG_DB") or getattr(settings, "SHOPPLUG_DB", None)
    return Path(getattr(settings, "BASE_DIR", "."), named or "shop.db")


def has_oscar() -> bool:
    # By label, since a shop may have replaced any of Oscar's apps with its own.
    labels = {config.label for config in apps.get_app_configs()}
    return hasattr(settings, "OSCAR_BASKET_COOKIE_OPEN") and "catalogue" in labels


@cache
def get_site() -> Site:
    restore, is_admin = _function("SHOPPLUG_RESTORE"), _function("SHOPPLUG_IS_ADMIN")
    if has_oscar() and not restore:
        from shopplug.hooks.oscar.baskets import restore
    if getattr(settings, "SHOPPLUG_STAFF_DASHBOARD", False) and not is_admin:
        is_admin = _is_staff
    return Site(
        get_shop(),
        _prefix(),
        restore=_given_djangos_request(restore),
        is_admin=_given_djangos_request(is_admin),
        visitor=_given_djangos_request(visitor_of),
    )


_shop = cache(Shop)


@cache
def _hooks(path: Path) -> Hooks:
    return Hooks(_shop(path))


def _prefix() -> str:
    try:
        path = reverse("shopplug:widget.js").removesuffix("/widget.js")
    except NoReverseMatch:
        return "/shopplug"
    return path.removeprefix(get_script_prefix().rstrip("/"))


def _is_staff(request: HttpRequest) -> bool:
    return request.user.is_active and request.user.is_staff


def _function(name: str) -> Callable[..., Any] | None:
    named = getattr(settings, name, None)
    return import_string(named) if isinstance(named, str) else named


def _given_djangos_request(
    call: Callable[..., Any] | None,
) -> Callable[..., Any] | None:
    if call is None:
        return None
    return lambda request, *rest: call(original(request), *rest)


@receiver(setting_changed)
def _forget(**_: Any) -> None:
    for made in (get_site, _hooks, _shop):
        made.cache_clear()
