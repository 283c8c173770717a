"""Uploading and previewing exports, undoing an import, training, and the backtest."""

from typing import Any
from zoneinfo import available_timezones

from flask import Response, request

from shopplug.errors import InputError
from shopplug.evaluation import charts
from shopplug.evaluation.experiments import arm_name
from shopplug.shop import Shop
from shopplug.store import catalogue, imports, notes
from shopplug.web.admin import tasks, uploads
from shopplug.web.admin.pages import field, form_of, go, page
from shopplug.web.limits import MAX_UPLOAD
from shopplug.web.site import current_shop


def _page(template: str, note: str, **context: Any) -> Response:
    task = tasks.latest(current_shop())
    with current_shop().store.read() as db:
        found, products = notes.get(db, note), catalogue.count(db)
    response = page(template, task=task, note=found, products=products, **context)
    if task and task.state == "running":
        response.headers["Refresh"] = "2"
    return response


def show(**context: Any) -> Response:
    shop = current_shop()
    with shop.store.read() as db:
        last = imports.last(db)
    if upload := uploads.waiting(shop):
        zone = shop.settings.timezone
        context |= {"zone": zone, "zones": sorted(available_timezones())}
    context |= {"upload": upload, "last": last, "limit": MAX_UPLOAD}
    return _page("data", "train", model_fault=shop.ranker.model_status(), **context)


@form_of(show)
def change() -> Response:
    shop = current_shop()
    if (task := tasks.latest(shop)) and task.state == "running":
        raise InputError(tasks.BUSY)
    if field("train"):
        tasks.start(shop, "Training", ["train"])
    elif field("undo"):
        with shop.store.read() as db:
            last = imports.last(db)
        # A second click, or a page left open, must not take back another import.
        if not last or str(last.id) != field("undo"):
            raise InputError("That is no longer the last import.")
        tasks.start(shop, "Undo", ["import", "--undo"], ["train"])
    elif field("cancel"):
        uploads.discard(shop)
    else:
        _import(shop)
    return go(".data")


def _import(shop: Shop) -> None:
    """Files are saved only with the options that their preview was made with."""
    previewed = False
    if field("upload"):
        previewed = uploads.answer(shop, field("upload"), request.form)
    else:
        uploads.keep(shop, request.files.getlist("files"))
    command = ["import", "--plan", str(uploads.plan_path(shop))]
    if previewed and field("save"):
        tasks.start(shop, "Import", command, ["train"], scratch=shop.uploads_path)
    else:
        tasks.start(shop, "Preview", [*command, "--dry-run"])


def show_backtest(**context: Any) -> Response:
    return _page("backtest", "backtest", chart=_chart, **context)


@form_of(show_backtest)
def run_backtest() -> Response:
    tasks.start(current_shop(), "Backtest", ["evaluate", "--quick"])
    return go(".backtest")


def _chart(task: dict[str, Any]) -> str:
    methods = sorted(task["methods"], key=lambda one: -one["rate"])
    rows = [
        charts.Bar(
            arm_name(m["method"]),
            m["rate"],
            m["low"],
            m["high"],
            m["method"] == "blend",
        )
        for m in methods
    ]
    return charts.bars(task["task"], rows)
