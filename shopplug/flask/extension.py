"""Mounts the endpoints as a blueprint, and gives Jinja the tags."""

import gc
from collections.abc import Callable, Sequence
from typing import Any

import flask
from flask import Blueprint, Flask, after_this_request, current_app, has_request_context
from werkzeug import Request, Response

from shopplug.errors import InputError
from shopplug.history import Line
from shopplug.hooks import Hooks
from shopplug.shop import Shop
from shopplug.web.hosts import page_for, private
from shopplug.web.routes import ROUTES, respond
from shopplug.web.site import Route, Site
from shopplug.widget.page import FINDERS, Page
from shopplug.widget.tags import Tags

_request: Callable[[], flask.Request] = flask.request._get_current_object  # type: ignore[attr-defined]


class ShopPlug:
    """`ShopPlug(app, shop)`, or `ShopPlug().init_app(app, shop)` in a factory.

    Each callback is given the request. `visitor` gives the id that the shop passes
    to hooks, or None. `restore` puts a reminder's lines into the basket and gives
    the URL to go to. `is_admin` guards the dashboard in place of ADMIN_PASSWORD.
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
    ) -> None:
        self._shop = shop
        self._options: dict[str, Any] = {
            "prefix": url_prefix.rstrip("/"),
            "visitor": visitor,
            "restore": restore,
            "is_admin": is_admin,
        }
        if app is not None:
            self.init_app(app)

    def init_app(self, app: Flask, shop: Shop | None = None) -> None:
        if (shop := shop or self._shop) is None:
            raise InputError("Pass the shop, as in ShopPlug(app, Shop('shop.db')).")
        site = Site(shop, templates=app.create_global_jinja_loader(), **self._options)
        app.extensions["shopplug"] = site
        blueprint = Blueprint("shopplug", __name__, url_prefix=site.prefix)
        for number, route in enumerate(ROUTES):
            view = _view(site, route)
            blueprint.add_url_rule(
                route.path, f"e{number}", view, methods=route.methods
            )
        app.register_blueprint(blueprint)
        # Callers bring a signature or a token of their own, never Flask-WTF's. Its
        # check is a before_request function too, and may be set up before or after.
        app.before_request_funcs.setdefault(None, []).insert(
            0, _exempter(app, blueprint)
        )
        tags = Tags(site.hooks.builder)
        for name in Tags.NAMES:
            app.add_template_global(getattr(tags, name), f"shopplug_{name}")
        site.hooks.builder.warm_up()
        # Each full sweep of what numpy and pandas load would stall a page for 60 ms.
        if not gc.get_freeze_count():
            gc.freeze()

    @property
    def hooks(self) -> Hooks:
        """The hooks of the current application's shop."""
        return current_app.extensions["shopplug"].hooks


def _view(site: Site, route: Route) -> Callable[..., Response]:
    def view(**segments: str) -> Response:
        return respond(route, site, _request(), **segments)

    return view


def _exempter(app: Flask, blueprint: Blueprint) -> Callable[[], None]:
    def exempt() -> None:
        if csrf := app.extensions.get("csrf"):
            csrf.exempt(blueprint)

    return exempt


def _find_page() -> Page | None:
    if not has_request_context():
        return None
    request = _request()
    if "shopplug.page" not in request.environ:
        site = current_app.extensions.get("shopplug")
        # A signed call is rendered for a page on another host, not for this request.
        if site is None or request.blueprint == "shopplug":
            return None
        page = page_for(
            site, request, lambda: after_this_request(_private), _csrf_field
        )
        request.environ["shopplug.page"] = page
    return request.environ["shopplug.page"]


def _private(response: Response) -> Response:
    response.headers["Cache-Control"] = private(response.headers.get("Cache-Control"))
    return response


def _csrf_field() -> dict[str, str]:
    token: Any = current_app.jinja_env.globals.get("csrf_token")
    name = current_app.config.get("WTF_CSRF_FIELD_NAME", "csrf_token")
    return {name: token()} if token else {}


FINDERS.append(_find_page)
