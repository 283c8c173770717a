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
_NEW_FOR = 90 * DAY


@once
def _measure(snapshot: Snapshot, name: str) -> tuple[Ints, Any, float]:
    """Products best first by a measure, its values, and the least value that is top."""
    values = np.zeros(len(snapshot.index.ids))
    if name == "added_at":
        values = snapshot.index.added_at + np.arange(len(values)) * 1e-6
    elif snapshot.model:
        facts = snapshot.model.facts
        own = facts.sessions if facts.sessions.any() else facts.orders
        values[: facts.size] = own if name == "views" else getattr(facts, name)
    order = np.argsort(-values, kind="stable")
    top = values[order[: max(8, int(len(order) * _TOP_SHARE))]]
    return order, values, float(top[top > 0].min(initial=np.inf))


def is_top(snapshot: Snapshot, number: int, measure: str = "interest") -> bool:
    _, values, least = _measure(snapshot, measure)
    return bool(values[number] >= least)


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
    added_at = context.snapshot.index.added_at
    # What came with the first import is not new, however recent that was.
    since = max(added_at.min(initial=np.inf) + 600, context.snapshot.made_at - _NEW_FOR)
    return _best_first(
        context,
        "added_at",
        lambda number: ("new" if added_at[number] > since else "catalogue", None),
    )


def recently_viewed(context: Context) -> Iterator[Candidate]:
    why = because("recently_viewed")
    return ((number, 1 / at, why) for at, number in enumerate(context.earlier[::-1], 1))


def _sharing(context: Context, tag: str, source: str) -> Iterator[Candidate]:
    codes = context.snapshot.index.tags[TAGS.index(tag)]
    if own := [code for code in codes[context.seeds].tolist() if code]:
        among = codes == own[0] if len(own) == 1 else np.isin(codes, own)
        yield from _best_first(context, "interest", because(source), among, zeros=True)


def same_category(context: Context) -> Iterator[Candidate]:
    yield from _sharing(context, "subcategory", "same_category")
    yield from _sharing(context, "category", "same_category")


def filling(context: Context) -> Iterator[Candidate]:
    """Every allowed product, the most sensible first, so that a panel is full."""
    yield from same_category(context)
    yield from _sharing(context, "brand", "same_brand")
    why = _said_of_top(context.snapshot, "interest", "popular")
    yield from _best_first(context, "interest", why, zeros=True)
