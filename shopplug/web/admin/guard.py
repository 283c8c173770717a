"""What stands before every page of the dashboard, and logging in and out."""

import re
from typing import Any

from flask import Response, g, request
from werkzeug.exceptions import (
    BadRequest,
    Forbidden,
    HTTPException,
    RequestEntityTooLarge,
    ServiceUnavailable,
)

from shopplug.errors import InputError
from shopplug.web.admin.access import Access
from shopplug.web.admin.pages import access, form_of, go, jinja, page
from shopplug.web.limits import MAX_UPLOAD, limit_body
from shopplug.web.site import current_site

MAX_FORM = 64_000
_OFF = (
    "The dashboard is off. Set SHOPPLUG_ADMIN_PASSWORD "
    "in the environment and restart.\n"
)
_HEADERS = {
    # Pictures are the shop's own product photos, wherever it keeps them.
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; "
    "img-src 'self' https: http: data:; frame-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


def check() -> Response | None:
    site, name = current_site(), str(request.endpoint).rpartition(".")[2]
    if name == "static":
        return None
    if not (site.is_admin or site.shop.settings.admin_password):
        return Response(_OFF, 404, mimetype="text/plain")
    g.shopplug_access = Access(site)
    if not (access().granted or name in ("login", "log_in")):
        if site.is_admin:
            raise Forbidden("Log in to the shop as an administrator, then come back.")
        asked = request.full_path.removesuffix("?")
        is_page = request.method == "GET" and (name != "overview")
        return go(".login", next=request.script_root + asked if is_page else None)
    if request.method == "POST":
        limit = MAX_UPLOAD if name == "change_data" else MAX_FORM
        try:
            limit_body(limit)
            access().check_csrf(any_login=name in ("log_in", "log_out"))
        except RequestEntityTooLarge:
            said = f"That is more than the {limit / 1e6:g} MB that this form takes."
            raise RequestEntityTooLarge(said) from None
    return None


def protect(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def problem(error: Exception) -> Response:
    if isinstance(error, InputError):
        error = BadRequest(str(error))
    elif not isinstance(error, HTTPException):
        # The error names files, and this may be a stranger at the login page.
        error = ServiceUnavailable(
            "The shop's data cannot be used just now. "
            "Try again, or run `shopplug doctor`."
        )
    html = jinja.get_template("problem.html").render(said=error.description)
    return Response(html, error.code, error.get_headers())


def _onwards() -> Response:
    """To the page that was asked for, if it is one of the dashboard's."""
    response, asked = go(".overview"), request.args.get("next", "")
    if re.fullmatch(rf"{re.escape(response.location)}/\w[\w/.-]*(\?\S*)?", asked):
        response.location = asked
    return response


def login(**context: Any) -> Response:
    if access().granted or current_site().is_admin:
        return _onwards()
    return page("login", **context)


@form_of(login)
def log_in() -> Response:
    response, password = _onwards(), request.form.get("password", "")
    if not (current_site().is_admin or access().log_in(password, response)):
        raise InputError("That is not the password.")
    return response


def log_out() -> Response:
    response = go(".login", "You are logged out.")
    access().log_out(response)
    return response
