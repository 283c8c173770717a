"""The model's format: plain arrays, shared by training and ranking.

Products are known by their `number` in the shop's file.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: A model of another format is ignored until `train` replaces it.
FORMAT = 5

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# A product's neighbours are a float32 matrix with a row for each. After these
# columns comes one for each table that the shop has data for, starting with the two
# that the catalogue gives.
NUMBER, AFFINITY, BOUGHT, VIEWED, TEXT, ADD_ON = range(6)

#: The most products of a basket or a session that steer the blend: the latest.
MAX_SEEDS = 30
#: The longest antecedent of a basket association.
MAX_ANTECEDENT = 3
TASKS = ("product", "session", "basket")
#: The tagged features of Belevselis and Tjortjis, in the order of `Facts.tags`.
TAGS = ("brand", "category", "subcategory")


#: An add-on may cost twice the basket's dearest product, or, while it is among the
#: shop's cheaper half, five times. The cheapest quarter is never too dear.
_ADD_ON_TIMES, _CHEAP_ADD_ON_TIMES = math.log(2.001), math.log(5.001)


@dataclass
class Labels:
    """What the catalogue says of each product, as arrays by number."""

    #: Codes for TAGS, a row for each. A blank has a code of its own.
    tags: Ints
    #: A row of codes for the finest category and one for the brand. 0 is a blank.
    ranges: Ints
    #: The log of the price, or the shop's median where there is none.
    log_price: Floats
    #: The place of the id in natural order. Products made together sit together.
    serial: Floats
    #: The type of thing that it is, 0 if unknown; and whether that is a main purchase,
    #: such as a sofa or a phone.
    types: Ints
    are_main: Mask
    #: Whom or what it is made for; and by two codes, how the second suits the first.
    fits: Ints
    fit_between: NDArray[np.int8]
    #: Codes shared by near-copies in text, by colours and pack sizes of one product,
    #: and by products of the very same brand and name.
    copies: Ints
    families: Ints
    twins: Ints

    @cached_property
    def size(self) -> int:
        return len(self.log_price)

    @cached_property
    def _quartiles(self) -> list[float]:
        return np.quantile(self.log_price, [0.25, 0.5]).astype(np.float32).tolist()

    def dearest_add_on(self, log_price: float) -> float:
        quarter, half = self._quartiles
        cheap = min(log_price + _CHEAP_ADD_ON_TIMES, half)
        return max(log_price + _ADD_ON_TIMES, cheap, quarter)


@dataclass
class Facts(Labels):
    """Those labels, and what the history adds."""

    tables: Sequence[str]
    trait_names: Sequence[str]
    #: Features of a candidate that hold whatever the seeds are, such as popularity.
    traits: Floats
    #: For each row of `ranges`, and for types, how much each code leads to each other.
    range_lift: Floats
    type_lift: Floats
    #: By two types, how well the second does as an add-on to the first; 0 if not.
    goes_with: Floats
    #: In a shop with a short menu, its latest orders: a row for each product, with a
    #: 1 in each order's column. Else empty. And what each order counts for.
    past_baskets: NDArray[np.uint8]
    basket_worth: Floats
    #: How little the history says of the product: 1 for nothing, towards 0 for much.
    obscurity: Floats
    #: How many orders and sessions have the product.
    orders: Floats
    sessions: Floats
    #: Recent sales; recent interest of any kind; and how sharply that has risen.
    sales: Floats
    interest: Floats
    rise: Floats

    # A request spends its time on calling numpy and on waiting for memory, so what is
    # read together lies together.

    @cached_property
    def by_product(self) -> Floats:
        """A row for each: tags, price, serial, then four codes, then traits."""
        compared = self.tags, self.log_price, self.serial
        columns = *compared, self.ranges, self.types, self.fits, self.traits
        return np.vstack(columns, dtype=np.float32, casting="unsafe").T.copy()

    @cached_property
    def type_relations(self) -> Floats:
        same = np.diag(np.arange(len(self.goes_with)) > 0)
        return np.stack([same, self.type_lift, self.goes_with], 1, dtype=np.float32)

    @cached_property
    def past_contents(self) -> NDArray[np.uint8]:
        return np.ascontiguousarray(self.past_baskets.T)

    @cached_property
    def width(self) -> int:
        return TEXT + len(self.tables)


def fingerprint(salt: bytes, ids: Sequence[str]) -> str:
    """Ties a model to the shop and to the numbering that it was trained on."""
    return blake2b("\n".join(ids).encode(), key=salt, digest_size=16).hexdigest()
