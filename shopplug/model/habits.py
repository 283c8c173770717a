"""A customer's past as candidates with features.

Training fits weights to these features, and ranking applies them.
"""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from shopplug.model import AFFINITY, NUMBER, Floats, Ints, Mask
from shopplug.settings import DAY

#: What is assumed until orders say otherwise.
USUAL_REPEAT_RATE, USUAL_PACE, USUAL_INTERVAL = 0.2, 0.05, 30 * DAY
#: How many products each one leads to: that its buyers also buy, and as add-ons.
FOLLOWERS, ADD_ONS = 24, 8
#: Candidates: their own products, what the first few of these lead to, bestsellers.
_OWN, _LEADING, _LED_TO, _BESTSELLERS = 150, 100, 50, 30
#: Only so many of a customer's latest orders count: by half for each 3, and each 15.
MAX_ORDERS = 500
_BY_ORDERS = np.exp2(np.arange(1 - MAX_ORDERS, 1) / [[3], [15]])
#: So many of a customer's likeliest products join a basket's candidates.
_LIKELIEST = 40

#: Each feature, and the weight that a shop starts with for the next order.
FEATURES = {
    # These are 0 for what the customer has not bought.
    "bought": 1.0,
    "times": 0.2,
    "weeks": 0.2,
    "few_orders": 0.2,
    "many_orders": 0.2,
    "repeat_rate": 0.4,
    "pace": 0.0,
    "early": -1.5,
    "overdue": -0.2,
    "bought.sales": 0.0,
    "bought.loyalty": 1.2,
    "follows": 0.5,
    "add_on": 3.0,
    "has_one": -2.0,
    "sales.days": 0.3,
    "sales.weeks": 0.1,
    "sales.buyers": 0.0,
}
PRIOR = np.array([*FEATURES.values()], np.float32)
#: How many of them speak only of what was bought, and how many adjust the blend.
OF_OWN, OF_BLEND = 11, 13


class Past(NamedTuple):
    """A customer's orders, oldest first."""

    at: Any
    #: For each line, its product and the place of its order. No order has one twice.
    products: Ints
    orders: Ints


@dataclass
class Habits:
    """What all customers' orders say of each product. The last axis is its number."""

    #: The share of its returning buyers who bought it again.
    repeat_rate: Floats
    #: The share of its buyers' later orders that have it.
    pace: Floats
    #: Whether it is something that people buy only once.
    lasts: Mask
    #: The usual seconds between one customer's purchases of it; 0 if nobody knows.
    interval: Floats
    #: Rows for the last three of FEATURES.
    sales: Floats
    #: Its type or, failing that, its finest category. 0 is a blank.
    types: Ints
    #: FOLLOWERS and then ADD_ONS rows of products, and how strongly it leads to each.
    leads_to: Ints
    strengths: Floats

    @classmethod
    def of(cls, arrays: dict[str, Any], size: int) -> Self:
        """From a model's arrays. Of the products that they lack, nothing is known."""
        leads = FOLLOWERS + ADD_ONS, size
        blank = cls(
            repeat_rate=np.full(size, USUAL_REPEAT_RATE, "f"),
            pace=np.full(size, USUAL_PACE, "f"),
            lasts=np.zeros(size, bool),
            interval=np.zeros(size, "f"),
            sales=np.zeros((3, size), "f"),
            types=np.zeros(size, np.int32),
            leads_to=np.zeros(leads, np.int32),
            strengths=np.zeros(leads, "f"),
        )
        for name, whole in blank.arrays().items():
            if (known := arrays.get(name)) is not None:
                whole[..., : known.shape[-1]] = known
        return blank

    def arrays(self) -> dict[str, Any]:
        return {f"habits.{f.name}": getattr(self, f.name) for f in fields(self)}

    @cached_property
    def bestsellers(self) -> Ints:
        return best(self.sales[1], _BESTSELLERS)


class Profile(NamedTuple):
    #: Candidates, their own first, and a column of FEATURES for each.
    numbers: Ints
    features: Floats
    #: By own candidate: how much of its usual interval has passed; 0 if not known.
    elapsed: Floats
    #: What they have and will not need again.
    lasting: Ints
    #: The products of theirs that lead to others, and the say of each.
    leading: Ints
    say: Floats

    def likeliest(self, weights: Floats) -> Ints:
        """The candidates that a basket's panel considers too."""
        return self.numbers.take(np.argsort(-weights.dot(self.features))[:_LIKELIEST])


def profile(habits: Habits, past: Past, now: float) -> Profile:
    own, line = np.unique(past.products, return_inverse=True)
    age = np.maximum(now - past.at, 0)
    by_order = _BY_ORDERS[:, -len(age) :]
    fades = np.exp2(age / (-20 * DAY)), *by_order / by_order.sum(1, keepdims=True)
    weeks, few, many = (np.bincount(line, one.take(past.orders)) for one in fades)
    times, share = np.bincount(line), few + many
    lasts = habits.lasts.take(own) & (times == 1)

    leading = best(share, _LEADING)
    say = np.sqrt(share.take(leading) / share.sum())
    leaders = own.take(leading)
    follows, add_on = _led_to(habits, leaders, say, lasts.take(leading))
    others = follows + 0.1 * add_on
    others[habits.bestsellers] += 1e3
    others[own] = 0
    kept = best(share * habits.repeat_rate.take(own) * ~lasts, _OWN)
    again = own.take(kept)
    numbers = np.concatenate([again, best(others, _LED_TO + _BESTSELLERS)])

    first, last = first_and_last(line, age.take(past.orders), len(own)).take(kept, 1)
    times, usual = times.take(kept), habits.interval.take(again)
    # The product's usual interval counts as one of the customer's own.
    gaps = times - 1 + (usual > 0)
    interval = (first - last + usual) / np.maximum(gaps, 1)
    elapsed = last / np.where(gaps, np.maximum(interval, DAY), USUAL_INTERVAL)

    values = np.zeros((len(FEATURES), len(numbers)), np.float32)
    mine, rate = values[:OF_OWN, : len(kept)], habits.repeat_rate.take(again)
    mine[0], mine[-1] = 1, math.log((len(line) + 1) / len(own))
    mine[1:-1] = [
        np.log(times),
        *np.log1p(np.array([weeks, 30 * few, 30 * many]).take(kept, 1)),
        np.log(rate / (1 - rate)) / times,
        np.log(habits.pace.take(again)) / times,
        np.maximum(1 - elapsed, 0) ** 2,
        np.log(np.maximum(elapsed, 1)),
        habits.sales[1].take(again),
    ]
    lasting = own[lasts]
    owned = habits.types.take(lasting)
    values[OF_OWN] = np.log1p(100 * follows.take(numbers))
    values[OF_OWN + 1] = np.sqrt(add_on.take(numbers) / say.sum())
    if owned.any():
        values[OF_OWN + 2] = np.isin(habits.types.take(numbers), owned[owned > 0])
    values[OF_OWN + 3 :] = habits.sales.take(numbers, 1)
    return Profile(numbers, values, elapsed * (gaps > 0), lasting, leaders, say)


def _led_to(habits: Habits, own: Ints, say: Floats, lasts: Mask) -> tuple[Any, Any]:
    """By product, how strongly these lead to it: as followers, and as add-ons."""
    led, pull = habits.leads_to.take(own, 1), habits.strengths.take(own, 1) * say
    # Add-ons are for what they own, not for what they have used up.
    pull[FOLLOWERS:] *= lasts
    follows, add_ons = (
        np.bincount(led[part].ravel(), pull[part].ravel(), len(habits.lasts))
        for part in (np.s_[:FOLLOWERS], np.s_[FOLLOWERS:])
    )
    return follows, add_ons


def first_and_last(groups: Ints, values: Any, count: int) -> Any:
    """A row of each group's first value, and one of its last."""
    found = np.empty((2, count), values.dtype)
    # Of the values that are put in one place, the last stays.
    found[0, groups[::-1]], found[1, groups] = values[::-1], values
    return found


def with_more(rows: list[Floats], numbers: Ints) -> list[Floats]:
    """Seeds' neighbours, with these made sure of a place among the candidates."""
    first = rows[0]
    more = np.zeros((len(numbers), first.shape[1]), np.float32)
    more[:, NUMBER], more[:, AFFINITY] = numbers, 1e3
    if len(rows) == 1:
        more = more[(more[:, NUMBER, None] != first[:, NUMBER]).all(1)]
    # They go in front, since a product's last mention in a row is the one that counts.
    return [np.concatenate([more, first]), *rows[1:]]


def best(values: Any, most: int) -> Ints:
    """The places of the greatest values above 0, in no order."""
    found = (values > 0).nonzero()[0]
    if len(found) <= most:
        return found
    return found[values[found].argpartition(-most)[-most:]]
