"""What an A/B test has shown so far, in a merchant's words."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shopplug.evaluation import statistics
from shopplug.evaluation.statistics import WORTH_FINDING, Comparison

#: Fewer buyers than this give no rate to extend into the future.
_TO_FORECAST = 5


class Group(NamedTuple):
    """One side of a comparison: whether each member bought, and for how much."""

    name: str
    bought: NDArray[np.bool_]
    spent: NDArray[np.float64]

    @classmethod
    def of(cls, name: str, members: int, spent: Sequence[float]) -> "Group":
        """`spent` has an amount for each member who bought."""
        amounts = np.pad(np.array(spent, float), (0, members - len(spent)))
        return cls(name, np.arange(members) < len(spent), amounts)


def measure(a: Group, b: Group) -> tuple[Comparison, Comparison]:
    """The share who buy, and revenue for each member."""
    conversion = statistics.compare(a.bought, b.bought)
    return conversion, statistics.compare_spending(a.spent, b.spent)


def extra_revenue(revenue: Comparison, sizes: Sequence[int]) -> dict[str, float] | None:
    """What the better group earned beyond the other's rate, once that is clear."""
    if not revenue.sign or revenue.low is None or revenue.high is None:
        return None
    members = revenue.sign * sizes[revenue.sign > 0]
    low, high = sorted((revenue.low * members, revenue.high * members))
    return {"value": (revenue.b - revenue.a) * members, "low": low, "high": high}


def verdict(a: Group, b: Group, days: float, running: bool = True) -> dict[str, Any]:
    """`state` is uneven, winner, level or too_early. `winner` is 0 (A) or 1 (B)."""
    conversion, revenue = measure(a, b)
    sizes = len(a.bought), len(b.bought)
    buyers = int(np.count_nonzero(a.bought) + np.count_nonzero(b.bought))
    rate = buyers / (sum(sizes) or 1)
    result: dict[str, Any] = {
        "conversion": conversion._asdict(),
        "revenue_per_visitor": revenue._asdict(),
        "winner": None,
        "extra_revenue": None,
        "days_left": None,
    }
    if statistics.is_uneven(*sizes):
        said = (
            f"The arms are uneven ({sizes[0]:,} visitors against {sizes[1]:,}), so no "
            "result can be trusted. Check that both record visitors in the same way."
        )
        return {**result, "state": "uneven", "summary": said}
    if sign := revenue.sign or conversion.sign:
        said = f"“{(b if sign > 0 else a).name}” wins: "
        if not revenue.sign:
            said += (
                "more of its visitors order. The effect on revenue is not clear yet."
            )
        elif conversion.sign == -sign:
            said += "it earns more per visitor, though fewer of them order."
        else:
            said += "it earns more per visitor."
        extra = extra_revenue(revenue, sizes)
        result |= {"winner": int(sign > 0), "extra_revenue": extra}
        return {**result, "state": "winner", "summary": said}
    if conversion.low is not None and conversion.high is not None:
        widest = max(-conversion.low, conversion.high) / rate
        if widest < WORTH_FINDING:
            said = (
                "No winner: the arms turn visitors into buyers at rates within "
                f"{math.ceil(widest * 100)}% of each other."
            )
            return {**result, "state": "level", "summary": said}
    if not running:
        said = "No winner: it was stopped with too little traffic to tell."
    elif buyers < _TO_FORECAST or days < 1:
        said = (
            "Too early to tell. After the first day and a few orders, "
            "this will say how much longer it needs."
        )
    else:
        needed = max(statistics.buyers_needed(rate), 1.25 * buyers)
        left = result["days_left"] = math.ceil(days * (needed / buyers - 1))
        said = (
            f"Too early to tell. At this traffic, finding a difference of "
            f"{WORTH_FINDING:.0%} takes {_wait(left)}. A larger one would show sooner."
        )
    return {**result, "state": "too_early", "summary": said}


def _wait(days: int) -> str:
    if days > 730:
        return "more than two years"
    if days > 90:
        return f"about {days / 30:.0f} more months"
    return f"about {days} more days" if days > 1 else "about one more day"
