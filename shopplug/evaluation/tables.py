"""A report as tables, which the terminal, the CSV and the dashboard all show."""

from collections.abc import Iterator, Mapping
from typing import Any

from shopplug.evaluation.cells import Cell, Table, cash, rate
from shopplug.evaluation.report import Report
from shopplug.evaluation.sessions import GROUPS

Data = Mapping[str, Any]

ATTRIBUTED = (
    "Attributed revenue is what shoppers paid for a product within 7 days of clicking "
    "it in a panel. Some would have bought it anyway: "
    "only an experiment shows what is extra."
)
_PLACEMENTS = {
    "product": "Product page",
    "home": "Home page",
    "replacement": "After a removal",
}
_MEASURES = (
    (
        "Strict click-through (views straight from a panel)",
        "strict_click_through",
        "rate",
    ),
    ("Relaxed click-through (from any earlier panel)", "relaxed_click_through", "rate"),
    ("Product views per session", "views_per_session", "mean"),
    ("Orders per session", "orders_per_session", "mean"),
    ("Revenue per session", "revenue_per_session", "money"),
)
_GROUPS = (
    "all sessions",
    "sessions with a strict click",
    "sessions with a relaxed click",
)


def placement_name(placement: str) -> str:
    return _PLACEMENTS.get(placement, placement.replace("-", " ").capitalize())


def placements(panels: Data, currency: str) -> Table:
    def cells(one: Data) -> list[Cell]:
        return [
            Cell(one["impressions"]),
            Cell(one["clicks"]),
            rate(one["clicks"], one["impressions"]),
            Cell(one["attributed_orders"]),
            cash(one["attributed_revenue"], currency),
        ]

    header = (
        "Impressions",
        "Clicks",
        "Click rate",
        "Attributed orders",
        "Attributed revenue",
    )
    rows = [
        (placement_name(one["placement"]), cells(one)) for one in panels["placements"]
    ]
    rows.append(("All panels", cells(panels)))
    return Table("Panels by placement", ("Placement", *header), rows, ATTRIBUTED)


def orders(panels: Data, currency: str) -> Table:
    others = panels["other_currencies"]
    rows = [
        ("Orders", [Cell(panels["orders"])]),
        ("Tied to a visitor", [rate(panels["orders_tied"], panels["orders"])]),
        ("Revenue", [cash(panels["revenue"], currency)]),
        *(
            (f"Revenue in {code or 'no named currency'}", [cash(total, code)])
            for code, total in others.items()
        ),
    ]
    note = "Only orders tied to a visitor can be attributed, or count in an experiment."
    if others:
        own = currency or "no named currency"
        note += f" Every other revenue figure is for orders in {own} alone."
    return Table("Orders", ("Measure", "Whole shop"), rows, note)


def sessions(columns: Mapping[str, Data], currency: str) -> Table:
    """The paper's measures, with a column for the whole shop or for each arm."""
    rows = []
    for label, name, unit in _MEASURES:
        code = currency if unit == "money" else ""
        rows.append(
            (
                label,
                [Cell(unit=unit, currency=code, **m[name]) for m in columns.values()],
            )
        )
    for group, words in zip(GROUPS, _GROUPS, strict=True):
        found = [measures["sessions"][group] for measures in columns.values()]
        rows += [
            (words.capitalize(), [Cell(one["sessions"]) for one in found]),
            (f"Orders in {words}", [Cell(one["orders"]) for one in found]),
            (
                f"Revenue of {words}",
                [cash(one["revenue"], currency) for one in found],
            ),
        ]
    rows.append(
        ("Sessions left out", [Cell(m["sessions_left_out"]) for m in columns.values()])
    )
    note = (
        "Sessions of one event, or not beginning with a product view, are left out. "
        "Ranges are 95% intervals, by session."
    )
    return Table("Sessions", ("Measure", *columns), rows, note)


def sources(measures: Data, title: str = "Cards by source") -> Table:
    rates = ("click_rate", "add_rate", "purchase_rate")
    rows = [
        (
            one["source"].replace("_", " ").capitalize() or "Unknown",
            [Cell(one["displays"]), *(Cell(one[name], "rate") for name in rates)],
        )
        for one in measures["sources"]
    ]
    header = ("Source", "Cards shown", "Clicked", "Then added", "Then bought")
    return Table(title, header, rows, "Rates are per card shown.")


def _compared(found: Data, currency: str | None = None) -> list[Cell]:
    """Both sides and their difference: of rates or, given a currency, of money."""
    unit, gap = ("rate", "points") if currency is None else ("money", "money")
    return [
        Cell(found["a"], unit, currency=currency or ""),
        Cell(found["b"], unit, currency=currency or ""),
        Cell(found["b"] - found["a"], gap, found["low"], found["high"], currency or ""),
    ]


def _extra(found: Data, currency: str) -> list[tuple[str, list[Cell]]]:
    if not (extra := found["extra_revenue"]):
        return []
    cell = Cell(unit="money", currency=currency, **extra)
    return [("Extra revenue of the better side", [Cell(None), Cell(None), cell])]


_VALID = (
    "The ranges hold however often you look. In revenue per {}, the top 1% of buyers "
    "count as spending what the next one did."
)


def arms(result: Data) -> Table:
    both, currency = result["arms"], result["currency"]

    def row(label: str, *cells: Cell) -> tuple[str, list[Cell]]:
        return label, [*cells, Cell(None)]

    rows = [
        row("Visitors", *(Cell(arm["visitors"]) for arm in both)),
        row(
            "Visitors who clicked a card",
            *(rate(a["clickers"], a["visitors"]) for a in both),
        ),
        row("Orders", *(Cell(arm["orders"]) for arm in both)),
        row("Revenue", *(cash(arm["revenue"], currency) for arm in both)),
        ("Visitors who ordered", _compared(result["conversion"])),
        ("Revenue per visitor", _compared(result["revenue_per_visitor"], currency)),
        *_extra(result, currency),
    ]
    note = _VALID.format("visitor")
    if count := result["orders"]:
        tied = result["orders_tied"]
        note += (
            f" {tied:,} of {count:,} orders ({tied / count:.0%}) "
            "were tied to a visitor in the test."
        )
    header = ("Measure", f"A: {both[0]['name']}", f"B: {both[1]['name']}", "B less A")
    return Table("Arms", header, rows, note)


def arm_details(result: Data) -> Iterator[Table]:
    columns = {arm["name"]: arm["measures"] for arm in result["arms"]}
    yield sessions(columns, result["currency"])
    for name, measures in columns.items():
        if measures["sources"]:
            yield sources(measures, f"Cards by source: {name}")


def reminders(found: Data, currency: str) -> Table:
    rows = [
        ("Baskets reminded", [Cell(found["baskets"])]),
        ("Emails sent", [Cell(found["sent"])]),
        ("Baskets restored", [Cell(found["restored"])]),
        ("Orders after a reminder", [Cell(found["recovered_orders"])]),
        (
            "Revenue after a reminder",
            [cash(found["recovered_revenue"], currency)],
        ),
    ]
    note = "Some would have come back anyway: only a holdout shows what is extra."
    return Table("Reminders", ("Measure", "Whole shop"), rows, note)


def lift(found: Data, currency: str) -> Table:
    rows = [
        ("Baskets", [Cell(found["held_out"]), Cell(found["reminded"]), Cell(None)]),
        ("Ordered within 7 days", _compared(found["conversion"])),
        ("Revenue per basket", _compared(found["revenue_per_basket"], currency)),
        *_extra(found, currency),
    ]
    header = ("Measure", "Held out", "Reminded", "Lift")
    note = f"{found['summary']} {_VALID.format('basket')}"
    return Table("Reminders against the holdout", header, rows, note)


def everything(report: Report) -> Iterator[Table]:
    currency, panels = report["currency"], report["panels"]
    if report["first_visit"] is not None:
        yield placements(panels, currency)
        yield orders(panels, currency)
        yield sessions({"Whole shop": panels["measures"]}, currency)
        yield sources(panels["measures"])
    yield reminders(report["reminders"], currency)
    if found := report["reminders"]["lift"]:
        yield lift(found, currency)
    for result in report["experiments"]:
        title = f"Experiment {result['id']}"
        state = "stopped" if result["stopped_at"] else "running"
        table = arms(result)
        yield table._replace(
            title=f"{title} ({state})", note=f"{result['summary']} {table.note}"
        )
        for table in arm_details(result):
            yield table._replace(title=f"{title}: {table.title}")
