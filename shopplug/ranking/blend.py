"""The default method: every kind of evidence, weighted as the shop's history taught."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from shopplug.model import AFFINITY, BOUGHT, MAX_SEEDS, NUMBER, TEXT, Floats
from shopplug.model.diversity import spread
from shopplug.model.features import CANDIDATES, candidates, features
from shopplug.ranking import reasons, search
from shopplug.ranking.snapshot import Ask, Candidate, Snapshot, because
from shopplug.store.model_file import ModelFile

#: The most untrained products of one basket whose text is looked up.
_MAX_SEARCHES = 3
#: Names this alike put a new product ahead of the trained ones.
_SISTER = 0.5


def blend(ask: Ask) -> Iterator[Candidate]:
    snapshot = ask.snapshot
    seeds = (ask.earlier + ask.seeds if ask.kind == "auto" else ask.seeds)[-MAX_SEEDS:]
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
        yield from _scored(ask, snapshot.model, seeds)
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


def _scored(ask: Ask, model: ModelFile, seeds: list[int]) -> Iterator[Candidate]:
    seeds, stand_ins, rows = neighbours(ask.snapshot, model, seeds)
    if not seeds:
        return iter(())
    if ask.kind != "auto":
        task, purpose = "basket", ask.kind
    elif ask.basket:
        task = purpose = "basket"
    else:
        task = purpose = "session" if len(seeds) > 1 else "product"
    most = max(CANDIDATES, ask.n + len(ask.left_out))
    found = candidates(model.facts, task, seeds, rows, ask.allowed, most)
    scores = model.arrays[purpose].dot(features(model.facts, task, stand_ins, found))
    order = (-scores).argsort(kind="stable")
    numbers = found.numbers.take(order).tolist()
    evidence = found.pairs[:, :, BOUGHT : TEXT + 1].T

    def why(number: int) -> tuple[str, int | None]:
        at = order[numbers.index(number)]
        return reasons.strongest(ask, number, seeds, evidence[:, at].tolist())

    ranked = zip(numbers, scores.take(order).tolist(), repeat(why))
    diversity = ask.snapshot.settings.diversity
    if diversity is None:
        if learnt := model.about["copy_penalty"].get(purpose):
            return spread(ranked, [(model.facts.copies, learnt)])
    elif diversity:
        brands, aisles = model.facts.tags[0], model.facts.ranges[0]
        alike = [(model.facts.copies, 4.0), (brands, 1.0), (aisles, 0.5)]
        return spread(ranked, [(codes, cost * diversity) for codes, cost in alike])
    return ranked
