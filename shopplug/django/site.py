"""The project's one shop, made from Django's settings when it is first needed."""

import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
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
from flask import Flask

from shopplug import web
from shopplug.hooks import Hooks
from shopplug.shop import Shop
from shopplug.store.customers import account
from shopplug.web.panels import WIDGET_VISITOR
from shopplug.web.site import Site

#: The key under which the Flask application is given Django's own request.
REQUEST = "shopplug.django"


def get_shop() -> Shop:
    return get_hooks().shop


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
    if WIDGET_VISITOR.fullmatch(cookie):
        return cookie
    user = getattr(request, "user", None)
    if user and user.is_authenticated:
        # Keyed, so that no browser can claim a customer by guessing a number.
        digest = salted_hmac("shopplug.visitor", str(user.pk), algorithm="sha256")
        return f"user_{digest.hexdigest()[:32]}"
    return None


def customer_of(request: HttpRequest) -> object:
    """Who is signed in: SHOPPLUG_CUSTOMER's id, or else the user's primary key."""
    if own := _function("SHOPPLUG_CUSTOMER"):
        return own(request)
    user = getattr(request, "user", None)
    return account(user.pk) if user and user.is_authenticated else None


def shopper_locale() -> str | None:
    """The language that LocaleMiddleware chose, where the project uses it."""
    chosen = any(name.endswith("LocaleMiddleware") for name in settings.MIDDLEWARE)
    return get_language() if chosen else None


def shop_path() -> Path:
    """As with Django's database, a project's tests never reach the real one."""
    path = _configured_path()
    if path == real_path() and _is_testing():
        return Path(_scratch(os.getpid()).name, "shop.db")
    return path


def _is_testing() -> bool:
    # The first two are true from the start, and the last under any test runner.
    state = getattr(sys.modules.get("django.test.utils"), "_TestState", None)
    return (
        sys.argv[1:2] == ["test"]
        or "pytest_django" in sys.modules
        or hasattr(state, "saved_data")
    )


@cache
def _scratch(process: int) -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="shopplug-", ignore_cleanup_errors=True)


def _configured_path() -> Path:
    named = os.environ.get("SHOPPLUG_DB") or getattr(settings, "SHOPPLUG_DB", None)
    return Path(getattr(settings, "BASE_DIR", "."), named or "shop.db")


@cache
def real_path() -> Path:
    """First read as Django starts, before any test can override a setting."""
    return _configured_path()


def has_oscar() -> bool:
    # By label, since a shop may have replaced any of Oscar's apps with its own.
    labels = {config.label for config in apps.get_app_configs()}
    return hasattr(settings, "OSCAR_BASKET_COOKIE_OPEN") and "catalogue" in labels


def mailer() -> Callable[..., None] | None:
    """Django's own mail, unless shopplug has been given another way."""
    from shopplug.django.mail import send

    given = get_shop().settings
    return None if given.smtp_url or given.mail_webhook_url else send


@cache
def get_app() -> Flask:
    """The same application as under Flask, which urls.py mounts."""
    restore, is_admin = _function("SHOPPLUG_RESTORE"), _function("SHOPPLUG_IS_ADMIN")
    if has_oscar() and not restore:
        from shopplug.hooks.oscar.baskets import restore
    if getattr(settings, "SHOPPLUG_STAFF_DASHBOARD", False) and not is_admin:
        is_admin = _is_staff
    site = Site(
        get_hooks(),
        restore=_given_djangos_request(restore),
        is_admin=_given_djangos_request(is_admin),
        visitor=_given_djangos_request(visitor_of),
        send=mailer(),
        customer=_given_djangos_request(customer_of),
    )
    app = Flask(__name__, static_folder=None)
    app.config["PROPAGATE_EXCEPTIONS"] = True
    web.mount(app, site, "")
    if (base := base_path()) is not None:
        site.record_prefix(base.removeprefix(get_script_prefix().rstrip("/")))
    return app


@cache
def _hooks(path: Path) -> Hooks:
    return Hooks(Shop(path))


def base_path() -> str | None:
    """Where the project includes the endpoints, if it does."""
    try:
        return reverse("shopplug:endpoints", args=[""]).removesuffix("/")
    except NoReverseMatch:
        return None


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
    return lambda request, *rest: call(request.environ[REQUEST], *rest)


@receiver(setting_changed)
def _forget(**_: Any) -> None:
    get_app.cache_clear()
    _hooks.cache_clear()
