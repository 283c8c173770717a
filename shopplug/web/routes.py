"""Every address, with the function that answers it.

A function's module is loaded by the first request for it, so a worker that serves only
shoppers never loads the dashboard, the mailer or the platforms.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from flask import Blueprint, Response, request
from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    ServiceUnavailable,
    default_exceptions,
)
from werkzeug.utils import import_string

from shopplug.errors import InputError, ShopPlugError
from shopplug.web.site import current_site

#: Each endpoint's name, methods, path, and function in this package.
Routes = list[tuple[str, str, str, str]]

_PANELS: Routes = [
    ("panel", "GET POST", "/panel", "panels:panel"),
    ("recommendations", "GET POST", "/api/recommendations", "panels:recommendations"),
    ("script", "GET", "/widget.js", "assets:script"),
    ("module", "GET", "/<any(buy, layer):name>.js", "assets:script"),
    ("stylesheet", "GET", "/panel.css", "assets:stylesheet"),
]
_BEACON: Routes = [("events", "POST OPTIONS", "/events", "beacon:events")]
_API: Routes = [
    ("description", "GET", "/openapi.json", "api:description"),
    ("health", "GET", "/health", "api:health"),
    ("hook", "POST", "/api/hooks/<name>", "api:hook"),
    ("record", "POST", "/api/records", "api:record"),
    ("panel", "POST", "/api/panel", "api:panel"),
    ("products", "POST", "/api/products", "api:products"),
    ("withdraw", "POST", "/api/products/withdraw", "api:withdraw"),
    ("plugin", "POST", "/api/woocommerce", "api:plugin"),
]
_LINKS: Routes = [
    ("unsubscribe", "GET POST", "/unsubscribe/<token>", "reminder_links:unsubscribe"),
    ("restore", "GET POST", "/restore/<token>", "reminder_links:restore"),
    ("restore_lines", "GET", "/restore/<token>/lines", "reminder_links:restore_lines"),
]
_WEBHOOKS: Routes = [
    ("from_shopify", "POST", "/shopify", "webhooks:from_shopify"),
    ("from_woocommerce", "POST", "/woocommerce", "webhooks:from_woocommerce"),
]
_ADMIN: Routes = [
    ("overview", "GET", "", "admin.overview:show"),
    ("overview", "GET", "/", "admin.overview:show"),
    ("download", "GET", "/report.csv", "admin.overview:download"),
    ("health", "GET", "/health", "admin.overview:health"),
    ("login", "GET", "/login", "admin.guard:login"),
    ("log_in", "POST", "/login", "admin.guard:log_in"),
    ("log_out", "POST", "/logout", "admin.guard:log_out"),
    ("customers", "GET POST", "/customers", "admin.customers:look_up"),
    ("data", "GET", "/data", "admin.data:show"),
    ("change_data", "POST", "/data", "admin.data:change"),
    ("backtest", "GET", "/backtest", "admin.data:show_backtest"),
    ("run_backtest", "POST", "/backtest", "admin.data:run_backtest"),
    ("experiments", "GET", "/experiments", "admin.experiments:show"),
    ("change_experiment", "POST", "/experiments", "admin.experiments:change"),
    ("merchandising", "GET", "/merchandising", "admin.merchandising:show"),
    ("change_merchandising", "POST", "/merchandising", "admin.merchandising:change"),
    ("opportunities", "GET", "/opportunities", "admin.opportunities:show"),
    ("products", "GET", "/products", "admin.products:search"),
    ("product", "GET", "/product", "admin.products:show"),
    ("change_product", "POST", "/product", "admin.products:change"),
    ("reminders", "GET", "/reminders", "admin.reminders:show"),
    ("send_test", "POST", "/reminders/test", "admin.reminders:send_test"),
    ("free_rejected", "POST", "/reminders/free", "admin.reminders:free_rejected"),
    ("preview", "GET", "/reminders/<basket>", "admin.reminders:show_preview"),
    ("email", "GET", "/reminders/<basket>/email", "admin.reminders:show_email"),
    ("settings", "GET", "/settings", "admin.settings:show"),
    ("change_settings", "POST", "/settings", "admin.settings:change"),
    ("setup", "GET", "/setup", "admin.setup:setup"),
    ("plugin", "GET", "/setup/shopplug-woocommerce.zip", "admin.setup:plugin"),
]

_load = cache(import_string)


@cache
def _later(function: str) -> Callable[..., Any]:
    path = f"shopplug.web.{function}"
    return lambda *given, **named: _load(path)(*given, **named)


def _part(name: str, routes: Routes, **options: Any) -> Blueprint:
    part = Blueprint(name, __name__, **options)
    for endpoint, methods, path, function in routes:
        part.add_url_rule(path, endpoint, _later(function), methods=methods.split())
    return part


def _answer_errors(
    blueprint: Blueprint, answer: Callable[[Exception], Response]
) -> None:
    """Each refusal is named, since a host's own 404 page outranks a general handler."""
    blueprint.register_error_handler(ShopPlugError, answer)
    for code in default_exceptions.keys() - {500}:
        blueprint.register_error_handler(code, answer)


def _refuse(error: Exception) -> Response:
    if isinstance(error, InputError):
        error = BadRequest(str(error))
    elif not isinstance(error, HTTPException):
        # The message names files on the server, so it goes to the log alone.
        current_site().hooks.failed(str(request.url_rule), error)
        error = ServiceUnavailable("Try again shortly.", retry_after=5)
    response = Response(f"{error.description}\n", error.code, error.get_headers())
    response.content_type = "text/plain; charset=utf-8"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    if error.code != 403:
        # Without it, a browser hides the reason and blames CORS.
        response.access_control_allow_origin = "*"
    return response


_admin = _part("admin", _ADMIN, url_prefix="/admin", static_folder="admin/static")
_admin.before_request(_later("admin.guard:check"))
_admin.after_request(_later("admin.guard:protect"))
_answer_errors(_admin, _later("admin.guard:problem"))

PARTS = [
    _part("panels", _PANELS),
    _part("beacon", _BEACON),
    _part("api", _API),
    _part("links", _LINKS),
    _part("webhooks", _WEBHOOKS, url_prefix="/webhooks"),
    _admin,
]
blueprint = Blueprint("shopplug", __name__)
_answer_errors(blueprint, _refuse)
for part in PARTS:
    blueprint.register_blueprint(part)
