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
    theirs = facts.by_product.take(numbers, 0).T.copy()
    aisles, brands, types, fits = theirs[5:9].astype(np.intp)
    if count == 1:
        own = facts.by_product[seeds[0], :, None]
        gaps = theirs[:5] - own[:5]
        pairwise[:3], pairwise[3] = np.logical_not(gaps[:3]), gaps[3]
        apart = abs(gaps[4])
        by_aisle = facts.range_lift[0, int(own.item(5))]
        by_brand = facts.range_lift[1, int(own.item(6))]
    else:
        own = facts.by_product.take(seeds, 0).T
        gaps = theirs[:5, None] - own[:5, :, None]
        apart = np.minimum.reduce(abs(gaps[4]))
        gaps[:3] = np.logical_not(gaps[:3])
        np.matmul(shares, gaps[:4], out=pairwise[:4])
        by_aisle, by_brand = shares @ facts.range_lift[_ROWS, own[5:7].astype(np.intp)]
    np.abs(pairwise[3], out=pairwise[4])
    np.reciprocal(np.maximum(apart, _ONE), out=pairwise[5])
    pairwise[6], pairwise[7] = by_aisle.take(aisles), by_brand.take(brands)
    # A session's earlier products do not say what the page is about.
    by_type, by_fit = relations(facts, seeds[-1:] if task == "session" else seeds)
    fit = by_fit.take(fits)
    pairwise[SAME_TYPE:FIT], pairwise[FIT] = by_type.take(types, 1), fit
    related = np.maximum(pairwise[SAME_TYPE], 2 * focus[0] - 0.2)
    np.minimum(related + _RELATED_BY_FIT.take(fit), _ONE, out=pairwise[RELATED])

    tables = [total, best] if task == "product" else [total, best, focus]
    if task == "basket" and len(facts.basket_worth):
        tables.append(_nearest_baskets(facts, seeds, numbers))
    return np.concatenate((*tables, theirs[9:], pairwise))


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
        own, fit = facts.types.item(seed), facts.fits.item(seed)
        return facts.type_relations[own], facts.fit_between[fit]
    owns = facts.types.take(seeds)
    rows = facts.type_relations.take(owns, 0)
    by_type = np.maximum.reduce(rows)
    by_type[1] = _EVEN[len(seeds)].dot(rows[:, 1])
    # What is in the basket already is an add-on only if it sells in twos.
    by_type[2, owns] = facts.goes_with.diagonal().take(owns)
    fits = list({*map(facts.fits.item, seeds)})
    if len(fits) == 1:
        return by_type, facts.fit_between[fits[0]]
    suits = facts.fit_between.take(fits, 0)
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
_COUNTING, _ROWS, _ONE = np.arange(64), np.array([[0], [1]]), np.ones((), np.float32)
