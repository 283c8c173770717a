"""The catalogue at one revision: arrays for ranking, and products on demand."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from itertools import repeat

import numpy as np
import orjson

from shopplug.cache import SharedCache
from shopplug.model import TAGS, Ints, Mask
from shopplug.model.not_merchandise import cause
from shopplug.product import Product
from shopplug.store import Store, catalogue

#: Roughly how many bytes of whole products a worker keeps at hand.
_BUDGET = 8_000_000
_MAX_OTHER_IDS = 20_000
_FEW_FREE = 0.2


def bytes_of(product: Product) -> int:
    """Roughly the memory that a product takes."""
    return (1_200 + len(product.description)) * (1 + len(product.variants))


class CatalogueIndex:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.revision = -1
        self.ids: list[str] = []
        self.eligible: Mask = np.zeros(0, bool)
        self.price = np.zeros(0)
        self.added_at = np.zeros(0)
        #: A row for each of TAGS. 0 is a blank; `codes` has the rest.
        self.tags: Ints = np.zeros((len(TAGS), 0), np.int32)
        self.codes: dict[str, int] = {"": 0}
        self.related: dict[int, list[str]] = {}
        #: What is not merchandise, with what it is instead.
        self.charges: dict[int, str] = {}
        self._numbers: dict[str, int] = {}
        self._other_ids = SharedCache[str, int | None](_MAX_OTHER_IDS)
        # All revisions share the products at hand. One that changes gets a new key.
        self._keys: list[int] = []
        self._products = SharedCache[int, Product](_BUDGET, bytes_of)

    def at(self, revision: int) -> CatalogueIndex:
        """A later index. Only what changed is read; this one stays as it is."""
        index = copy(self)
        index.revision, index._other_ids = revision, SharedCache(_MAX_OTHER_IDS)
        for name in ("ids", "related", "charges", "_numbers", "_keys"):
            setattr(index, name, copy(getattr(self, name)))
        for changed in catalogue.listings(self.store.db, self.revision):
            index._take(changed)
        return index

    def _take(self, changed: list[catalogue.Listing]) -> None:
        numbers, ids, listed, eligible, added_at, price, *tags, related, names = zip(
            *changed, strict=True
        )
        more = max(0, max(numbers) + 1 - len(self.ids))
        self.ids += [""] * more
        self._keys += [0] * more
        codes = self.codes
        coded = {
            text: codes.setdefault(text.strip().casefold(), len(codes))
            for text in sorted(set().union(*tags))
        }
        at = np.array(numbers)
        for name, values in (
            ("eligible", eligible),
            ("price", np.array(price, float)),
            ("added_at", added_at),
            ("tags", [[coded[text] for text in column] for column in tags]),
        ):
            old = getattr(self, name)
            new = np.concatenate(
                [old, np.zeros((*old.shape[:-1], more), old.dtype)], -1
            )
            new[..., at] = values
            setattr(self, name, new)
        for number, own_id, is_listed, links, name, brand, category in zip(
            numbers, ids, listed, related, names, *tags[:2], strict=True
        ):
            self.ids[number] = own_id
            self._keys[number] = self.revision << 32 | number
            self._numbers.pop(own_id, None)
            self.related.pop(number, None)
            self.charges.pop(number, None)
            if found := cause(name, brand, category):
                self.charges[number] = found
            if is_listed:
                self._numbers[own_id] = number
            if links:
                self.related[number] = orjson.loads(links)

    def kept_out(self) -> dict[int, str]:
        """What panels leave out unless it is pinned, with what it is."""
        free = (self.price == 0).nonzero()[0].tolist()
        # Where much costs nothing, that only means that prices are not published.
        if len(free) > _FEW_FREE * len(self.ids):
            free = []
        return dict.fromkeys(free, "free of charge") | self.charges

    def number(self, some_id: str) -> int | None:
        """The product that an id, variant id, SKU or platform id means."""
        number = self._numbers.get(some_id)
        if number is not None:
            return number
        try:
            return self._other_ids[some_id]
        except KeyError:
            found = catalogue.resolve(self.store.db, some_id)
        # A product added this very moment is not in this index yet.
        number = found[0] if found and found[0] < len(self.ids) else None
        self._other_ids.keep(some_id, number)
        return number

    def numbers(self, ids: Sequence[str]) -> Ints:
        """As `number`, for a great many. -1 stands for None."""
        found = np.fromiter(map(self._numbers.get, ids, repeat(-1)), np.intp, len(ids))
        for at in (found < 0).nonzero()[0].tolist():
            if (number := self.number(ids[at])) is not None:
                found[at] = number
        return found

    def products(self, numbers: Sequence[int]) -> list[Product]:
        found, missing = {}, []
        for number in numbers:
            try:
                found[number] = self._products[self._keys[number]]
            except KeyError:
                missing.append(number)
        if missing:
            for number, product in catalogue.by_number(self.store.db, missing).items():
                found[number] = product
                self._products.keep(self._keys[number], product)
        return [found[number] for number in numbers]

    def tagged(self, text: str, *names: str) -> Mask:
        """Products with this brand, or category, in any letter case."""
        code = self.codes.get(text.strip().casefold(), -1)
        return np.any([self.tags[TAGS.index(name)] == code for name in names], 0)
