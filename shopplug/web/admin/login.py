"""Logging in and out."""

from typing import Any

from werkzeug import Response

from shopplug.errors import InputError
from shopplug.web.admin.visit import Visit


def show(visit: Visit, **context: Any) -> Response:
    if visit.granted or visit.site.is_admin:
        return visit.go()
    return visit.page("login", **context)


def log_in(visit: Visit) -> Response:
    response, password = visit.go(), visit.request.form.get("password", "")
    if not (visit.site.is_admin or visit.access.log_in(password, response)):
        raise InputError("That is not the password.")
    return response


def log_out(visit: Visit) -> Response:
    response = visit.go("/login", "You are logged out.")
    visit.access.log_out(response)
    return response
