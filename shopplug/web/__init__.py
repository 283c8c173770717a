"""The endpoints, as one Flask blueprint with a child for each part.

`url_for("shopplug.panels.script")` is the widget, and `shopplug.admin.overview` the
dashboard.
"""

from flask import Blueprint, Flask, Response, request
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable

from shopplug.errors import InputError
from shopplug.web import admin, api, beacon, panels, reminder_links, webhooks
from shopplug.web.site import Site, answer_errors, current_site

blueprint = Blueprint("shopplug", __name__)
PARTS = [
    part.blueprint for part in (panels, beacon, api, reminder_links, webhooks, admin)
]
for part in PARTS:
    blueprint.register_blueprint(part)


def mount(app: Flask, site: Site, prefix: str) -> None:
    app.extensions["shopplug"] = site
    app.register_blueprint(blueprint, url_prefix=prefix)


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


answer_errors(blueprint, _refuse)
