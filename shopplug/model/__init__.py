"""The model's format: plain arrays, shared by training and ranking.

Products are known by their `number` in the shop's file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: A model of another format is ignored until `train` replaces it.
FORMAT = 2

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# A product's neighbours are a float32 matrix with a row for each. After these
# columns comes one for each table that the shop has data for, starting with text.
NUMBER, AFFINITY, BOUGHT, VIEWED, TEXT = range(5)

#: The most products of a basket or a session that steer the blend: the latest.
MAX_SEEDS = 30
#: The longest antecedent of a basket association.
MAX_ANTECEDENT = 3
TASKS = ("product", "session", "basket")
#: The tagged features of Belevselis and Tjortjis, in the order of `Facts.tags`.
TAGS = ("brand", "category", "subcategory")


@dataclass
class Facts:
    """What the model knows of each product by itself, as arrays by number."""

    tables: Sequence[str]
    trait_names: Sequence[str]
    #: Features of a candidate that hold whatever the seeds are, such as popularity.
    traits: Floats
    #: Codes for TAGS, a row for each. A blank has a code of its own.
    tags: Ints
    #: The log of the price, or the shop's median where there is none.
    log_price: Floats
    #: The place of the id in natural order. Products made together sit together.
    serial: Floats
    #: A row of codes for the finest category and one for the brand; and for each
    #: row, how much each code leads on to each other.
    ranges: Ints
    range_lift: Floats
    #: How many orders and sessions have the product.
    orders: Floats
    sessions: Floats
    #: Recent sales; recent interest of any kind; and how sharply that has risen.
    sales: Floats
    interest: Floats
    rise: Floats
    #: Near-copies share a code.
    copies: Ints

    @property
    def size(self) -> int:
        return len(self.log_price)

    @property
    def width(self) -> int:
        return TEXT + len(self.tables)


def fingerprint(salt: bytes, ids: Sequence[str]) -> str:
    """Ties a model to the shop and to the numbering that it was trained on."""
    return blake2b("\n".join(ids).encode(), key=salt, digest_size=16).hexdigest()
