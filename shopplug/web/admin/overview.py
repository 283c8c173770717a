"""What panels and reminders did, over time and by placement."""

from collections.abc import Mapping, Sequence
from typing import Any

from werkzeug import Response

from shopplug import doctor
from shopplug.evaluation import charts
from shopplug.evaluation.report import Report
from shopplug.evaluation.spreadsheet import as_csv
from shopplug.evaluation.tables import placement_name
from shopplug.web.admin.figures import Figures
from shopplug.web.admin.rendering import day
from shopplug.web.admin.visit import Visit


def show(visit: Visit) -> Response:
    figures = Figures(visit)
    faults = [finding for finding in doctor.vital_signs(visit.shop) if finding.is_fault]
    drawn = _charts(figures.report) if figures.report else []
    return figures.page("overview", charts=drawn, faults=faults)


def download(visit: Visit) -> Response:
    report = Figures(visit).report
    if report is None:
        return visit.go(
            "", "The figures are still being counted. Try again in a moment."
        )
    name = f"shopplug-report-{report['dates'][-1]}.csv"
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    # Without the mark, Excel misreads accents.
    return Response(
        as_csv(report).encode("utf-8-sig"), headers=headers, mimetype="text/csv"
    )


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
