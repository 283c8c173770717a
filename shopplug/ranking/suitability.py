"""Which candidates a merchant would stand by. Real orders overrule the catalogue."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from shopplug.model import BOUGHT, TEXT, Facts, Floats, Ints, Mask
from shopplug.model.diversity import TYPE_COST
from shopplug.model.features import FIT, GOES_WITH, RELATED, SAME_TYPE
from shopplug.model.fit import CLASH
from shopplug.ranking.context import Candidate, Context

#: Orders in common that vouch for a pair. Overruling a clash or a price takes more,
#: and this share of the seed's orders.
_VOUCHING, _OVERRULING, _OVERRULING_SHARE = 2, 3, 0.02
#: Text this alike ties two types: they share a theme or a model's name.
_THEME = 0.3
#: Above this obscurity, a product is in at most two orders or sessions.
_RARE = 0.3
#: Colours and pack sizes of one product that a panel shows while it has other things.
_OF_A_FAMILY = 2
_FIRST_ROW, _OF_A_TYPE = 4, 2
#: How far down the ranking other things are looked for.
_LOOKED_AT = 400


def suitable(
    context: Context,
    facts: Facts,
    seeds: list[int],
    numbers: Ints,
    values: Floats,
    peaks: Floats,
    scores: Floats,
) -> Mask | None:
    """Which candidates may be shown; None if all may.

    `values` are their features, and `peaks` their strongest ties to any seed.
    """
    obscurity = facts.obscurity.item(seeds[-1])
    is_rare = obscurity > _RARE and not context.wants_add_ons
    if not (context.wants_add_ons or is_rare or any(map(facts.fits.item, seeds))):
        return None
    bought, keep = peaks[:, BOUGHT], values[FIT] > CLASH
    if is_rare and facts.types.item(seeds[-1]):
        keep &= _about_its_product(context, facts, numbers, values, scores)
    if context.query.kind in ("similar", "replacement"):
        return keep
    orders = min(map(facts.orders.item, seeds))
    overruled = bought >= max(_OVERRULING, _OVERRULING_SHARE * orders)
    if not context.wants_add_ons:
        return keep | overruled

    main = facts.are_main.take(numbers)
    themed = (peaks[:, TEXT] >= _THEME) > np.maximum(values[SAME_TYPE], main)
    vouched = bought >= _VOUCHING
    tied = (values[GOES_WITH] > 0) | themed | vouched
    cheap = facts.log_price.take(numbers) <= dearest(context, facts, seeds)
    # Such as the coat that people buy with this hat.
    worth_it = np.where(themed, bought > 0, vouched > main)
    keep = (keep & tied & (cheap | worth_it)) | overruled
    # Nobody adds a phone on the way to pay for its case.
    if context.query.placement == "checkout":
        keep &= cheap
    return keep


def _about_its_product(
    context: Context, facts: Facts, numbers: Ints, values: Floats, scores: Floats
) -> Mask:
    """An order or two may be chance, so the unrelated get half the page at most."""
    keep = values[RELATED] > 0
    others = (~keep & (facts.interest.take(numbers) > 0)).nonzero()[0]
    keep[others[np.argsort(-scores.take(others))[: context.query.n // 2]]] = True
    return keep


def vouch(orders: float, sessions: float) -> bool:
    return orders >= _VOUCHING or sessions >= _OVERRULING


def dearest(context: Context, facts: Facts, seeds: list[int]) -> float:
    """The log of the most that an add-on to these may cost."""
    most = facts.dearest_add_on(max(map(facts.log_price.item, seeds)))
    return (
        max(most, math.log(context.shipping_gap[1])) if context.shipping_gap else most
    )


def varied(context: Context, found: Iterator[Candidate]) -> Iterator[Candidate]:
    """Put off a product's further colours and sizes, and its namesakes."""
    model = context.snapshot.model
    if model and context.snapshot.settings.diversity != 0:
        if not model.about["sells_families"]:
            found = _varied(context, model.facts, found)
        # Unless the shop's own orders argue for more of one type.
        _, type_cost = model.about["repeat_costs"]["basket"]
        if context.wants_add_ons and type_cost >= TYPE_COST:
            found = _opening_with_several_types(context, model.facts, found)
    return found


def _opening_with_several_types(
    context: Context, facts: Facts, found: Iterator[Candidate]
) -> Iterator[Candidate]:
    """A third of one type waits until the first row of cards is full."""
    shown, late = list[int](), []
    for candidate in islice(found, 3 * _FIRST_ROW):
        own = facts.types.item(number) if (number := candidate[0]) < facts.size else 0
        if own and shown.count(own) >= _OF_A_TYPE and not context.vouched_for(number):
            late.append(candidate)
            continue
        yield candidate
        shown.append(own)
        if len(shown) == _FIRST_ROW:
            break
    yield from late
    yield from found


def _varied(
    context: Context, facts: Facts, found: Iterator[Candidate]
) -> Iterator[Candidate]:
    size, late = facts.size, []
    families, copies = list[int](), list[int]()
    # A card named just like the page would look like a mistake.
    named = context.seeds if context.query.kind == "auto" else ()
    twins = {facts.twins.item(seed) for seed in named if seed < size}
    for candidate in islice(found, _LOOKED_AT):
        if (number := candidate[0]) < size:
            twin, family, copy = (
                facts.twins.item(number),
                facts.families.item(number),
                facts.copies.item(number),
            )
            repeats = max(families.count(family), copies.count(copy)) >= _OF_A_FAMILY
            if (repeats or twin in twins) and not context.vouched_for(number):
                late.append(candidate)
                continue
            twins.add(twin)
            families.append(family)
            copies.append(copy)
        yield candidate
    yield from late
    yield from found
