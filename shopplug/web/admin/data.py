"""Uploading an export, training, and the backtest."""

import re
import tempfile
from pathlib import Path
from typing import Any

from werkzeug import Response

from shopplug.errors import InputError
from shopplug.evaluation import charts
from shopplug.evaluation.experiments import arm_name
from shopplug.store import catalogue, notes
from shopplug.web.admin import tasks
from shopplug.web.admin.visit import Visit

MAX_UPLOAD = 200_000_000
_MAX_FILES = 10
_OPTIONS = ("date-order", "decimal", "sheet", "encoding")


def _page(visit: Visit, template: str, note: str, **context: Any) -> Response:
    task = tasks.latest(visit.shop)
    with visit.shop.store.read() as db:
        found, products = notes.get(db, note), catalogue.count(db)
    response = visit.page(template, task=task, note=found, products=products, **context)
    if task and task.state == "running":
        response.headers["Refresh"] = "2"
    return response


def show(visit: Visit, **context: Any) -> Response:
    fault = visit.shop.ranker.model_status()
    return _page(visit, "data", "train", model_fault=fault, limit=MAX_UPLOAD, **context)


def change(visit: Visit) -> Response:
    if visit.field("train"):
        tasks.start(visit.shop, "Training", ["train"])
    else:
        _import(visit)
    return visit.go("/data")


def _import(visit: Visit) -> None:
    uploads = [one for one in visit.request.files.getlist("files") if one.filename]
    if not 0 < len(uploads) <= _MAX_FILES:
        raise InputError(f"Choose from 1 to {_MAX_FILES} files to import.")
    options = [
        f"--{name}={visit.field(name)}" for name in _OPTIONS if visit.field(name)
    ]
    lines = visit.field("columns").splitlines()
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
        visit.shop, "Import", ["import", *options, *paths], ["train"], scratch=folder
    )


def show_backtest(visit: Visit, **context: Any) -> Response:
    return _page(visit, "backtest", "backtest", chart=_chart, **context)


def run_backtest(visit: Visit) -> Response:
    tasks.start(visit.shop, "Backtest", ["evaluate", "--quick"])
    return visit.go("/backtest")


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
