"""What panels and reminders did, over time and by placement."""

from collections.abc import Mapping, Sequence
from typing import Any

from flask import Response

from shopplug import doctor
from shopplug.evaluation import charts
from shopplug.evaluation.report import Report
from shopplug.evaluation.spreadsheet import as_csv
from shopplug.evaluation.tables import placement_name
from shopplug.web.admin.figures import current_report, report_page
from shopplug.web.admin.pages import day, go, page
from shopplug.web.site import current_shop


def show() -> Response:
    report = current_report()
    faults = [
        finding for finding in doctor.vital_signs(current_shop()) if finding.is_fault
    ]
    return report_page("overview", report, charts=_charts(report), faults=faults)


def download() -> Response:
    report = current_report()
    if not report["whole"]:
        return go(
            ".overview", "The figures are still being counted. Try again in a moment."
        )
    name = f"shopplug-report-{report['dates'][-1]}.csv"
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    # Without the mark, Excel misreads accents.
    return Response(
        as_csv(report).encode("utf-8-sig"), headers=headers, mimetype="text/csv"
    )


def health() -> Response:
    return page("health", findings=doctor.examine(current_shop()))


def _charts(report: Report) -> list[dict[str, Any]]:
    placements = report["panels"]["placements"]
    currency = f" ({report['currency']})" if report["currency"] else ""
    titles = {
        "attributed_revenue": f"Attributed revenue{currency}",
        "clicks": "Clicks",
        "impressions": "Impressions",
    }
    drawn = [
        chart(
            report,
            title,
            {placement_name(p["placement"]): p["daily"][name] for p in placements},
        )
        for name, title in titles.items()
        if placements
    ]
    return (
        [*drawn, reminder_chart(report)] if drawn or report["reminders"]["sent"] else []
    )


def reminder_chart(report: Report) -> dict[str, Any]:
    names = {"sent": "Sent", "restored": "Restored", "recovered_orders": "Ordered"}
    daily = report["reminders"]["daily"]
    return chart(
        report, "Reminders", {label: daily[name] for name, label in names.items()}
    )


def chart(
    report: Report, title: str, series: Mapping[str, Sequence[float]]
) -> dict[str, Any]:
    days = [day(date) for date in report["dates"]]
    return {
        "title": title,
        "names": list(series),
        "svg": charts.lines(f"{title} by day", days, series),
    }
