"""What a customer's orders make likely, as of one moment."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from shopplug.model import Floats, Ints
from shopplug.model.habits import OF_BLEND, PRIOR, Habits, Past, profile
from shopplug.ranking.snapshot import Snapshot, once
from shopplug.settings import DAY, HOUR
from shopplug.store import customers

#: Only so many of a customer's latest orders are read.
MAX_ORDERS = 500
#: A product is said to be due between these shares of its usual interval.
_DUE = 0.8, 3
#: A history that ends this long before its training is an old export.
_STALE = 90 * DAY


@once
def _habits(snapshot: Snapshot) -> Habits:
    model = snapshot.model
    arrays = {"habits.lasts": model.facts.are_main, **model.arrays} if model else {}
    return Habits.of(arrays, len(snapshot.index.ids))


class Customer:
    def __init__(self, snapshot: Snapshot, past: Past, now: float) -> None:
        self._model, self._habits, self.past = snapshot.model, _habits(snapshot), past
        self._arrays = self._model.arrays if self._model else {}
        self._weights = self._arrays.get("customers.next", PRIOR)
        self._own = own = profile(self._habits, past, now)
        #: What they may buy again, with the share of its interval that has passed.
        self.again = dict(zip(own.numbers.tolist(), own.elapsed.tolist(), strict=False))
        self.lasting: list[int] = own.lasting.tolist()
        self._shifts: dict[str, Floats] = {}
        self._reasons: dict[int, tuple[str, int | None] | None] = {}

    def ranked(self) -> Iterator[tuple[int, float]]:
        """What their next order may hold, likeliest first."""
        scores = self._weights.dot(self._own.features)
        order = np.argsort(-scores, kind="stable")
        numbers = self._own.numbers.take(order)
        return zip(numbers.tolist(), scores.take(order).tolist(), strict=True)

    @cached_property
    def likeliest(self) -> Ints:
        """What joins any basket's candidates."""
        found = self._own.likeliest(self._weights)
        return found[found < (self._model.facts.size if self._model else 0)]

    def shift(self, task: str) -> Floats | None:
        """What their past adds to the blend's score of each product."""
        learnt = self._arrays.get(f"customers.{task}")
        if learnt is not None and task not in self._shifts:
            shift = np.zeros(len(self._habits.lasts), np.float32)
            shift[self._own.numbers] = learnt.dot(self._own.features[:OF_BLEND])
            self._shifts[task] = shift
        return self._shifts.get(task)

    def reason(self, number: int) -> tuple[str, int | None] | None:
        """What their past truly says for a product, if anything."""
        if (elapsed := self.again.get(number)) is not None:
            return "due" if _DUE[0] <= elapsed <= _DUE[1] else "bought_before", None
        if number not in self._reasons:
            habits, leading = self._habits, self._own.leading
            pull = habits.strengths[:, leading] * (
                habits.leads_to[:, leading] == number
            )
            pull = pull.sum(0) * self._own.say
            found = ("you_bought", leading.item(pull.argmax())) if pull.any() else None
            self._reasons[number] = found
        return self._reasons[number]

    def evidence(self, number: int) -> Iterator[str]:
        times = self.past.at[self.past.orders[self.past.products == number]]
        if len(times):
            yield f"In {len(times):,} of this customer's {len(self.past.at):,} orders."
        if elapsed := self.again.get(number):
            yield f"{elapsed:.0%} of its usual interval has passed."


def customer_of(snapshot: Snapshot, name: str, now: float) -> Customer | None:
    """None for one who has ordered nothing. Call it inside `Store.read`."""
    if not snapshot.settings.remember_customers:
        return None
    db = snapshot.index.store.db
    key = name, customers.orders_revision(db), now // HOUR
    try:
        return snapshot.customers[key]
    except KeyError:
        past = _past(snapshot, customers.bought(db, name, MAX_ORDERS), now)
    found = past and Customer(
        snapshot, past, max(_shops_time(snapshot, now), past.at[-1])
    )
    snapshot.customers.keep(key, found)
    return found


def _past(
    snapshot: Snapshot, orders: Sequence[tuple[float, list[str]]], now: float
) -> Past | None:
    index, times, baskets = snapshot.index, [], list[Any]()
    for at, ids in orders:
        if numbers := set(map(index.number, ids)).difference([None], index.charges):
            times.append(min(at, now))
            baskets.append(numbers)
    if not times:
        return None
    places = np.arange(len(times)).repeat([len(one) for one in baskets])
    return Past(np.array(times), np.array([n for one in baskets for n in one]), places)


def _shops_time(snapshot: Snapshot, now: float) -> float:
    """In an old export everything would be long overdue, so its clock is put back."""
    newest = snapshot.model and snapshot.model.arrays.get("customers.newest")
    return float(newest) if newest and now - newest > _STALE else now
