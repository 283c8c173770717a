"""The default method: every kind of evidence, weighted as the shop's history taught."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from operator import indexOf

import numpy as np

from shopplug.model import BOUGHT, MAX_SEEDS, TEXT
from shopplug.model.diversity import TYPE_COST, spread
from shopplug.model.features import CANDIDATES, candidates, features
from shopplug.model.habits import with_more
from shopplug.ranking import reasons, search
from shopplug.ranking.context import Candidate, Context, because
from shopplug.ranking.stand_ins import neighbours
from shopplug.ranking.suitability import suitable, vouch
from shopplug.store.model_file import ModelFile

#: Names this alike put a new product ahead of the trained ones.
_SISTER = 0.5
#: What a customer's past must add to a score for it to need no tie to the basket.
_HABIT = 1.0


def blend(context: Context) -> Iterable[Candidate]:
    snapshot, seeds = context.snapshot, context.seeds
    if context.query.kind == "auto":
        seeds = context.earlier + seeds
    if not (seeds := seeds[-MAX_SEEDS:]):
        return ()
    scored = _scored(context, snapshot.model, seeds) if snapshot.model else ()
    if context.wants_add_ons or snapshot.knows(seeds[-1]):
        return scored
    why = because("similar", seeds[-1])
    untrained = search.untrained_matches(snapshot, seeds[-1])
    return chain(
        [(n, 100 * alike, why) for n, alike in untrained if alike >= _SISTER],
        scored,
        [(n, alike, why) for n, alike in untrained if alike >= _SISTER / 2],
    )


def _scored(
    context: Context, model: ModelFile, seeds: list[int]
) -> Iterator[Candidate]:
    query, facts = context.query, model.facts
    seeds, stand_ins, rows = neighbours(context.snapshot, model, seeds)
    if not seeds:
        return iter(())
    if query.kind != "auto":
        task, purpose = "basket", query.kind
    elif query.basket:
        task = purpose = "basket"
    else:
        task = purpose = "session" if len(seeds) > 1 else "product"
    most, known = max(CANDIDATES, query.n + len(context.left_out)), query.known
    shift = known.shift("basket" if query.basket else "product") if known else None
    if known and shift is not None and query.basket:
        more = known.likeliest[known.likeliest != seeds[0]]
        rows, most = with_more(rows, more), most + len(more)
    found = candidates(facts, task, seeds, rows, context.rules.allowed, most)
    values = features(facts, task, stand_ins, found)
    subjects = seeds if task == "basket" else seeds[-1:]
    obscurity = min(
        [facts.obscurity.item(s) if s < facts.size else 1 for s in subjects]
    )
    scores = np.array([1, obscurity], "f").dot(model.arrays[purpose]).dot(values)
    kept = suitable(
        context,
        facts,
        stand_ins[-len(subjects) :],
        found.numbers,
        values,
        found.peaks,
        scores,
    )
    habitual: set[int] = set()
    if shift is not None:
        added = shift.take(found.numbers)
        scores += added
        if query.basket:
            strong = added >= _HABIT
            habitual = set(found.numbers[strong].tolist())
            kept = None if kept is None else kept | strong
    order = (-scores).argsort(kind="stable")
    if kept is not None:
        order = order.compress(kept.take(order))
    # Few get as far as being looked at, so they become Python's numbers only then.
    numbers, ranked_scores = found.numbers.take(order).data, scores.take(order).data
    evidence = found.pairs[:, :, BOUGHT : TEXT + 1].transpose(1, 2, 0)
    strongest = reasons.chooser(context, facts, seeds, stand_ins)

    def place(number: int) -> int:
        return order.item(indexOf(numbers, number))

    def why(number: int) -> tuple[str, int | None]:
        said = strongest(number, *evidence[place(number)].tolist())
        if known and (number in known.again or said[1] is None):
            return known.reason(number) or said
        return said

    def vouched_for(number: int) -> bool:
        return number in habitual or (
            number in numbers
            and vouch(*found.peaks[place(number), BOUGHT:TEXT].tolist())
        )

    context.vouched_for = vouched_for
    ranked = zip(numbers, ranked_scores, repeat(why))
    copy_cost, type_cost = model.about["repeat_costs"][purpose]
    if context.wants_add_ons:
        type_cost = max(type_cost, obscurity * TYPE_COST)
    alike = [(facts.copies, copy_cost), (facts.types, type_cost)]
    if (diversity := context.snapshot.settings.diversity) is not None:
        costs = [(facts.copies, 4.0), (facts.tags[0], 1.0), (facts.ranges[0], 0.5)]
        alike = [(codes, cost * diversity) for codes, cost in costs] + alike[1:]
    return spread(ranked, [one for one in alike if one[1]])
