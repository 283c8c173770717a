"""The default method: every kind of evidence, weighted as the shop's history taught."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from shopplug.model import AFFINITY, BOUGHT, MAX_SEEDS, NUMBER, TEXT, Floats
from shopplug.model.diversity import spread
from shopplug.model.features import CANDIDATES, candidates, features
from shopplug.ranking import reasons, search
from shopplug.ranking.context import Candidate, Context, because
from shopplug.ranking.snapshot import Snapshot
from shopplug.store.model_file import ModelFile

#: The most untrained products of one basket whose text is looked up.
_MAX_SEARCHES = 3
#: Names this alike put a new product ahead of the trained ones.
_SISTER = 0.5


def blend(context: Context) -> Iterator[Candidate]:
    snapshot = context.snapshot
    seeds = (
        context.earlier + context.seeds
        if context.query.kind == "auto"
        else context.seeds
    )[-MAX_SEEDS:]
    if not seeds:
        return
    untrained = (
        []
        if snapshot.knows(seeds[-1])
        else search.untrained_matches(snapshot, seeds[-1])
    )
    why = because("similar", seeds[-1])
    yield from ((n, 100 * alike, why) for n, alike in untrained if alike >= _SISTER)
    if snapshot.model:
        yield from _scored(context, snapshot.model, seeds)
    yield from ((n, alike, why) for n, alike in untrained if alike >= _SISTER / 2)


def neighbours(
    snapshot: Snapshot, model: ModelFile, seeds: list[int]
) -> tuple[list[int], list[int], list[Floats]]:
    """The seeds that the model can speak for, their stand-ins, and their rows.

    A product added since the training is stood in for by the one most like it.
    """
    if max(seeds) < model.facts.size:
        return seeds, seeds, model.neighbours(seeds)
    searched = [seed for seed in seeds if not snapshot.knows(seed)][-_MAX_SEARCHES:]
    kept, stand_ins, rows = [], [], []
    for seed in seeds:
        if snapshot.knows(seed):
            stand_in, (row,) = seed, model.neighbours([seed])
        elif seed in searched:
            numbers, cosines = search.cosines(snapshot, seed, tagged=True, most=40)
            if not len(numbers):
                continue
            stand_in, row = (
                int(numbers[0]),
                np.zeros((len(numbers), model.facts.width), "f"),
            )
            row[:, NUMBER], row[:, AFFINITY], row[:, TEXT] = numbers, cosines, cosines
        else:
            continue
        kept.append(seed)
        stand_ins.append(stand_in)
        rows.append(row)
    return kept, stand_ins, rows


def _scored(
    context: Context, model: ModelFile, seeds: list[int]
) -> Iterator[Candidate]:
    seeds, stand_ins, rows = neighbours(context.snapshot, model, seeds)
    if not seeds:
        return iter(())
    if context.query.kind != "auto":
        task, purpose = "basket", context.query.kind
    elif context.query.basket:
        task = purpose = "basket"
    else:
        task = purpose = "session" if len(seeds) > 1 else "product"
    most = max(CANDIDATES, context.query.n + len(context.left_out))
    found = candidates(model.facts, task, seeds, rows, context.rules.allowed, most)
    scores = model.arrays[purpose].dot(features(model.facts, task, stand_ins, found))
    order = (-scores).argsort(kind="stable")
    numbers = found.numbers.take(order).tolist()
    evidence = found.pairs[:, :, BOUGHT : TEXT + 1].T

    def why(number: int) -> tuple[str, int | None]:
        at = order[numbers.index(number)]
        return reasons.strongest(context, number, seeds, evidence[:, at].tolist())

    ranked = zip(numbers, scores.take(order).tolist(), repeat(why))
    diversity = context.snapshot.settings.diversity
    if diversity is None:
        if learnt := model.about["copy_penalty"].get(purpose):
            return spread(ranked, [(model.facts.copies, learnt)])
    elif diversity:
        brands, aisles = model.facts.tags[0], model.facts.ranges[0]
        alike = [(model.facts.copies, 4.0), (brands, 1.0), (aisles, 0.5)]
        return spread(ranked, [(codes, cost * diversity) for codes, cost in alike])
    return ranked
