"""What knowing the customer adds: the same panels, asked with and without them."""

import random
from collections.abc import Iterator

import numpy as np

from shopplug.evaluation.backtest import measures
from shopplug.evaluation.backtest.bench import Bench
from shopplug.evaluation.backtest.latest import HIDDEN_SHARE, Split
from shopplug.evaluation.backtest.sections import Section, hit_rates
from shopplug.training.customers import returns

_MAX_ORDERS, _MAX_SEEDS = 1_500, 20


def tasks(bench: Bench, split: Split | None) -> Iterator[Section]:
    lines = bench.history.purchases
    if lines.empty:
        return
    since = split.hidden.at[0] if split else lines["at"].quantile(1 - HIDDEN_SHARE)
    if not (hidden := list(returns(lines, since, _MAX_ORDERS))):
        return
    bench.say("Predicting: returning customers' orders")
    model = split.model if split else bench.train(bench.history.before(since))
    chance, nexts, baskets = random.Random(0), [], []
    for one in hidden:
        known, order = model.customer(one.past, one.at), one.products.tolist()
        target, *seeds = chance.sample(order, min(len(order), _MAX_SEEDS + 1))
        panels = (model.panel("for_you", [], False, True, x) for x in (known, None))
        nexts.append((one.customer, [target], *panels))
        if seeds:
            panels = (model.panel("blend", seeds, True, True, x) for x in (known, None))
            baskets.append((one.customer, [target], *panels))
    for title, answer, cases in (
        ("A returning customer's next order", "a given product of it", nexts),
        ("A returning customer's basket", "the product taken out of it", baskets),
    ):
        if cases:
            who, wanted, *both = zip(*cases, strict=True)
            found = (measures.found(panels, wanted) for panels in both)
            results = dict(zip(("blend", "anonymous"), found, strict=True))
            note = (
                f"How often a panel of {bench.n} had {answer}, knowing the customer's "
                "earlier orders and not knowing them. Training did not see the order."
            )
            columns = {"Hit rate": hit_rates(results, np.array(who))}
            yield Section(title, note, len(cases), columns, independent=len(set(who)))
