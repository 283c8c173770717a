"""Seeds and their neighbours as candidates with features.

Training fits weights to these features, and ranking applies them.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shopplug.model import AFFINITY, NUMBER, TEXT, Facts, Floats, Ints, Mask

CANDIDATES = 100
#: In a session, each earlier product counts this much of the one after it.
_FADE = 0.6
#: A table's best is never taken to be weaker than this, or noise would count in full.
_FAINT = 0.3
_PAIRWISE = (
    "brand",
    "category",
    "subcategory",
    "dearer",
    "price_gap",
    "serial",
    "category_lift",
    "brand_lift",
)
_scratch = threading.local()


class Candidates(NamedTuple):
    numbers: Ints
    #: By seed, then candidate: that pair's row of neighbours, or zeros.
    pairs: Floats
    #: Each seed's share of the say.
    shares: Floats


def feature_names(facts: Facts, task: str) -> list[str]:
    views = ("sum", "best") if task == "product" else ("sum", "best", "focus")
    tables = [f"{table}.{view}" for view in views for table in facts.tables]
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
        numbers = rows[0][:, NUMBER].astype(np.intp)
        keep = allowed.take(numbers)
        if keep.all():
            return Candidates(numbers, rows[0][None], _EVEN[1])
        return Candidates(numbers[keep], rows[0][keep][None], _EVEN[1])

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
    return Candidates(
        listed.take(chosen - 1), stacked.take(where.take(chosen, 1), 0), shares
    )


def features(
    facts: Facts, task: str, seeds: Sequence[int], found: Candidates
) -> Floats:
    """A row for each of `feature_names`, and a column for each candidate."""
    numbers, pairs, shares = found
    count = len(seeds)
    if count == 1:
        total = focus = np.sqrt(pairs[0, :, TEXT:].T, order="C")
    else:
        mean = shares.dot(pairs.reshape(count, -1)).reshape(pairs.shape[1:])
        total = np.sqrt(mean[:, TEXT:].T, order="C")
        peak = pairs[-1] if task == "session" else pairs.max(0)
        focus = np.sqrt(peak[:, TEXT:].T)
    best = total / total.max(1, keepdims=True, initial=_FAINT)

    pairwise = np.empty((len(_PAIRWISE), len(numbers)), np.float32)
    tags, serials = facts.tags.take(numbers, 1), facts.serial.take(numbers)
    if count == 1:
        seed = seeds[0]
        pairwise[:3] = tags == facts.tags[:, seed, None]
        price, apart = facts.log_price[seed], abs(serials - facts.serial[seed])
    else:
        own = np.array(seeds)
        pairwise[:3] = shares @ (tags[:, None] == facts.tags.take(own, 1)[..., None])
        price = shares.dot(facts.log_price.take(own))
        apart = abs(serials - facts.serial.take(own)[:, None]).min(0)
    gap = np.subtract(facts.log_price.take(numbers), price, out=pairwise[3])
    np.abs(gap, out=pairwise[4])
    np.reciprocal(np.maximum(apart, 1), out=pairwise[5])
    for row in (0, 1):
        codes, lifts = facts.ranges[row], facts.range_lift[row]
        lift = (
            lifts[codes[seed]]
            if count == 1
            else shares.dot(lifts.take(codes.take(own), 0))
        )
        pairwise[6 + row] = lift.take(codes.take(numbers))

    tables = (total, best) if task == "product" else (total, best, focus)
    return np.concatenate((*tables, facts.traits.take(numbers, 1), pairwise))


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
