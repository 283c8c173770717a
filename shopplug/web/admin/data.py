"""Uploading an export, training, and the backtest."""

import re
import tempfile
from pathlib import Path
from typing import Any

from flask import Response, request

from shopplug.errors import InputError
from shopplug.evaluation import charts
from shopplug.evaluation.experiments import arm_name
from shopplug.store import catalogue, notes
from shopplug.web.admin import tasks
from shopplug.web.admin.pages import blueprint, field, form_of, go, page
from shopplug.web.site import current_shop

MAX_UPLOAD = 200_000_000
_MAX_FILES = 10
_OPTIONS = ("date-order", "decimal", "sheet", "encoding")


def _page(template: str, note: str, **context: Any) -> Response:
    task = tasks.latest(current_shop())
    with current_shop().store.read() as db:
        found, products = notes.get(db, note), catalogue.count(db)
    response = page(template, task=task, note=found, products=products, **context)
    if task and task.state == "running":
        response.headers["Refresh"] = "2"
    return response


@blueprint.get("/data", endpoint="data")
def show(**context: Any) -> Response:
    fault = current_shop().ranker.model_status()
    return _page("data", "train", model_fault=fault, limit=MAX_UPLOAD, **context)


@blueprint.post("/data", endpoint="change_data")
@form_of(show)
def change() -> Response:
    if field("train"):
        tasks.start(current_shop(), "Training", ["train"])
    else:
        _import()
    return go(".data")


def _import() -> None:
    uploads = [one for one in request.files.getlist("files") if one.filename]
    if not 0 < len(uploads) <= _MAX_FILES:
        raise InputError(f"Choose from 1 to {_MAX_FILES} files to import.")
    options = [f"--{name}={field(name)}" for name in _OPTIONS if field(name)]
    lines = field("columns").splitlines()
    options += [f"--column={line}" for line in lines if line.strip()]
    if len(options) > 50 or not all(len(o) < 300 and o.isprintable() for o in options):
        raise InputError(
            "Those reading options cannot be used. Keep each to one short line."
        )
    # Exports hold addresses, so the folder is private and goes when the import ends.
    folder, paths = Path(tempfile.mkdtemp(prefix="shopplug-")), []
    for number, upload in enumerate(uploads):
        name = re.sub(r"^\.|[^\w. -]", "_", (upload.filename or "")[-60:])
        path = folder / str(number) / name
        path.parent.mkdir()
        upload.save(path)
        paths.append(str(path))
    tasks.start(
        current_shop(),
        "Import",
        ["import", *options, *paths],
        ["train"],
        scratch=folder,
    )


@blueprint.get("/backtest", endpoint="backtest")
def show_backtest(**context: Any) -> Response:
    return _page("backtest", "backtest", chart=_chart, **context)


@blueprint.post("/backtest")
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
