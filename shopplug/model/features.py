"""Seeds and their neighbours as candidates with features.

Training fits weights to these features, and ranking applies them.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shopplug.model import AFFINITY, NUMBER, TEXT, Facts, Floats, Ints, Mask
from shopplug.model.fit import CLASH

CANDIDATES = 100
#: In a session, each earlier product counts this much of the one after it.
_FADE = 0.6
#: A table's best is never taken to be weaker than this, or noise would count in full.
_FAINT = 0.3
#: So many past baskets vote, each with its likeness to this one to this power.
_NEAREST, _POWER, _SAMPLED = 150, 5, 10
#: Being made for one device relates two products. Negative fits count from the end.
_RELATED_BY_FIT = np.array([0, 0, 0.8, 0, 0], np.float32)
_PAIRWISE = (
    "brand",
    "category",
    "subcategory",
    "dearer",
    "price_gap",
    "serial",
    "category_lift",
    "brand_lift",
    "related",
    "type",
    "type_lift",
    "goes_with",
    "fit",
)
#: Rows of `features`, counted from the end.
RELATED, SAME_TYPE, GOES_WITH, FIT = -5, -4, -2, -1
_scratch = threading.local()


class Candidates(NamedTuple):
    numbers: Ints
    #: By seed, then candidate: that pair's row of neighbours, or zeros.
    pairs: Floats
    #: By candidate: the greatest of its rows, or in a session that with the last seed.
    peaks: Floats
    #: Each seed's share of the say.
    shares: Floats


def feature_names(facts: Facts, task: str) -> list[str]:
    views = ("sum", "best") if task == "product" else ("sum", "best", "focus")
    tables = [f"{table}.{view}" for view in views for table in facts.tables]
    if task == "basket" and len(facts.basket_worth):
        tables += ["nearest", "nearest.log"]
    return [*tables, *facts.trait_names, *_PAIRWISE]


def candidates(
    facts: Facts,
    task: str,
    seeds: Sequence[int],
    rows: Sequence[Floats],
    allowed: Mask,
    most: int = CANDIDATES,
) -> Candidates:
    """The likeliest allowed neighbours of the seeds, which are oldest first."""
    count = len(seeds)
    if count == 1:
        row, numbers = rows[0], rows[0][:, NUMBER].astype(np.intp)
        keep = allowed.take(numbers)
        if not keep.all():
            row, numbers = row.compress(keep, 0), numbers.compress(keep)
        return Candidates(numbers, row[None], row, _EVEN[1])

    shares = (_FADING if task == "session" else _EVEN)[count]
    stacked = np.concatenate([np.zeros((1, facts.width), np.float32), *rows])
    listed = stacked[1:, NUMBER].astype(np.intp)
    seed_of = _COUNTING[:count].repeat([len(row) for row in rows])
    # Each product is pooled at its last mention, which takes no sorting.
    mentions = np.arange(1, len(stacked))
    slots = _slots(len(allowed))
    slots[listed] = mentions
    slots[list(seeds)] = 0
    pooled = slots.take(listed)
    pull = stacked[1:, AFFINITY] * shares.take(seed_of) * allowed.take(listed)
    totals = np.bincount(pooled, pull, len(stacked))
    totals[0] = 0
    chosen = totals.nonzero()[0]
    if len(chosen) > most:
        chosen = chosen[totals.take(chosen).argpartition(-most)[-most:]]
    where = np.zeros((count, len(stacked)), np.intp)
    where[seed_of, pooled] = mentions
    pairs = stacked.take(where.take(chosen, 1), 0)
    peaks = pairs[-1] if task == "session" else pairs.max(0)
    return Candidates(listed.take(chosen - 1), pairs, peaks, shares)


def features(
    facts: Facts, task: str, seeds: Sequence[int], found: Candidates
) -> Floats:
    """A row for each of `feature_names`, and a column for each candidate."""
    numbers, pairs, peaks, shares = found
    count = len(seeds)
    total = focus = np.sqrt(peaks[:, TEXT:].T, order="C")
    if count > 1:
        mean = shares.dot(pairs.reshape(count, -1)).reshape(peaks.shape)
        total = np.sqrt(mean[:, TEXT:].T, order="C")
    best = total / np.maximum.reduce(total, 1, keepdims=True, initial=_FAINT)

    pairwise = np.empty((len(_PAIRWISE), len(numbers)), np.float32)
    codes, measures = facts.codes.take(numbers, 1), facts.measures.take(numbers, 1)
    tags, ranges, (prices, serials), traits = (
        codes[:3],
        codes[3:],
        measures[:2],
        measures[2:],
    )
    if count == 1:
        seed = seeds[0]
        own = facts.codes[:, seed, None]
        np.equal(tags, own[:3], out=pairwise[:3])
        price, apart = facts.log_price[seed], abs(serials - facts.serial[seed])
        lifts = [facts.range_lift[row, own.item(3 + row)] for row in (0, 1)]
    else:
        own, (own_prices, own_serials) = (
            facts.codes.take(seeds, 1),
            facts.measures[:2].take(seeds, 1),
        )
        pairwise[:3] = shares @ (tags[:, None] == own[:3, :, None])
        price, apart = (
            shares.dot(own_prices),
            np.minimum.reduce(abs(serials - own_serials[:, None])),
        )
        lifts = [
            shares.dot(facts.range_lift[row].take(own[3 + row], 0)) for row in (0, 1)
        ]
    np.abs(np.subtract(prices, price, out=pairwise[3]), out=pairwise[4])
    np.reciprocal(np.maximum(apart, 1), out=pairwise[5])
    pairwise[6], pairwise[7] = lifts[0].take(ranges[0]), lifts[1].take(ranges[1])
    # A session's earlier products do not say what the page is about.
    by_type, by_fit = relations(facts, seeds[-1:] if task == "session" else seeds)
    fit = by_fit.take(ranges[3])
    pairwise[SAME_TYPE:FIT], pairwise[FIT] = by_type.take(ranges[2], 1), fit
    related = np.maximum(pairwise[SAME_TYPE], 2 * focus[0] - 0.2)
    np.minimum(related + _RELATED_BY_FIT.take(fit), 1, out=pairwise[RELATED])

    tables = [total, best] if task == "product" else [total, best, focus]
    if task == "basket" and len(facts.basket_worth):
        tables.append(_nearest_baskets(facts, seeds, numbers))
    return np.concatenate((*tables, traits, pairwise))


def _nearest_baskets(facts: Facts, seeds: Sequence[int], numbers: Ints) -> Floats:
    """What else the most alike whole baskets had. It sees what pairs cannot."""
    alike = facts.past_baskets.take(seeds, 0).sum(0, np.uint8) * facts.basket_worth
    # The least likeness that counts is judged on a sample, which spares a sort.
    sample = np.sort(alike[::_SAMPLED])
    top = (alike >= max(sample[-_NEAREST // _SAMPLED :][0], 1e-3)).nonzero()[0]
    say = alike.take(top) ** _POWER
    share = say.dot(facts.past_contents.take(top, 0)).take(numbers) / (say.sum() + 1)
    return np.array([np.sqrt(share), np.log(share + 0.003)])


def relations(facts: Facts, seeds: Sequence[int]) -> tuple[Floats, Ints]:
    """How each type, and each fit, stands to the seeds.

    For types, three rows: being a seed's type, the lift, and doing as an add-on.
    """
    if len(seeds) == 1:
        (seed,) = seeds
        return facts.type_relations[facts.types.item(seed)], facts.fit_between[
            facts.fits.item(seed)
        ]
    owns = facts.types.take(seeds)
    rows = facts.type_relations.take(owns, 0)
    by_type = np.maximum.reduce(rows)
    by_type[1] = _EVEN[len(seeds)].dot(rows[:, 1])
    # What is in the basket already is an add-on only if it sells in twos.
    by_type[2, owns] = facts.goes_with.diagonal().take(owns)
    suits = facts.fit_between.take(facts.fits.take(seeds), 0)
    # A basket may be for two people, so suiting one product outweighs a clash.
    best = np.maximum.reduce(suits)
    best[(best <= 0) & (np.minimum.reduce(suits) == CLASH)] = CLASH
    return by_type, best


def _slots(size: int) -> Ints:
    slots = getattr(_scratch, "slots", None)
    if slots is None or len(slots) < size:
        slots = _scratch.slots = np.zeros(size, np.intp)
    return slots


def _shares(fade: float) -> list[Floats]:
    falling = [fade ** np.arange(count, dtype=np.float32)[::-1] for count in range(64)]
    return [weights / max(weights.sum(), 1) for weights in falling]


_EVEN, _FADING = _shares(1.0), _shares(_FADE)
_COUNTING = np.arange(64)
