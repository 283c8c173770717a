"""Methods by text, by associations, and by one after the other, as in two papers.

Kaminskas, Bridge, Foping and Roche: "Product-Seeded and Basket-Seeded
Recommendations for Small-Scale Retailers". Belevselis and Tjortjis: "Promoting
Diversity in Content Based Recommendation using Feature Weighting and LSH".
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, repeat

import numpy as np

from shopplug.errors import InputError
from shopplug.model import (
    BOUGHT,
    MAX_ANTECEDENT,
    MAX_SEEDS,
    NUMBER,
    VIEWED,
    Floats,
)
from shopplug.ranking import lists, search
from shopplug.ranking.context import Candidate, Context, Method, Why, because
from shopplug.ranking.reasons import together

_SEARCHED = 200


def _by_score(numbers: Floats, scores: Floats, why: Why) -> Iterable[Candidate]:
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    return zip(numbers[order].astype(int).tolist(), scores[order].tolist(), repeat(why))


def text(context: Context, tagged: bool = False) -> Iterator[Candidate]:
    """Equation 1: the cosine of name, keywords and description."""
    for seed in context.seeds:
        numbers, scores = search.cosines(
            context.snapshot, seed, tagged=tagged, most=_SEARCHED + context.query.n
        )
        yield from zip(
            numbers.tolist(), scores.tolist(), repeat(because("similar", seed))
        )


def associations(context: Context) -> Iterator[Candidate]:
    """Equation 2: the share of the seed's sessions that have the other product."""
    if (
        (model := context.snapshot.model)
        and context.seeds
        and context.snapshot.knows(seed := context.seeds[0])
    ):
        viewing = model.about["associations_from"] == "views"
        (row,) = model.neighbours([seed])
        row = row[
            row[:, VIEWED if viewing else BOUGHT] >= model.about["least_together"]
        ]
        counts = row[:, VIEWED if viewing else BOUGHT]
        own = (model.facts.sessions if viewing else model.facts.orders)[seed]
        times = dict(zip(row[:, NUMBER].tolist(), counts.tolist(), strict=True))
        verb = "viewed" if viewing else "bought"
        yield from _by_score(
            row[:, NUMBER],
            counts / max(own, 1),
            lambda n: (together(verb, times[n]), seed),
        )


def weighted(context: Context) -> Iterator[Candidate]:
    """The cosine with weighted brand and categories, found exactly."""
    return text(context, tagged=True)


def lsh(context: Context) -> Iterator[Candidate]:
    """The same cosine, among the candidates of an LSH Forest."""
    model = context.snapshot.model
    # If a setting or an experiment chose it, the next training builds the index.
    if model and not model.about["lsh"] and not context.snapshot.controls.uses_lsh:
        raise InputError(
            "There is no LSH index. Use `shopplug train --lsh` or train(lsh=True)."
        )
    if (
        model
        and model.about["lsh"]
        and context.seeds
        and context.snapshot.knows(seed := context.seeds[0])
    ):
        (row,) = model.read("lsh", [seed], 2)
        yield from _by_score(row[:, 0], row[:, 1], because("similar", seed))
    else:
        yield from weighted(context)


def one_after_another(*methods: Method) -> Method:
    """A hybrid: each method fills the places that the one before left."""
    return lambda context: chain.from_iterable(method(context) for method in methods)


def aggregated(method: Method) -> Method:
    """Equation 5: in each seed's top N, the product in place k gets N - k points."""

    def aggregate(context: Context) -> Iterator[Candidate]:
        points: dict[int, int] = defaultdict(int)
        best: dict[int, tuple[int, Why]] = {}
        for seed in context.seeds[-MAX_SEEDS:]:
            found = _distinct(method(replace(context, seeds=[seed])), context)
            for place, (number, _, why) in enumerate(islice(found, context.query.n), 1):
                points[number] += context.query.n - place
                if number not in best or place < best[number][0]:
                    best[number] = place, why
        for number in sorted(points, key=lambda n: (-points[n], best[n][0])):
            yield number, points[number], best[number][1]

    return aggregate


def _distinct(found: Iterable[Candidate], context: Context) -> Iterator[Candidate]:
    seen = set(context.left_out)
    for candidate in found:
        if candidate[0] not in seen and context.rules.allowed[candidate[0]]:
            seen.add(candidate[0])
            yield candidate


def basket_associations(context: Context) -> Iterator[Candidate]:
    """Algorithm 1 and equation 6: a point for each antecedent length with a rule.

    Rules are filed under the first product of their antecedent, so a large basket
    costs a look-up for each product and not one for each subset.
    """
    if (model := context.snapshot.model) is None or not context.seeds:
        return
    rules = np.concatenate(
        model.read("associations", context.seeds, MAX_ANTECEDENT + 3)
    )
    antecedents = rules[:, :MAX_ANTECEDENT]
    rules = rules[np.isin(antecedents, [*context.seeds, -1]).all(1)]
    lengths: dict[int, set[int]] = defaultdict(set)
    strongest: dict[int, tuple[float, float, int]] = {}
    for *antecedent, consequent, confidence, support in rules.tolist():
        number, rule = int(consequent), (confidence, support, int(antecedent[0]))
        lengths[number].add(MAX_ANTECEDENT - antecedent.count(-1))
        strongest[number] = max(rule, strongest.get(number, rule))
    order = sorted(lengths, key=lambda n: (len(lengths[n]), strongest[n]), reverse=True)
    for number in order:
        _, support, seed = strongest[number]
        yield number, len(lengths[number]), because(together("bought", support), seed)


_hybrid = one_after_another(associations, text)

FOR_PRODUCTS: dict[str, Method] = {
    "text": text,
    "associations": associations,
    "associations+text": _hybrid,
    "associations+popularity": one_after_another(associations, lists.popularity),
    "weighted": weighted,
    "lsh": lsh,
}
FOR_BASKETS: dict[str, Method] = {
    "rank_aggregation": aggregated(_hybrid),
    "basket_associations": basket_associations,
    "basket_hybrid": one_after_another(basket_associations, aggregated(_hybrid)),
}
