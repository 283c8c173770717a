"""A report as CSV: one figure to a row, ready for a pivot table."""

import csv
import io
from collections.abc import Iterator

from shopplug.evaluation import tables
from shopplug.evaluation.report import SIMULATED, Report

_HEADER = ("table", "row", "column", "value", "low", "high", "currency")


def as_csv(report: Report) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(_HEADER)
    for row in _rows(report):
        writer.writerow([*map(_inert, row), *[""] * (len(_HEADER) - len(row))])
    return out.getvalue()


def _rows(report: Report) -> Iterator[tuple[object, ...]]:
    dates = report["dates"]
    if report["simulated"]:
        yield "Report", "Note", "", SIMULATED
    yield "Report", "From", "", dates[0]
    yield "Report", "To", "", dates[-1]
    for result in report["experiments"]:
        yield (
            "Verdicts",
            f"Experiment {result['id']}",
            result["state"],
            result["summary"],
        )
    for table in tables.everything(report):
        for label, cells in table.rows:
            for column, cell in zip(table.header[1:], cells, strict=True):
                if cell.value is not None:
                    figures = cell.value, cell.low, cell.high, cell.currency
                    yield table.title, label, column, *figures
    placements = report["panels"]["placements"]
    daily = {
        tables.placement_name(one["placement"]): one["daily"] for one in placements
    }
    for name, figures_by_day in {
        **daily,
        "Reminders": report["reminders"]["daily"],
    }.items():
        for figure, values in figures_by_day.items():
            currency = report["currency"] if figure.endswith("revenue") else ""
            for date, value in zip(dates, values, strict=True):
                yield f"By day: {name}", date, figure, value, None, None, currency


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if not isinstance(cell, str):
        return round(cell, 6) if isinstance(cell, float) else cell
    text = "".join(c if c.isprintable() else " " for c in cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
