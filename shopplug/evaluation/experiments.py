"""The results of an A/B test."""

from collections import Counter
from dataclasses import asdict
from itertools import dropwhile
from typing import Any

from shopplug.evaluation.log import Log
from shopplug.evaluation.sessions import Measures
from shopplug.evaluation.verdict import Group, verdict
from shopplug.experiment import Experiment
from shopplug.settings import DAY
from shopplug.store.reports import CLICK, EVENT, ORDER

_NAMES = {
    "blend": "Automatic blend",
    "hand_picked": "Hand-picked only",
    "none": "No panel",
    "text": "Similar wording",
    "associations": "Viewed together",
    "popularity": "Most popular",
    "associations+text": "Viewed together, then similar wording",
    "associations+popularity": "Viewed together, then most popular",
    "weighted": "Similar brand and category",
    "lsh": "Similar brand and category, approximate",
    "rank_aggregation": "Basket: each product's best",
    "basket_associations": "Basket: whole-basket patterns",
    "basket_hybrid": "Basket: patterns, then each product's best",
    "grid": "Grid layout",
    "carousel": "Carousel layout",
    "list": "List layout",
}


def arm_name(arm: str) -> str:
    return _NAMES.get(arm) or arm.replace("_", " ").capitalize()


def results(log: Log, experiment: Experiment, now: float) -> dict[str, Any]:
    """A visitor enters with their first event: an arm with no panel has no impressions.

    The verdict counts every visitor, because the paper's filters drop sessions for
    reasons that a panel can change.
    """
    until = experiment.stopped_at or now
    arms = experiment.a, experiment.b
    groups = {arm: Group(arm_name(arm)) for arm in arms}
    measures = {arm: Measures(log) for arm in arms}
    counts, orders = Counter[tuple[str, str]](), 0
    for visitor, found in log.visitors(experiment.started_at, until):
        # An erased visitor's stand-in would hash into either arm.
        if visitor is None or visitor.startswith("unlinked:"):
            orders += sum(step.kind == ORDER for step in found)
            continue
        steps = list(found)
        orders += sum(step.kind == ORDER for step in steps)
        if entered := list(dropwhile(lambda step: step.kind != EVENT, steps)):
            arm = experiment.arm(visitor)
            sales = [log.sale(step) for step in entered if step.kind == ORDER]
            spent = sum(sale.total for sale in sales if sale.currency == log.currency)
            groups[arm].add(bool(sales), spent)
            measures[arm].add(steps)
            counts[arm, "orders"] += len(sales)
            counts[arm, "clickers"] += any(step.kind == CLICK for step in entered)
    days = (until - experiment.started_at) / DAY
    running = experiment.stopped_at is None
    result = verdict(groups[experiment.a], groups[experiment.b], days, running)
    if result["winner"] is not None:
        result["winner"] = arms[result["winner"]]
    return {
        **asdict(experiment),
        **result,
        "currency": log.currency,
        "orders": orders,
        "orders_tied": sum(counts[arm, "orders"] for arm in arms),
        "arms": [
            {
                "arm": arm,
                "name": group.name,
                "visitors": len(group.bought),
                "clickers": counts[arm, "clickers"],
                "buyers": sum(group.bought),
                "orders": counts[arm, "orders"],
                "revenue": round(sum(group.spent), 3),
                "measures": measures[arm].result(),
            }
            for arm, group in groups.items()
        ],
    }
