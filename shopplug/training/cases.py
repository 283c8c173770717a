"""Questions with known answers, drawn from a stretch of history."""

import random
from collections.abc import Iterator

from shopplug.training.data import Groups, History

#: Seeds, oldest first, and the product that came next or went with them.
Case = tuple[list[int], int]
_MAX_SEEDS = 20
_PER_ORDER = 3


def cases(
    history: History, since: float, until: float, most: int
) -> dict[str, list[Case]]:
    """For each task, at most `most` cases from the groups that began in a stretch.

    product: a product, and the next one viewed; with few views, another of its order.
    session: the products viewed so far, and the next.
    basket: an order, less one product.
    """
    chance = random.Random(0)
    session = [
        c
        for seen in _within(history.sessions, since, until, most)
        for c in _next_views(seen)
    ]
    basket = []
    for order in _within(history.orders, since, until, most):
        order = list(dict.fromkeys(order))
        for target in chance.sample(order, min(len(order), _PER_ORDER)):
            rest = [product for product in order if product != target]
            basket.append((chance.sample(rest, min(len(rest), _MAX_SEEDS)), target))
    single = session if len(session) * 4 >= len(basket) else basket
    found = {
        "product": [(seeds[-1:], target) for seeds, target in single],
        "session": [case for case in session if len(case[0]) > 1],
        "basket": basket,
    }
    return {
        task: chance.sample(some, min(len(some), most)) for task, some in found.items()
    }


def _within(
    groups: Groups, since: float, until: float, most: int
) -> Iterator[list[int]]:
    wanted = (
        (groups.at >= since) & (groups.at < until) & (groups.lengths > 1)
    ).nonzero()[0]
    return (groups[at] for at in wanted[-most:].tolist())


def _next_views(seen: list[int]) -> Iterator[Case]:
    for at, target in enumerate(seen[1:_MAX_SEEDS], 1):
        if target not in seen[:at]:
            yield list(dict.fromkeys(seen[at - 1 :: -1]))[::-1], target
