"""A product added since the training is stood in for by the one most like it."""

import numpy as np

from shopplug.model import ADD_ON, AFFINITY, MAX_SEEDS, NUMBER, TEXT, Floats
from shopplug.model.fit import FitReader
from shopplug.model.vocabulary import plain
from shopplug.ranking import search
from shopplug.ranking.context import Context
from shopplug.ranking.snapshot import Snapshot, once
from shopplug.store.model_file import ModelFile

#: The most untrained products of one basket whose text is looked up.
_MAX_SEARCHES = 3


def neighbours(
    snapshot: Snapshot, model: ModelFile, seeds: list[int]
) -> tuple[list[int], list[int], list[Floats]]:
    """The seeds that the model can speak for, their stand-ins, and their rows."""
    if max(seeds) < model.facts.size:
        return seeds, seeds, model.neighbours(seeds)
    searched = [seed for seed in seeds if not snapshot.knows(seed)][-_MAX_SEARCHES:]
    found = {}
    for seed in seeds:
        if snapshot.knows(seed):
            found[seed] = seed, model.neighbours([seed])[0]
        elif seed in searched and (stand_in := _stand_in(snapshot, model, seed)):
            found[seed] = stand_in
    return (
        list(found),
        [n for n, _ in found.values()],
        [row for _, row in found.values()],
    )


def known_seeds(context: Context) -> list[int]:
    """The context's seeds, each untrained one as its stand-in if it has one."""
    model, seeds = context.snapshot.model, context.seeds[-MAX_SEEDS:]
    if not (model and seeds):
        return []
    return (
        seeds
        if max(seeds) < model.facts.size
        else neighbours(context.snapshot, model, seeds)[1]
    )


@once
def _reader(snapshot: Snapshot, language: str, families: tuple[str, ...]) -> FitReader:
    return FitReader(language, families)


def _stand_in(
    snapshot: Snapshot, model: ModelFile, seed: int
) -> tuple[int, Floats] | None:
    """With a row of the products like the seed, and of the stand-in's add-ons."""
    numbers, cosines = search.cosines(snapshot, seed, tagged=True, most=40)
    if not len(numbers):
        return None
    about, (new,) = model.about, snapshot.index.products([seed])
    reader = _reader(snapshot, about["names_language"], tuple(about["device_families"]))
    labels = new.subcategory, new.category, new.keywords
    own = {str(v) for v in reader.read(plain(new.name), new.id, labels, new.attributes)}
    # The men's jacket may have the nearest name, but cannot speak for the women's.
    stand_in = max(
        numbers.tolist(),
        key=lambda n: (
            -len((own ^ {*about["fit_names"][model.facts.fits[n]]}) - {"adult"})
        ),
    )
    (theirs,) = model.neighbours([stand_in])
    theirs = theirs[theirs[:, ADD_ON] > 0]
    listed = np.union1d(numbers, theirs[:, NUMBER])
    row = np.zeros((len(listed), model.facts.width), np.float32)
    row[listed.searchsorted(numbers), TEXT] = cosines
    row[listed.searchsorted(theirs[:, NUMBER]), ADD_ON] = theirs[:, ADD_ON]
    row[:, NUMBER], row[:, AFFINITY] = listed, row[:, TEXT] + row[:, ADD_ON]
    return stand_in, row
