"""Which products of the types that go with a product suit that very product."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from shopplug.model import Floats, Ints, Labels, Mask
from shopplug.model.fit import CLASH, NEUTRAL
from shopplug.training.sparse import Matrix

#: Add-ons kept for each product.
KEPT = 24
#: Seeds are scored against the best so many of each type, which are chosen from at
#: most so many. That keeps the work linear.
_POOL, _SEARCHED = 48, 1_500

# What a pair of products gains or loses, on the scale of how their types go together.
_NEVER = -9
_BY_FIT = np.array([_NEVER, -0.45, 0, 0.15, 0.3], np.float32)
_WORDS, _BRAND, _MADE_FOR, _SAME_DEPARTMENT = 0.6, 0.1, 0.2, 0.15
_DEARER, _SAME_AISLE, _SOLD_OUT, _ODDMENT, _UNFITTED = 0.2, 0.35, 0.4, 0.25, 0.3
#: For what is named for one model: with that model, and with any other product.
_ITS_MODEL, _OTHER_MODEL = 0.4, -0.7
#: Noise, so that equals take turns.
_TURNS = 0.05


class Models(NamedTuple):
    """By product, the models that its name has, and those that it says it is for."""

    named: Matrix
    wanted: Matrix

    def ties(self, seeds: Ints, others: Ints) -> Floats | float:
        if not (is_particular := np.diff(self.wanted.indptr)[others] > 0).any():
            return 0
        shared = (self.named[seeds] @ self.wanted[others].T).toarray()
        return np.where(shared, _ITS_MODEL, _OTHER_MODEL).astype("f") * is_particular


class AddOnScorer:
    def __init__(
        self,
        known: Labels,
        words: Matrix,
        made_for: Matrix,
        on_sale: Mask,
        fitted: Mask,
        models: Models,
        members: Sequence[Ints],
    ) -> None:
        """`fitted` and `members` are by type."""
        self._known, self._words, self._made_for = known, words, made_for.T.tocsr()
        self._dearest = np.array(
            [*map(known.dearest_add_on, known.log_price.tolist())], "f"
        )
        self._fitted, self._models = fitted[known.types], models
        self._chance = chance = np.random.default_rng(0)
        self._merit = _merit(known, on_sale) + np.float32(_NEVER) * (
            words.getnnz(1) == 0
        )
        self._lots = [
            [
                (lot, words[lot])
                for lot in np.array_split(
                    chance.permutation(own), len(own) // _SEARCHED + 1
                )
            ]
            for own in members
        ]

    def best(
        self, seeds: Ints, partners: list[int], sisters: Ints, goes_with: Floats
    ) -> tuple[Ints, Ints, Floats]:
        """For seeds of one type: seeds, add-ons and scores, the best of each partner.

        `sisters` are scored whether or not they are among their type's best.
        """
        types, words = self._known.types, self._words[seeds]
        # What suits all of these seeds: an HDMI cable has the words of monitors.
        usual = np.bincount(words.indices, words.data, words.shape[1]).astype(
            np.float32
        )
        usual /= np.linalg.norm(usual) + 1e-9
        others = np.union1d(self._pool(seeds, partners, usual), sisters)
        others = others[np.argsort(types[others], kind="stable")]
        offered, theirs = self._words[others], types[others]
        alike = (offered @ words.T).toarray().T + offered @ usual
        scores = self._scores(seeds, others, alike) + goes_with[theirs]

        # By type, then best first, so a column's place within its type is its rank.
        order = np.argsort(theirs * np.float32(30) - scores, 1)
        ranks = np.arange(len(others)) - theirs.searchsorted(theirs)
        top = order[:, ranks < max(3, KEPT // len(partners))]
        scores = np.take_along_axis(scores, top, 1)
        kept = np.argsort(-scores, 1)[:, :KEPT]
        top, scores = (np.take_along_axis(one, kept, 1) for one in (top, scores))
        rows, columns = (scores > _NEVER / 2).nonzero()
        scores = scores[rows, columns]
        # Among weak ties the order still counts, so none falls to nothing.
        scores = np.maximum(scores, 0.1 * np.exp(scores.clip(max=0.1) - 0.1))
        return seeds[rows], others[top[rows, columns]], scores

    def _pool(self, seeds: Ints, partners: list[int], usual: Floats) -> Ints:
        """Those of each type that best suit a few of the seeds."""
        lots = [
            own[self._chance.integers(len(own))]
            for own in map(self._lots.__getitem__, partners)
        ]
        pools = [lot for lot, _ in lots if len(lot) <= _POOL]
        if large := [one for one in lots if len(one[0]) > _POOL]:
            some = seeds[:: len(seeds) // (_POOL // 2) + 1]
            alike = 2 * np.concatenate([words @ usual for _, words in large])
            scores = self._scores(
                some, np.concatenate([lot for lot, _ in large]), alike
            )
            each, start = min(_POOL // len(some), KEPT), 0
            for lot, _ in large:
                block, start = scores[:, start : start + len(lot)], start + len(lot)
                pools.append(lot[block.argpartition(-each, 1)[:, -each:]].ravel())
        return np.concatenate(pools)

    def _scores(self, seeds: Ints, others: Ints, alike: Floats) -> Floats:
        known = self._known
        fit = known.fit_between[known.fits[seeds]].take(known.fits[others], 1)
        own, theirs = known.log_price[seeds, None], known.log_price[others]
        made_for = self._made_for[known.types[seeds[0]]].toarray()[0, others]
        aisles, (brands, departments, _) = known.ranges[0], known.tags
        scores = _BY_FIT.take(fit - CLASH) + _WORDS * alike
        scores += self._merit[others] + _MADE_FOR * made_for
        scores += self._models.ties(seeds, others) * (fit <= NEUTRAL)
        scores += _TURNS * self._chance.random(scores.shape, np.float32)
        scores -= _DEARER * (theirs - own + 0.2).clip(0)
        for change, where in (
            (_BRAND, brands[seeds, None] == brands[others]),
            (
                -_SAME_AISLE,
                (aisles[seeds, None] == aisles[others]) & (aisles[others] > 0),
            ),
            (_SAME_DEPARTMENT, departments[seeds, None] == departments[others]),
            (-_UNFITTED, self._fitted[others] & (made_for == 0) & (fit <= NEUTRAL)),
            (_NEVER, theirs > self._dearest[seeds, None]),
        ):
            scores += np.float32(change) * where
        return scores.clip(2 * _NEVER)


def _merit(known: Labels, on_sale: Mask) -> Floats:
    """A good add-on is in stock, not dear for its type, and not from the oddments."""
    table = pd.DataFrame(
        {"type": known.types, "aisle": known.ranges[0], "price": known.log_price}
    )
    dear = table["price"] - table.groupby("type")["price"].transform("median")
    aisle = table.groupby("aisle")["type"].transform("size")
    share = table.groupby(["aisle", "type"])["type"].transform("size") / aisle
    odd = 1 - share / share.groupby(known.types).transform("max")
    merit = _SOLD_OUT * (on_sale - 1.0) - _DEARER * dear.clip(0) - _ODDMENT * odd
    return merit.to_numpy(np.float32)
