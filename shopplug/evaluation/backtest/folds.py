"""Section 7 of Kaminskas et al.: five-fold recall of a product taken from a basket."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from shopplug.evaluation.backtest import measures
from shopplug.evaluation.backtest.bench import Bench, blind_to
from shopplug.evaluation.backtest.measures import Found
from shopplug.evaluation.backtest.sections import Column, Figure, Section, recalls

FOLDS = 5
#: The most baskets asked about in each fold: as many as the paper had.
_TESTED = 320


def five_fold(bench: Bench) -> Iterator[Section]:
    orders, chance = bench.history.orders, random.Random(0)
    several = (orders.lengths > 1).nonzero()[0].tolist()
    if len(several) < 2 * FOLDS:
        return
    chance.shuffle(several)
    parts: dict[str, list[Found]] = defaultdict(list)
    folds, covering, answering = list[int](), list[bool](), set[str]()
    for fold in range(FOLDS):
        bench.say(f"Measuring: baskets, fold {fold + 1} of {FOLDS}")
        own = several[fold::FOLDS]
        tested, everything = own[:_TESTED], np.arange(len(orders))
        rest = replace(bench.history, orders=orders.where(~np.isin(everything, own)))
        rest = blind_to(rest, orders.where(np.isin(everything, tested)))
        baskets = [list(dict.fromkeys(orders[order])) for order in tested]
        targets = [[one.pop(chance.randrange(len(one)))] for one in baskets]
        model = bench.train(rest.without_customers(), pages=False)
        panels = model.panels(bench.basket_methods, baskets, basket=True)
        answering.update(panels)
        empty = [list[int]()] * len(tested)
        for name in bench.basket_methods:
            parts[name].append(measures.found(panels.get(name, empty), targets))
        covering += map(bool, panels.get("basket_associations", empty))
        folds += [fold] * len(tested)

    results = {n: np.concatenate(own) for n, own in parts.items() if n in answering}
    covered, fold_of = np.array(covering), np.array(folds)
    columns = {"Recall": recalls(results), "SD": _spread(results, fold_of)}
    if covered.any():
        results = {name: right[covered] for name, right in results.items()}
        columns["Recall, covered"] = recalls(results)
        columns["SD, covered"] = _spread(results, fold_of[covered])
    note = (
        "How often the panel had the one product taken out of an order, and the "
        "standard deviation between folds. Basket associations cover "
        f"{covered.sum():,} of these orders. Folds are drawn at random, so a model "
        "may learn from later orders, and scores higher than it would in use."
    )
    yield Section("Baskets, in five folds", note, len(folds), columns)


def _spread(results: Mapping[str, Found], fold_of: Found) -> Column:
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    return {
        name: Figure(float(np.std([measures.recall(right[f]) for f in folds], ddof=1)))
        for name, right in results.items()
        if len(folds) > 1
    }
