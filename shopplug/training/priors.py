"""The weights that a shop starts with, and those of the fixed kinds of panel."""

from collections.abc import Mapping, Sequence

import numpy as np

from shopplug.model import Floats

_COMMON = {
    "text.sum": 2.0,
    "text.best": 1.0,
    "orders.confidence.sum": 2.0,
    "orders.cosine.sum": 2.0,
    "orders.ease.sum": 2.0,
    "orders.borrowed.sum": 2.0,
    "orders.weeks": 0.3,
    "visits.confidence.sum": 2.0,
    "visits.next.sum": 2.0,
    "visits.weeks": 0.3,
}
PRIORS = {"product": _COMMON, "visit": _COMMON, "basket": _COMMON}
KINDS = {
    "similar": {"text.sum": 6.0, "visits.cosine.sum": 3.0, "category": 0.5, "subcategory": 0.5},
    "replacement": {"text.sum": 6.0, "visits.cosine.sum": 3.0, "category": 0.5, "subcategory": 0.5, "price_gap": -1.0},
    "bought_together": _COMMON,
}


def as_vector(weights: Mapping[str, float], names: Sequence[str]) -> Floats:
    return np.array([weights.get(name, 0) for name in names], np.float32)
