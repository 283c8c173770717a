"""The backtest proper: hide the latest history, and predict it from the rest."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from shopplug.evaluation.backtest import measures
from shopplug.evaluation.backtest.bench import Bench, Model, blind_to
from shopplug.evaluation.backtest.sections import Section, hit_rates
from shopplug.training.cases import cases
from shopplug.training.data import Groups

HIDDEN_SHARE = 0.2
#: Hidden orders or sessions are dealt into this many runs, each giving so many cases.
RUNS, _CASES_PER_RUN = 200, 10
#: For each source and task of `cases`: a title, and what the panel had to contain.
_TASKS = {
    "orders": {
        "product": ("Bought with a product", "a given other product of the order"),
        "basket": ("Completing a basket", "the product taken out of the order"),
    },
    "sessions": {
        "product": ("Viewed after a product", "the next product viewed"),
        "session": ("Viewed next in a session", "the next product viewed"),
    },
}


class Split(NamedTuple):
    #: `orders` or `sessions`.
    source: str
    #: The latest of them that have two products or more.
    hidden: Groups
    #: Trained on what came before.
    model: Model


def split(bench: Bench, source: str) -> Split | None:
    """None without two such orders or sessions at different times.

    Each source has a cut of its own, since years of orders may come with a week of
    views.
    """
    groups: Groups = getattr(bench.history, source)
    groups = groups.where(groups.lengths > 1)
    if len(groups) < 2 or groups.at[0] == groups.at[-1]:
        return None
    second = groups.at[groups.at > groups.at[0]][0]
    cut = max(groups.at[int(len(groups) * (1 - HIDDEN_SHARE))], second)
    hidden, earlier = groups.where(groups.at >= cut), bench.history.before(cut)
    if source == "orders":
        earlier = blind_to(earlier, hidden)
    bench.say(f"Training without the latest {len(hidden):,} {source}")
    return Split(source, hidden, bench.train(earlier))


def runs(groups: Groups) -> list[Groups]:
    """Neighbours in time stay together: they may be one shopper's, or one offer's."""
    count = min(len(groups), RUNS)
    run = np.arange(len(groups)) * count // len(groups)
    return [groups.where(run == number) for number in range(count)]


def tasks(bench: Bench, one: Split) -> Iterator[Section]:
    nothing = bench.history.before(-np.inf)
    drawn = [
        cases(replace(nothing, **{one.source: run}), -np.inf, np.inf, _CASES_PER_RUN)  # type: ignore[arg-type]
        for run in runs(one.hidden)
    ]
    since = datetime.fromtimestamp(one.hidden.at[0], ZoneInfo(bench.settings.timezone))
    for task, (title, answer) in _TASKS[one.source].items():
        asked = [(at, *case) for at, run in enumerate(drawn) for case in run[task]]
        if not asked:
            continue
        bench.say(f"Predicting: {title.lower()}")
        clusters, seeds, targets = zip(*asked, strict=True)
        basket, wanted = task == "basket", [(target,) for target in targets]
        methods = bench.basket_methods if basket else bench.page_methods
        panels = one.model.panels(methods, seeds, basket=basket, fill=True)
        results = {name: measures.found(own, wanted) for name, own in panels.items()}
        note = (
            f"How often a panel of {bench.n} had {answer}. The cases come from the "
            f"{len(one.hidden):,} {one.source} with several products since "
            f"{since:%Y-%m-%d}, which training did not see."
        )
        columns = {"Hit rate": hit_rates(results, clusters)}
        yield Section(title, note, len(asked), columns, independent=len(set(clusters)))
