"""What follows a method's own candidates, as far as the panel's heading stays true."""

from collections.abc import Iterator

import numpy as np

from shopplug.model import Facts, Ints, Mask
from shopplug.model.diversity import spread
from shopplug.model.features import relations
from shopplug.model.fit import CLASH, SAME_MODEL
from shopplug.ranking import lists, reasons
from shopplug.ranking.context import Candidate, Context, because
from shopplug.ranking.stand_ins import known_seeds
from shopplug.ranking.suitability import dearest

#: What an add-on loses for each better one of its type, on the scale of `goes_with`.
_TYPE_COST = 0.2


def filling(context: Context) -> Iterator[Candidate]:
    kind, model = context.query.kind, context.snapshot.model
    if context.wants_add_ons:
        seeds = known_seeds(context)
        yield from (
            _add_ons(context, model.facts, seeds)
            if model and seeds
            else _of_their_brands(context)
        )
        # Whoever narrows the panel to a category says that it goes with the basket.
        if (within := context.rules.within) is not None:
            yield from (
                (n, 0.0, because("catalogue")) for n in fittest(context, within)
            )
    elif kind in ("auto", "for_you", "similar", "replacement"):
        same_type, fit = _relations(context)
        fitting = fit > CLASH
        if same_type.any():
            yield from lists.among(
                context, same_type & fitting, because("similar", context.seeds[-1])
            )
        yield from lists.same_category(context, fitting)
        # With no product to be similar to, the panel promises nothing.
        if kind != "similar" or not context.seeds:
            if kind != "replacement" and model and (seeds := known_seeds(context)):
                yield from _add_ons(context, model.facts, seeds)
            yield from lists.sharing(context, "brand", fitting)
            yield from lists.among(context, fitting)
        # A product's page is full, if need be with what is made for someone else.
        if kind in ("auto", "for_you"):
            yield from lists.among(context, ~fitting)


def fittest(context: Context, products: Mask) -> Iterator[int]:
    """Those that do not clash with the seeds: the best fit, then the most popular."""
    _, fit = _relations(context)
    for level in range(SAME_MODEL, CLASH, -1):
        yield from (one[0] for one in lists.among(context, products & (fit == level)))


def _relations(context: Context) -> tuple[Mask, Ints]:
    """For every product: whether it is of the last seed's type, and its fit."""
    count, model = len(context.rules.allowed), context.snapshot.model
    same_type, fit = np.zeros(count, bool), np.zeros(count, np.int8)
    if model and (seeds := known_seeds(context)):
        facts = model.facts
        fit[: facts.size] = relations(facts, seeds)[1].take(facts.fits)
        if context.snapshot.knows(page := context.seeds[-1]):
            same_type[: facts.size] = facts.types == (facts.types[page] or -1)
    return same_type, fit


def _of_their_brands(context: Context) -> Iterator[Candidate]:
    """All that can be said without a model: the same brand, in another category."""
    _, *categories = context.snapshot.index.tags
    same = [np.isin(codes, codes[context.seeds]) for codes in categories]
    return lists.sharing(context, "brand", ~np.all(same, 0))


def _add_ons(context: Context, facts: Facts, seeds: list[int]) -> Iterator[Candidate]:
    by_type, by_fit = relations(facts, seeds)
    goes_with, fit = by_type[-1].take(facts.types), by_fit.take(facts.fits)
    right = (
        (goes_with > 0)
        & (fit > CLASH)
        & (facts.log_price <= dearest(context, facts, seeds))
    )
    numbers = (right & context.rules.allowed[: facts.size]).nonzero()[0]
    interest = facts.interest[numbers]
    scores = goes_with[numbers] + 0.2 * fit[numbers] + 0.2 * interest / (interest + 10)
    most = 10 * (context.query.n + len(context.left_out))
    best = np.argsort(-scores, kind="stable")[:most]

    def why(number: int) -> tuple[str, int | None]:
        return reasons.by_catalogue(context, number, context.seeds)

    ranked = zip(
        numbers[best].tolist(), scores[best].tolist(), [why] * len(best), strict=True
    )
    return spread(ranked, [(facts.types, _TYPE_COST)])
