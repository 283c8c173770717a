"""What reminders recovered, and what they added over the holdout."""

import math
from collections.abc import Sequence
from typing import Any

from shopplug.evaluation.log import Log
from shopplug.evaluation.period import Period
from shopplug.evaluation.verdict import Group, extra_revenue, measure
from shopplug.store import reminders
from shopplug.store.database import Database
from shopplug.store.reminders import Outcome

FIGURES = ("baskets", "sent", "restored", "recovered_orders", "recovered_revenue")


def results(db: Database, log: Log, period: Period) -> dict[str, Any]:
    """A basket's emails and order count on the day of its first reminder."""
    outcomes = reminders.outcomes(db, 0, math.nextafter(period.until, math.inf))
    daily: dict[str, list[float]] = {name: [0] * len(period.dates) for name in FIGURES}
    for one in outcomes:
        if one.sent and one.at >= period.since:
            ordered = one.order_id is not None
            counts = (
                1,
                one.sent,
                one.restored,
                ordered,
                log.amount(one.currency, one.total),
            )
            for name, count in zip(FIGURES, counts, strict=True):
                daily[name][period.day(one.at)] += count
    return {
        **{name: round(sum(daily[name]), 3) for name in FIGURES},
        "daily": daily,
        "lift": _lift([one for one in outcomes if one.holdout], log),
    }


def _lift(outcomes: Sequence[Outcome], log: Log) -> dict[str, Any] | None:
    """Over all baskets under the latest holdout share: mixing shares mixes seasons."""
    if not outcomes:
        return None
    # The coin is tossed for each address, so only an address's first basket counts.
    compared = [one for one in outcomes if one.holdout == outcomes[-1].holdout]
    firsts = {one.shopper: one for one in reversed(compared)}.values()

    def group(name: str, held_out: bool) -> Group:
        members = [one for one in firsts if one.held_out == held_out]
        bought = [one for one in members if one.order_id is not None]
        spent = [log.amount(one.currency, one.total) for one in bought]
        return Group.of(name, len(members), spent)

    held, reminded = group("Held out", True), group("Reminded", False)
    conversion, revenue = measure(held, reminded)
    sign = revenue.sign or conversion.sign
    sizes = len(held.bought), len(reminded.bought)
    return {
        "summary": {
            1: "Reminders work: reminded shoppers buy more than those held out.",
            0: "No clear difference yet between reminded shoppers and those held out.",
            -1: "Reminders are not helping: shoppers who were held out buy more.",
        }[sign],
        "held_out": sizes[0],
        "reminded": sizes[1],
        "conversion": conversion._asdict(),
        "revenue_per_basket": revenue._asdict(),
        "extra_revenue": extra_revenue(revenue, sizes) if sign > 0 else None,
    }
