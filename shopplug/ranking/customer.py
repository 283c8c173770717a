"""What a customer's orders make likely, as of one moment."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shopplug.model import Floats, Ints, Mask
from shopplug.model.habits import MAX_ORDERS, OF_BLEND, PRIOR, Habits, Past, profile
from shopplug.ranking.snapshot import Snapshot, once
from shopplug.settings import DAY, HOUR
from shopplug.store import customers

#: A product is said to be due between these shares of its usual interval.
_DUE = 0.8, 3
#: A history that ends this long before its training is an old export.
_STALE = 90 * DAY
#: People buy several of a type if its products lead to each other this strongly.
_SEVERAL = 0.05


@once
def _habits(snapshot: Snapshot) -> Habits:
    model = snapshot.model
    arrays = {"habits.lasts": model.facts.are_main, **model.arrays} if model else {}
    return Habits.of(arrays, len(snapshot.index.ids))


@once
def _one_each(snapshot: Snapshot) -> Ints:
    """By product: its type, if it lasts and one of that type is enough. Else 0."""
    habits = _habits(snapshot)
    types = np.zeros(len(habits.lasts), np.intp)
    if model := snapshot.model:
        types[: model.facts.size] = model.facts.types
    to_its_type = (habits.strengths * (types[habits.leads_to] == types)).sum(0)
    buyers = np.expm1(habits.sales[2])
    several = np.bincount(types, buyers * (to_its_type - _SEVERAL)) > 0
    # In a type that is mostly bought again, a product that seems to last is just rare.
    used_up = np.bincount(types, buyers * (0.5 - habits.lasts)) > 0
    return types * (habits.lasts & ~(several | used_up)[types])


def needless(snapshot: Snapshot, known: "Customer") -> list[int]:
    """The products whose job is done by something that they own."""
    if not known.lasting:
        return []
    types = _one_each(snapshot)
    theirs = types[known.lasting]
    return np.isin(types, theirs[theirs > 0]).nonzero()[0].tolist()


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
            yield _how_often(len(times), len(self.past.at))
        if elapsed := self.again.get(number):
            yield _how_long(elapsed)


def _how_often(times: int, orders: int) -> str:
    if orders == 1:
        return "In this customer's only order."
    if times == orders:
        every = "both" if orders == 2 else f"all {orders:,}"
        return f"In {every} of this customer's orders."
    return f"In {times:,} of this customer's {orders:,} orders."


def _how_long(elapsed: float) -> str:
    if elapsed > _DUE[1]:
        return "Last bought far longer ago than its usual interval."
    if elapsed > 1.05:
        return f"{elapsed:.1f} times its usual interval has passed."
    if elapsed < 0.01:
        return "Hardly any of its usual interval has passed."
    return f"{min(elapsed, 1):.0%} of its usual interval has passed."


@dataclass(slots=True)
class _Remembered:
    customer: Customer | None
    #: When this was last known to be right.
    mark: customers.Mark


def customer_of(snapshot: Snapshot, name: str, now: float) -> Customer | None:
    """None for one who has ordered nothing. Call it inside `Store.read`."""
    if not snapshot.settings.remember_customers:
        return None
    db = snapshot.index.store.db
    key, mark = (name, now // HOUR), customers.mark(db)
    kept = snapshot.customers.get(key)
    if kept and not customers.may_differ(db, name, kept.mark, mark):
        kept.mark = mark
        return kept.customer
    past = _past(snapshot, customers.bought(db, name, MAX_ORDERS), now)
    found = past and Customer(
        snapshot, past, max(_shops_time(snapshot, now), past.at[-1])
    )
    snapshot.customers.keep(key, _Remembered(found, mark))
    return found


def _past(snapshot: Snapshot, bought: customers.Bought, now: float) -> Past | None:
    numbers, width = snapshot.index.numbers(bought.ids), len(snapshot.index.ids)
    # One number for each order and product, so that an order has none twice.
    lines = np.arange(len(bought.at)).repeat(bought.sizes) * width + numbers
    lines = np.sort(lines[_merchandise(snapshot).take(numbers)])
    if not len(lines):
        return None
    orders, products = np.divmod(lines[_begins(lines)], width)
    begins = _begins(orders)
    times = np.minimum(bought.at, now).take(orders[begins])
    return Past(times, products, begins.cumsum() - 1)


def _begins(in_order: Ints) -> Mask:
    return np.concatenate([[True], in_order[1:] != in_order[:-1]])


@once
def _merchandise(snapshot: Snapshot) -> Mask:
    """By product. The last place, -1, is for an id that means none."""
    found = np.ones(len(snapshot.index.ids) + 1, bool)
    found[[-1, *snapshot.index.charges]] = False
    return found


def _shops_time(snapshot: Snapshot, now: float) -> float:
    """In an old export everything would be long overdue, so its clock is put back."""
    newest = snapshot.model and snapshot.model.arrays.get("customers.newest")
    return float(newest) if newest and now - newest > _STALE else now
