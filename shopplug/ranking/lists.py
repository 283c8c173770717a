"""Lists that need no neighbours: bestsellers and the like, and what fills a panel."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np

from shopplug.model import TAGS, Ints, Mask
from shopplug.ranking.context import Candidate, Context, Why, because
from shopplug.ranking.snapshot import Snapshot, once
from shopplug.settings import DAY

#: "Popular" and "bestseller" are said only of this top share of the catalogue.
_TOP_SHARE = 0.25
#: ...and only from so many orders, or five times as many sessions.
_POPULAR = 3
#: One sale makes no bestseller, however few the others have.
_SOLD = 2
_NEW_FOR = 90 * DAY


@once
def _measure(snapshot: Snapshot, name: str) -> tuple[Ints, Any, Mask]:
    """Products best first by a measure, its values, and which are at its top."""
    values = np.zeros(len(snapshot.index.ids))
    enough = np.zeros(len(values), bool)
    if name == "added_at":
        added_at = snapshot.index.added_at
        # What came with the first import is not new, however recent that was.
        since = max(added_at.min(initial=np.inf) + 600, snapshot.made_at - _NEW_FOR)
        values = (added_at + np.arange(len(values)) * 1e-6) * (added_at > since)
    elif snapshot.model:
        facts = snapshot.model.facts
        own = facts.sessions if facts.sessions.any() else facts.orders
        values[: facts.size] = own if name == "views" else getattr(facts, name)
        enough[: facts.size] = facts.orders + facts.sessions / 5 >= _POPULAR
        if name == "sales":
            values[: facts.size] *= facts.orders >= _SOLD
        elif name == "rise":
            values *= enough
    order = np.argsort(-values, kind="stable")
    top = values[order[: max(8, int(len(order) * _TOP_SHARE))]]
    return order, values, enough & (values >= top[top > 0].min(initial=np.inf))


def is_top(snapshot: Snapshot, number: int, measure: str = "interest") -> bool:
    return bool(_measure(snapshot, measure)[2][number])


def _best_first(
    context: Context,
    measure: str,
    why: Why,
    among: Mask | None = None,
    zeros: bool = False,
) -> Iterator[Candidate]:
    order, values, _ = _measure(context.snapshot, measure)
    ranked = int(np.count_nonzero(values))
    stretches = [order[:ranked]]
    if zeros and ranked < len(order):
        # Each page starts elsewhere among the unranked, so that all get shown.
        turn = ranked + (sum(context.seeds) + bool(context.seeds)) % (
            len(order) - ranked
        )
        stretches += [order[turn:], order[ranked:turn]]
    for stretch in stretches:
        start, size = 0, 256
        while start < len(stretch):
            numbers = stretch[start : start + size]
            numbers = numbers[context.rules.allowed.take(numbers)]
            if among is not None:
                numbers = numbers[among.take(numbers)]
            for at in range(0, len(numbers), 32):
                few = numbers[at : at + 32]
                yield from zip(few.tolist(), values[few].tolist(), repeat(why))
            start, size = start + size, size * 4


def _said_of_top(snapshot: Snapshot, measure: str, source: str) -> Why:
    return lambda number: (
        source if is_top(snapshot, number, measure) else "catalogue",
        None,
    )


def popularity(context: Context) -> Iterator[Candidate]:
    """Kaminskas et al.: the most viewed, or without views the most ordered."""
    return _best_first(
        context, "views", _said_of_top(context.snapshot, "views", "popular")
    )


def bestsellers(context: Context) -> Iterator[Candidate]:
    return _best_first(
        context, "sales", _said_of_top(context.snapshot, "sales", "bestseller")
    )


def trending(context: Context) -> Iterator[Candidate]:
    return _best_first(context, "rise", because("trending"))


def new(context: Context) -> Iterator[Candidate]:
    return _best_first(context, "added_at", because("new"))


def recently_viewed(context: Context) -> Iterator[Candidate]:
    why = because("recently_viewed")
    return ((number, 1 / at, why) for at, number in enumerate(context.earlier[::-1], 1))


def sharing(
    context: Context, tag: str, within: Mask | None = None
) -> Iterator[Candidate]:
    codes = context.snapshot.index.tags[TAGS.index(tag)]
    if own := [code for code in codes[context.seeds].tolist() if code]:
        same = codes == own[0] if len(own) == 1 else np.isin(codes, own)
        why = because("same_brand" if tag == "brand" else "same_category")
        yield from among(context, same if within is None else same & within, why)


def same_category(context: Context, within: Mask | None = None) -> Iterator[Candidate]:
    yield from sharing(context, "subcategory", within)
    yield from sharing(context, "category", within)


def among(
    context: Context, products: Mask | None, why: Why | None = None
) -> Iterator[Candidate]:
    """The most popular first, then the rest in turns."""
    why = why or _said_of_top(context.snapshot, "interest", "popular")
    return _best_first(context, "interest", why, products, zeros=True)
