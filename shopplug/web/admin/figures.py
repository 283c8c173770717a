"""The report behind a page: counted at once if quick, else in the background."""

from contextlib import suppress
from typing import Any

from flask import Response, request

from shopplug.errors import ShopPlugError
from shopplug.evaluation import saved
from shopplug.evaluation.report import DAYS, Report, build_report
from shopplug.web.admin import tasks
from shopplug.web.admin.pages import page
from shopplug.web.site import current_shop

PERIODS = (7, 30, 90)
#: A saved report older than this many seconds is counted again.
_FRESH = 300
_RETRY = 60


class Figures:
    def __init__(self) -> None:
        shop = current_shop()
        days = request.args.get("days", DAYS, int)
        self.days = days if days in PERIODS else DAYS
        self.counting, self.failure = False, ""
        self.report: Report | None
        if saved.is_quick(shop, self.days):
            self.report = build_report(shop, self.days)
            return
        self.report = saved.load(shop, self.days)
        if not self.report or shop.clock() - self.report["counted_at"] > _FRESH:
            self.recount()

    def recount(self) -> None:
        shop = current_shop()
        last = tasks.latest(shop, tasks.COUNTING)
        if last and last.state == "failed" and shop.clock() - last.at < _RETRY:
            self.failure = last.output
            return
        self.counting = True
        if not (last and last.state == "running"):
            command = ["report", "--save", f"--days={self.days}"]
            with suppress(ShopPlugError):
                tasks.start(shop, "Counting", command, lane=tasks.COUNTING)

    def page(self, template: str, reload: bool = True, **context: Any) -> Response:
        response = page(
            template, figures=self, report=self.report, periods=PERIODS, **context
        )
        if self.counting and reload:
            response.headers["Refresh"] = "4"
        return response
