"""The weights that a shop starts with, and those of the fixed kinds of panel.

They are rounded and simplified from one fit over five public shops together.
docs/how-it-works.md says what each feature is.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from shopplug.model import Floats

COPY_PENALTY = 0.3

_ANY_TASK = {
    "text.sum": 0.6,
    "text.best": 0.2,
    "brand": 0.2,
    "serial": 0.6,
    "category_lift": 0.6,
    "brand_lift": 0.4,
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
    "category": -0.3,
    "subcategory": -0.4,
}
_SIMILAR = {
    "text.sum": 8.0,
    "sessions.cosine.sum": 3.0,
    "sessions.around.sum": 1.0,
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
#: Added to the weight of text while nothing else is known; it fades with the history.
_COLD_TEXT = 6.0


def vector(weights: Mapping[str, float], names: Sequence[str]) -> Floats:
    return np.array([weights.get(name, 0) for name in names], np.float32)


def leaning(tag_weights: Mapping[str, float]) -> dict[str, float]:
    """What a shared brand or category earns extra, by the merchant's weights."""
    return {tag: 0.6 * (weight - 1) for tag, weight in tag_weights.items()}


def prior(task: str, names: Sequence[str], groups: int) -> Floats:
    """`groups` is the number of orders and sessions with more than one product."""
    orders, sessions = vector(_ORDERS, names), vector(_SESSIONS, names)
    weights = vector(_ANY_TASK, names)
    weights[names.index("text.sum")] += _COLD_TEXT / (1 + groups) ** 0.5
    if task == "basket":
        return weights + orders + vector(_WHOLE_BASKET, names) + 0.3 * sessions
    # What is viewed next is told best by views, where the shop has them.
    orders *= 0.5 if "sessions.next.sum" in names else 1
    if task == "session":
        return weights + orders + 0.7 * sessions + vector(_LAST_VIEW, names)
    return weights + orders + sessions
