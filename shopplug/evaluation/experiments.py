"""The results of an A/B test."""

import math
from collections import defaultdict
from dataclasses import asdict
from typing import Any

from shopplug.evaluation import sessions
from shopplug.evaluation.log import Log
from shopplug.evaluation.verdict import Group, verdict
from shopplug.experiment import Experiment
from shopplug.settings import DAY
from shopplug.store import notes, reports
from shopplug.store.database import Database

_NAMES = {
    "blend": "Automatic blend",
    "hand_picked": "Hand-picked only",
    "none": "No panel",
    "anonymous": "Not knowing the customer",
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


def section(experiment: Experiment, arm: str) -> str:
    """Where a tally keeps the sessions of an arm."""
    return f"sessions:{experiment.id}:{arm}"


def final_note(experiment: Experiment) -> str:
    """The note that keeps an ended test's result once its participants are gone."""
    return f"experiment:{experiment.id}"


def results(
    db: Database, log: Log, experiment: Experiment, now: float
) -> dict[str, Any]:
    """The verdict counts every visitor, because the paper's filters drop sessions for
    reasons that a panel can change.
    """
    if final := notes.get(db, final_note(experiment)):
        return final.value
    since, until = experiment.started_at, experiment.stopped_at or now
    arms, sides = (experiment.a, experiment.b), reports.sides(db, experiment.id)
    spent: list[dict[int, float]] = [defaultdict(float), defaultdict(float)]
    begins = math.inf if log.begins is None else max(since, log.begins)
    orders, tied = reports.spending(db, experiment.id, begins, until), [0, 0]
    for participant, side, currency, total in orders:
        if participant:
            spent[side][participant] += log.amount(currency, total)
            tied[side] += 1
    a, b = groups = [
        Group.of(arm_name(arm), sides[side][0], [*spent[side].values()])
        for side, arm in enumerate(arms)
    ]
    result = verdict(a, b, (until - since) / DAY, experiment.stopped_at is None)
    if result["winner"] is not None:
        result["winner"] = arms[result["winner"]]
    # A sealed tally begins at midnight, and a session ends after its last step inside.
    sums = reports.added_up(reports.figures(db, since - 2 * DAY, until + DAY))
    return {
        **asdict(experiment),
        **result,
        "currency": log.currency,
        "orders": len(orders),
        "orders_tied": sum(tied),
        "arms": [
            {
                "arm": arm,
                "name": groups[side].name,
                "visitors": sides[side][0],
                "clickers": sides[side][1],
                "buyers": len(spent[side]),
                "orders": tied[side],
                "revenue": round(sum(spent[side].values()), 3),
                "measures": sessions.measures(log, sums[section(experiment, arm)]),
            }
            for side, arm in enumerate(arms)
        ],
    }
