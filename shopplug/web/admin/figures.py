"""The report behind a page."""

from typing import Any

from flask import Response, request

from shopplug.evaluation.report import DAYS, Report, build_report
from shopplug.web.admin.pages import page
from shopplug.web.site import current_shop

PERIODS = (7, 30, 90)
#: Seconds that a page gives to a backlog, as after an upgrade or if no job has run.
_PATIENCE = 2.0


def current_report() -> Report:
    days = request.args.get("days", DAYS, int)
    days = days if days in PERIODS else DAYS
    return build_report(current_shop(), days, seconds=_PATIENCE)


def report_page(template: str, report: Report, **context: Any) -> Response:
    """Shows no figures but whole ones, and loads again until it has them."""
    whole = report["whole"] and report
    days = len(report["dates"])
    response = page(template, report=whole, days=days, periods=PERIODS, **context)
    if not whole:
        response.headers["Refresh"] = "1"
    return response
