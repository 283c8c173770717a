"""One card of a panel, and the names that choose how cards are found."""

import re
from typing import NamedTuple

from shopplug.errors import InputError
from shopplug.product import Product

MAX_CARDS = 1_000

#: What a panel is for. `auto` is whatever the shopper most likely wants next.
KINDS = (
    "auto",
    "similar",
    "bought_together",
    "replacement",
    "bestsellers",
    "trending",
    "new",
    "recently_viewed",
    "for_you",
    "buy_again",
)
#: The kinds that a customer's past changes.
PERSONAL_KINDS = ("auto", "for_you", "buy_again")
PRODUCT_METHODS = (
    "blend",
    "text",
    "associations",
    "popularity",
    "associations+text",
    "associations+popularity",
    "weighted",
    "lsh",
    "same_category",
    "hand_picked",
)
BASKET_METHODS = ("rank_aggregation", "basket_associations", "basket_hybrid")
METHODS = PRODUCT_METHODS + BASKET_METHODS
#: Where a panel is shown. A shop may name places of its own too.
PLACEMENTS = ("product", "basket", "replacement", "checkout", "email", "home")
PLACEMENT_NAME = "[a-z0-9][a-z0-9_-]{0,39}"


def check_placement(name: str) -> None:
    if name not in PLACEMENTS and not re.fullmatch(PLACEMENT_NAME, str(name)):
        raise InputError(
            "A placement is a name such as checkout or thank-you: "
            "up to 40 small letters, digits, - or _."
        )


class Recommendation(NamedTuple):
    product: Product
    #: Higher is better. Comparable within one panel only.
    score: float
    #: The evidence behind the card: a key under `reason` in the panel's phrases.
    source: str
    #: The source in a shopper's words, in the shop's language.
    reason: str
    #: The name of the product that the reason speaks of, if it speaks of one.
    because: str = ""
