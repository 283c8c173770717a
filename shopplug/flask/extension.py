"""Mounts the endpoints as a blueprint, and gives Jinja the tags."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from importlib import import_module
from typing import Any

from flask import (
    Flask,
    Request,
    Response,
    after_this_request,
    current_app,
    has_request_context,
    request,
    session,
)

from shopplug import web
from shopplug.errors import InputError
from shopplug.flask.command import command
from shopplug.history import Line
from shopplug.hooks import Hooks
from shopplug.hooks.source import Listed, Source
from shopplug.product import Product
from shopplug.shop import Shop
from shopplug.store.customers import account
from shopplug.web.browsers import is_automated
from shopplug.web.site import Site, base_path, current_request, current_site
from shopplug.widget.finishing import can_finish, finish
from shopplug.widget.page import FINDERS, Page, private
from shopplug.widget.tags import TAGS, render_tag


class ShopPlug:
    """`ShopPlug(app, shop)`, or `ShopPlug().init_app(app, shop)` in a factory.

    Each callback is given the request. `visitor` gives the id that the shop passes
    to hooks, or None. `restore` puts a reminder's lines into the basket and gives
    the URL to go to. `is_admin` guards the dashboard in place of ADMIN_PASSWORD.
    `customer` gives the id of who is signed in, in place of Flask-Login's.

    `flask shopplug` syncs from `catalogue`, which is a Mirror or a function that gives
    every Product, and hands each reminder to `send`.
    """

    def __init__(
        self,
        app: Flask | None = None,
        shop: Shop | None = None,
        *,
        url_prefix: str = "/shopplug",
        visitor: Callable[[Request], object] | None = None,
        restore: Callable[[Request, Sequence[Line]], str] | None = None,
        is_admin: Callable[[Request], bool] | None = None,
        customer: Callable[[Request], object] | None = None,
        catalogue: Source | Callable[[], Iterable[Product]] | None = None,
        send: Callable[[Any], object] | None = None,
    ) -> None:
        self._shop = shop
        self._prefix = url_prefix.rstrip("/")
        self._callbacks = restore, is_admin, visitor
        self._customer = customer
        self._source = Listed(catalogue) if callable(catalogue) else catalogue
        self._send = send
        if app is not None:
            self.init_app(app)

    def init_app(self, app: Flask, shop: Shop | None = None) -> None:
        if (shop := shop or self._shop) is None:
            raise InputError("Pass the shop, as in ShopPlug(app, Shop('shop.db')).")
        site = Site(Hooks(shop), *self._callbacks, app.create_global_jinja_loader())
        site.customer = self._customer or _logged_in
        site.source, site.send = self._source, self._send
        if self._source:
            self._source.follow(site.hooks)
        app.cli.add_command(command)
        web.mount(app, site, self._prefix)
        site.record_prefix(self._prefix)
        # Flask-WTF's check is such a function too, and may be set up before or after.
        app.before_request_funcs.setdefault(None, []).insert(0, _before_request)
        for name in TAGS:
            app.add_template_global(partial(render_tag, site.hooks.builder, name), name)
        site.hooks.builder.warm_up(site.templates)

    @property
    def hooks(self) -> Hooks:
        """The hooks of the current application's shop."""
        return current_site().hooks


def _before_request() -> None:
    if not _is_ours():
        # These run before any `after_request`, which may compress the page.
        after_this_request(_finish)
    elif csrf := current_app.extensions.get("csrf"):
        # Callers bring a signature or a token of their own, never Flask-WTF's.
        for part in web.PARTS:
            csrf.exempt(part)


def _is_ours() -> bool:
    return (request.endpoint or "").startswith("shopplug.")


def _finish(response: Response) -> Response:
    environ, kind = request.environ, response.content_type or ""
    environ["shopplug.sent"] = True
    if page := environ.get("shopplug.page"):
        page.is_sent = True
    if response.is_streamed or not can_finish(kind):
        return response
    body = response.get_data()
    if (finished := finish(page, body, kind, "utf-8")) != body:
        # The view may be keeping this very response for others.
        response = copy(response)
        response.headers = response.headers.copy()
        response.set_data(finished)
    return response


def _user() -> Any:
    return import_module("flask_login").current_user if _has_flask_login() else None


def _logged_in(_: Request) -> object:
    user = _user()
    return account(user.get_id()) if user and user.is_authenticated else None


def _carried() -> list[object]:
    own = getattr(session, "sid", None), getattr(_user(), "email", None)
    return [*request.cookies.values(), *session.values(), *filter(None, own)]


def _is_staff(site: Site) -> bool:
    marks = (getattr(_user(), name, None) is True for name in ("is_staff", "is_admin"))
    return any(marks) or bool(site.is_admin and site.is_admin(request))


def _has_flask_login() -> bool:
    return hasattr(current_app, "login_manager")


def _find_page() -> Page | None:
    if not has_request_context():
        return None
    environ = current_request().environ
    if "shopplug.page" not in environ:
        site = current_app.extensions.get("shopplug")
        # A signed call is rendered for a page on another host, not for this request.
        if site is None or _is_ours():
            return None
        has_accounts = site.customer is not _logged_in or _has_flask_login()
        view = current_app.view_functions.get(request.endpoint or "")
        environ["shopplug.page"] = Page(
            base_path(),
            is_automated(environ),
            site.hosts_visitor,
            site.templates,
            _csrf_field,
            lambda: after_this_request(_private),
            site.hosts_customer if has_accounts else None,
            has_cookies="HTTP_COOKIE" in environ,
            # Flask-Caching marks the views that it keeps, and ignores their headers.
            is_shared=hasattr(view, "uncached"),
            is_sent="shopplug.sent" in environ,
            carried=_carried,
            is_staff=partial(_is_staff, site),
        )
    return environ["shopplug.page"]


def _private(response: Response) -> Response:
    response.headers["Cache-Control"] = private(response.headers.get("Cache-Control"))
    return response


def _csrf_field() -> dict[str, str]:
    token: Any = current_app.jinja_env.globals.get("csrf_token")
    name = current_app.config.get("WTF_CSRF_FIELD_NAME", "csrf_token")
    return {name: token()} if token else {}


FINDERS.append(_find_page)
