"""How often panels have cards that a merchant would not want to be seen with.

A hit rate cannot tell: it never asks about a product that has not sold.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from shopplug.evaluation.backtest.bench import Bench, Model, Panels
from shopplug.evaluation.backtest.relatedness import some
from shopplug.evaluation.backtest.sections import Column, Figure, Section
from shopplug.model.fit import CLASH

#: The cards that a shopper sees first.
CARDS = 4
_SEEDS = 400
_JUDGE = " Types and fits are shopplug's own reading, whose mistakes go unseen here."


def sections(bench: Bench, model: Model) -> Iterator[Section]:
    bench.say("Measuring: cards by a merchant's eye")
    seeds, facts = some(bench.products, _SEEDS), model.facts
    places = len(seeds) * min(CARDS, bench.n)

    def first_cards(methods: list[str], basket: bool) -> dict[str, Panels]:
        found = model.panels(
            methods, [[seed] for seed in seeds], basket=basket, fill=True
        )
        return {name: [panel[:CARDS] for panel in own] for name, own in found.items()}

    def cards_that(test: Callable[[int, int], object], panels: Panels) -> list[int]:
        pairs = zip(seeds, panels, strict=True)
        return [sum(bool(test(seed, card)) for card in panel) for seed, panel in pairs]

    def misfits(panels: Panels) -> Figure:
        counts = cards_that(
            lambda a, b: facts.fit_between[facts.fits[a], facts.fits[b]] == CLASH,
            panels,
        )
        return Figure(sum(map(bool, counts)) / len(seeds))

    def share(test: Callable[[int, int], object], panels: Panels) -> Figure:
        return Figure(sum(cards_that(test, panels)) / max(sum(map(len, panels)), 1))

    def same_type(seed: int, card: int) -> object:
        return facts.types[seed] == facts.types[card] != 0

    def too_dear(seed: int, card: int) -> object:
        return facts.log_price[card] > facts.dearest_add_on(facts.log_price[seed])

    pages: dict[str, Column] = defaultdict(dict)
    for name, own in first_cards(bench.page_methods, basket=False).items():
        repeating = sum(
            len(set(facts.families[panel])) <= len(panel) - 2 for panel in own
        )
        shown = Counter(card for panel in own for card in panel)
        pages["With a misfit"][name] = misfits(own)
        pages["With repeats"][name] = Figure(repeating / len(seeds))
        pages["With the most shown product"][name] = Figure(
            max(shown.values(), default=0) / len(seeds)
        )
    note = (
        f"Shares of pages, by their first {CARDS} cards; lower is better. A misfit is "
        "made for another wearer, age, animal, device or size. Repeats are two or more "
        "cards that are other cards in another colour or pack."
    )
    yield Section("Pages, by a merchant's eye", note + _JUDGE, len(seeds), dict(pages))

    baskets: dict[str, Column] = defaultdict(dict)
    for name, own in first_cards(bench.basket_methods, basket=True).items():
        baskets["Places filled"][name] = Figure(sum(map(len, own)) / places)
        baskets["Of the same type"][name] = share(same_type, own)
        baskets["Too dear"][name] = share(too_dear, own)
        baskets["With a misfit"][name] = misfits(own)
    note = (
        f"The first {CARDS} cards for a basket of one product. The same type is right "
        "only where shoppers buy several. Too dear is over twice the basket's price, "
        "unless it is cheap for this shop."
    )
    yield Section(
        "Baskets, by a merchant's eye", note + _JUDGE, len(seeds), dict(baskets)
    )
