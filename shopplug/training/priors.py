"""The weights that a shop starts with, and those of the fixed kinds of panel.

They are rounded and simplified from one fit over five public shops together.
docs/how-it-works.md says what each feature is.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from shopplug.model import Facts, Floats
from shopplug.model.diversity import TYPE_COST
from shopplug.model.features import feature_names

#: What a card loses for each better one that is a near-copy, and of the same type.
REPEAT_COSTS = {
    "product": (0.3, 0.0),
    "session": (0.3, 0.0),
    "basket": (0.3, TYPE_COST),
}

_ANY_TASK = {
    "text.sum": 0.6,
    "text.best": 0.2,
    "brand": 0.2,
    "serial": 0.6,
    "category_lift": 0.6,
    "brand_lift": 0.4,
    "type_lift": 0.3,
    "fit": 0.3,
}
_ORDERS = {
    "orders.confidence.sum": 0.5,
    "orders.cosine.sum": 1.0,
    "orders.cosine.best": 0.2,
    "orders.ease.sum": 1.2,
    "orders.around.sum": 1.0,
    "orders.onward.best": 0.4,
    "orders.borrowed.best": 0.7,
    "orders.lent.sum": 0.4,
    "orders.type.best": 0.3,
    "orders.days": 0.15,
    "orders.weeks": 0.15,
    "orders.months": 0.1,
}
_SESSIONS = {
    "sessions.cosine.sum": 0.6,
    "sessions.cosine.best": 0.3,
    "sessions.around.best": 0.6,
    "sessions.next.sum": 1.5,
    "sessions.next.best": 0.6,
    "sessions.later.sum": 1.0,
    "sessions.later.best": 0.5,
    "sessions.previous.sum": 0.7,
    "sessions.previous.best": 0.2,
    "sessions.onward.sum": 1.2,
    "sessions.onward.best": 0.8,
    "sessions.borrowed.best": 0.2,
    "sessions.days": 0.1,
    "sessions.weeks": 0.05,
}
_LAST_VIEW = {
    "text.focus": 0.3,
    "orders.cosine.focus": 0.5,
    "sessions.cosine.focus": 0.3,
    "sessions.next.focus": 1.8,
    "sessions.later.focus": 1.2,
    "sessions.previous.focus": 0.6,
    "sessions.onward.focus": 2.5,
}
_WHOLE_BASKET = {
    "orders.cosine.sum": 0.6,
    "orders.cosine.focus": 0.8,
    "orders.ease.sum": 1.5,
    "orders.ease.focus": 1.5,
    "orders.around.best": 0.4,
    "baskets.confidence.sum": 0.5,
    "baskets.cosine.sum": 1.0,
    "nearest": 1.0,
    "add_on.sum": 0.5,
    "orders.category": 0.1,
    "goes_with": 0.3,
    "category": -0.3,
    "subcategory": -0.4,
}
_SIMILAR = {
    "text.sum": 8.0,
    "sessions.cosine.sum": 3.0,
    "sessions.around.sum": 1.0,
    "type": 2.0,
    "fit": 0.3,
    "category": 1.0,
    "subcategory": 0.5,
    "orders.months": 0.03,
    "sessions.months": 0.03,
}
#: Fixed kinds, over the basket's features. `bought_together` is added to its weights.
KINDS = {
    "similar": _SIMILAR,
    "replacement": {**_SIMILAR, "price_gap": -1.5},
    "bought_together": {
        "orders.confidence.sum": 4.0,
        "category": -0.3,
        "subcategory": -0.5,
    },
}
#: Added in the measure of the seeds' obscurity. No history can teach these, since
#: nobody has yet chosen anything from the page of a product that nobody has seen.
_WHEN_OBSCURE = {
    "product": {"related": 3.5, "category": 0.5, "brand": 0.5},
    "session": {"related": 4.0, "text.focus": 2.0, "type": 1.0},
    "basket": {"goes_with": 3.5, "category_lift": 3.0, "type": -1.0, "category": -3.0},
}
#: Added while the shop has little history of any kind: half, with so many groups.
_WHEN_NEW = {
    "product": {"text.sum": 5.0, "type": 1.0},
    "session": {"text.focus": 5.0, "type": 1.0},
    "basket": {
        "add_on.sum": 5.0,
        "add_on.focus": 2.0,
        "orders.type.sum": 3.0,
        "goes_with": 1.0,
    },
}
_NEW_FOR = 40


def vector(weights: Mapping[str, float], names: Sequence[str]) -> Floats:
    return np.array([weights.get(name, 0) for name in names], np.float32)


def published(
    facts: Facts, learnt: Mapping[str, Floats], tag_weights: Mapping[str, float]
) -> dict[str, Floats]:
    """For each task and kind: a row of weights, and a row to add when obscure."""
    # Added after tuning, which would otherwise undo what the merchant asked for.
    leaning = {tag: 0.6 * (weight - 1) for tag, weight in tag_weights.items()}
    found = {}
    for purpose in (*learnt, *KINDS):
        task = "basket" if purpose == "bought_together" else purpose
        names = feature_names(facts, purpose if purpose in learnt else "basket")
        usual = learnt.get(task, 0) + vector(KINDS.get(purpose, {}), names)
        obscure = vector(_WHEN_OBSCURE.get(task, {}), names)
        found[purpose] = np.array([usual + vector(leaning, names), obscure])
    return found


def prior(task: str, names: Sequence[str], groups: int) -> Floats:
    """`groups` is the number of orders and sessions with more than one product."""
    orders, sessions = vector(_ORDERS, names), vector(_SESSIONS, names)
    weights = vector(_ANY_TASK, names)
    weights += vector(_WHEN_NEW[task], names) / (1 + groups / _NEW_FOR)
    if task == "basket":
        return weights + orders + vector(_WHOLE_BASKET, names) + 0.3 * sessions
    # What is viewed next is told best by views, where the shop has them.
    orders *= 0.5 if "sessions.next.sum" in names else 1
    if task == "session":
        return weights + orders + 0.7 * sessions + vector(_LAST_VIEW, names)
    return weights + orders + sessions
