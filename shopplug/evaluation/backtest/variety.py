"""Section 5 of Belevselis and Tjortjis, and how much of the catalogue gets shown."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from shopplug.evaluation.backtest import measures
from shopplug.evaluation.backtest.bench import Bench, Model, Panels
from shopplug.evaluation.backtest.latest import Split, runs
from shopplug.evaluation.backtest.relatedness import some
from shopplug.evaluation.backtest.sections import Column, Figure, Section, hit_rates
from shopplug.model import TAGS
from shopplug.training.data import Groups

WINDOWS = (1, 2, 3)
_STEPS_PER_RUN = 10
#: The paper's panel, and its weights of brand, category and subcategory.
_CARDS = 10
_SCENARIOS = (
    *((0.5, 1, 1), (1, 1, 1), (1.5, 1, 1), (1, 0.5, 1), (1, 1.5, 1), (1, 1, 0.5)),
    *((1, 1, 1.5), (0.5, 0.5, 1), (1.5, 1.5, 1), (0.5, 1, 0.5), (1.5, 1, 1.5)),
)
_PLURALS = ("Brands", "Categories", "Subcategories")


class Steps:
    """Views that others followed, each with the next few."""

    def __init__(self, sessions: Groups) -> None:
        chance, drawn = random.Random(0), []
        for cluster, run in enumerate(runs(sessions)):
            steps = [
                (cluster, seen[at : at + 1], seen[at + 1 : at + 1 + max(WINDOWS)])
                for seen in (run[session] for session in range(len(run)))
                for at in range(len(seen) - 1)
            ]
            drawn += chance.sample(steps, min(len(steps), _STEPS_PER_RUN))
        self._clusters, self.pages, self._next = zip(*drawn, strict=True)

    def hits(self, panels: dict[str, Panels]) -> dict[str, Column]:
        columns = {}
        for window in WINDOWS:
            wanted = [following[:window] for following in self._next]
            results = {n: measures.found(own, wanted) for n, own in panels.items()}
            columns[f"Window {window}"] = hit_rates(results, self._clusters)
        return columns


def next_views(bench: Bench, sessions: Split) -> Iterator[Section]:
    bench.say("Measuring: next views")
    steps = Steps(sessions.hidden)
    if panels := sessions.model.panels(bench.page_methods, steps.pages):
        note = (
            "How often a page's panel had one of the next 1, 2 or 3 products viewed, "
            "in the latest sessions, which training did not see."
        )
        yield Section("Next views", note, len(steps.pages), steps.hits(panels))


def weight_sweep(bench: Bench, sessions: Split | None) -> Iterator[Section]:
    tags = bench.index.tags
    used = [at for at, row in enumerate(tags) if len(np.unique(row[row > 0])) > 1]
    if not used:
        return
    pages = [[page] for page in some(bench.products)]
    steps = Steps(sessions.hidden) if sessions else None
    columns: dict[str, Column] = defaultdict(dict)
    followed = {}
    for weights in _SCENARIOS:
        if any(w != 1 for at, w in enumerate(weights) if at not in used):
            continue
        row = " / ".join(f"{weights[at]:g}" for at in used)
        bench.say(f"Measuring: weights {row}")
        model = bench.weighted(weights, _CARDS)
        panels = [top for top in _weighted(model, pages) if top] or [[]]
        for at in used:
            counts = [len(set(tags[at, top].tolist()) - {0}) for top in panels]
            columns[_PLURALS[at]][row] = Figure(float(np.mean(counts)), share=False)
        if steps:
            followed[row] = _weighted(model, steps.pages)
    note = (
        f"How many different ones there are among {_CARDS} cards of the method "
        "“weighted”, as the weights change."
    )
    if steps:
        columns.update(steps.hits(followed))
        note += " The windows are next-view hits."
    names = " / ".join(TAGS[at] for at in used).capitalize()
    yield Section("Weight sweep", note, len(pages), dict(columns), f"{names} weight")


def _weighted(model: Model, pages: Sequence[list[int]]) -> Panels:
    return [model.panel("weighted", page, basket=False, fill=False) for page in pages]


def reach(bench: Bench, model: Model) -> Iterator[Section]:
    bench.say("Measuring: coverage and novelty")
    pages, history = some(bench.products), bench.history
    panels = model.panels(bench.page_methods, [[page] for page in pages])
    groups = (history.orders, history.sessions)
    counts, total = sum(g.matrix.getnnz(0) for g in groups), sum(map(len, groups))
    columns: dict[str, Column] = defaultdict(dict)
    shown = {n: len({card for top in own for card in top}) for n, own in panels.items()}
    for name in sorted(shown, key=lambda name: -shown[name]):
        own = panels[name]
        columns["Coverage"][name] = Figure(shown[name] / len(bench.products))
        columns["Pages answered"][name] = Figure(sum(map(bool, own)) / len(own))
        if (bits := measures.novelty(own, counts, total)) is not None:
            columns["Novelty"][name] = Figure(bits, share=False)
    note = (
        f"Coverage is the share of the {len(bench.products):,} products that these "
        "pages' panels show. Novelty is in bits: each one more means cards that are "
        "half as often bought or viewed."
    )
    if columns:
        yield Section("Coverage and novelty", note, len(pages), dict(columns))
