"""What panels did over a period: shown, clicked, and what was bought after a click."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import orjson

from shopplug.evaluation import sessions
from shopplug.evaluation.log import Log
from shopplug.evaluation.period import Period
from shopplug.history import FROM_CARD
from shopplug.store import reports
from shopplug.store.database import Database
from shopplug.store.reports import Purchase

MAX_PLACEMENTS = 15
FIGURES = ("impressions", "clicks", "attributed_orders", "attributed_revenue")

Daily = dict[str, dict[str, list[float]]]


def results(db: Database, log: Log, period: Period) -> dict[str, Any]:
    daily: Daily = defaultdict(
        lambda: {name: [0] * len(period.dates) for name in FIGURES}
    )
    tallies = reports.figures(db, period.since, math.nextafter(period.until, math.inf))
    for at, figures in tallies:
        for name in ("impressions", "clicks"):
            for placement, count in figures.get(name, {}).items():
                daily[placement][name][period.day(at)] += count
    revenue: dict[str, float] = defaultdict(float)
    orders = tied = 0
    spent: set[object] = set()
    since = math.inf if log.begins is None else max(log.begins, period.since)
    for order in reports.purchases(db, since, period.until):
        orders, tied, day = orders + 1, tied + bool(order.tied), period.day(order.at)
        revenue[code := log.code(order.currency)] += float(order.total or 0)
        earned = list(_earned(log, order, spent))
        if earned:
            daily[max(earned, key=lambda one: one[0])[1]]["attributed_orders"][day] += 1
        for _, placement, amount in earned if code == log.currency else ():
            daily[placement]["attributed_revenue"][day] += amount
    placements = _placements(daily)
    return {
        **{name: round(sum(one[name] for one in placements), 3) for name in FIGURES},
        "orders": orders,
        "orders_tied": tied,
        "revenue": round(revenue.pop(log.currency, 0), 3),
        "other_currencies": {code: round(revenue[code], 3) for code in sorted(revenue)},
        "placements": placements,
        "measures": sessions.measures(log, reports.added_up(tallies)["sessions"]),
    }


def _earned(
    log: Log, order: Purchase, spent: set[object]
) -> Iterator[tuple[float, str, float]]:
    """A click earns its product's line, once: its time, placement and amount."""
    stored = orjson.loads(order.clicks or "{}")
    if not stored and FROM_CARD not in order.lines:
        return
    sale = log.sale(order.lines, order.total)
    clicks = {log.product(some_id): click for some_id, click in stored.items()}
    for product, amount in sale.products.items():
        click = (product, *clicks[product]) if product in clicks else None
        if product in sale.added_from:
            yield order.at, sale.added_from[product], amount
        elif click and click not in spent:
            yield clicks[product][0], clicks[product][1], amount
        if click:
            spent.add(click)


def _placements(daily: Daily) -> list[dict[str, Any]]:
    """Any browser can name a placement, so the small ones share a row."""

    def ranked() -> list[str]:
        return sorted(daily, key=lambda name: (-sum(daily[name]["impressions"]), name))

    for placement in ranked()[MAX_PLACEMENTS:]:
        for name, days in daily.pop(placement).items():
            rest = daily["all others"]
            rest[name] = [a + b for a, b in zip(rest[name], days, strict=True)]
    return [
        {
            "placement": one,
            **{name: round(sum(daily[one][name]), 3) for name in FIGURES},
            "daily": {
                name: [round(v, 3) for v in daily[one][name]] for name in FIGURES
            },
        }
        for one in ranked()
    ]
