"""What type of thing each product is: by the table, its category, or its name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from shopplug.model import Ints, Mask
from shopplug.model.vocabulary import plain, split
from shopplug.training.data import Catalogue
from shopplug.training.names import Names
from shopplug.training.type_table import HEAD_FIRST, Dictionary, Entry, Mention

#: The commonest so many types get a code. Tables of pairs grow with its square.
_MAX_TYPES = 600
#: The share of a category, or of the shop, that a doubtful word's department needs.
_SUPPORT = 0.1
_EDIBLE = ("food", "drinks")
#: A device costs this many times its cheaper accessories, and this share of the
#: dearer devices.
_DEVICE_TIMES, _DEVICE_SHARE = 5, 0.3

#: A category and its subcategory.
Category = tuple[str, str]


class ProductTypes(NamedTuple):
    #: By product. 0 is no known type.
    codes: Ints
    #: By code: the name, and the table's row unless the type is the shop's own.
    names: list[str]
    entries: list[Entry | None]

    def marked(self, mark: str) -> Mask:
        return np.array([bool(one and mark in one.marks) for one in self.entries])


def product_types(
    products: Catalogue, names: Names, dictionary: Dictionary
) -> ProductTypes:
    categories = list(zip(*products.tags[1:], strict=True))
    members = defaultdict(list)
    for number, category in enumerate(categories):
        members[category].append(number)
    reader = _Reader(names, dictionary, categories)
    found = _heads(
        [parts[0] if parts else [] for parts in reader.named], products.price
    )
    labels: list[Entry | str | None] = [None] * len(products)
    own_words = _head_words(
        names, products.tags[0], [at for at, own in enumerate(found) if not own]
    )
    for category, numbers in members.items():
        stated = reader.labelled(category[1], category) or reader.labelled(
            category[0], category
        )
        for at in numbers:
            found[at] = _preferred(found[at], stated) or reader.labelled(
                products.texts[at][1], category
            )
        counts = Counter(filter(None, (found[at] for at in numbers)))
        usual, count = counts.most_common(1)[0] if counts else (None, 0)
        title = (category[1] or category[0]).strip().casefold()
        broad = (
            not title
            or (len(counts) > 2 and counts.total() > len(numbers) / 4)
            or len(numbers) > max(30, 0.4 * len(products))
        )
        coherent = title and count >= max(3, 0.3 * len(numbers), 0.5 * counts.total())
        for at in numbers:
            own = found[at]
            if not (coherent and usual):
                labels[at] = own or (own_words.get(at) if broad else None) or title
            elif not own or (
                not stated and any(usual in part for part in reader.named[at])
            ):
                labels[at] = usual
            else:
                labels[at] = (
                    _preferred(own, usual) if count > 0.8 * counts.total() else own
                )
    common = [one for one, _ in Counter(filter(None, labels)).most_common(_MAX_TYPES)]
    code_of = {label: code for code, label in enumerate(common, 1)}
    return ProductTypes(
        np.array([code_of.get(label or "", 0) for label in labels], np.int32),
        ["", *(one if isinstance(one, str) else one.name for one in common)],
        [None, *(None if isinstance(one, str) else one for one in common)],
    )


class _Reader:
    """Gives each word the sense that the products around it bear out."""

    def __init__(
        self, names: Names, dictionary: Dictionary, categories: Sequence[Category]
    ) -> None:
        self._names, self._dictionary = names, dictionary
        self._mentions = cache(self._find)
        self.labelled = cache(self._labelled)
        self._departments: dict[Category | None, dict[str, float]] = defaultdict(
            lambda: defaultdict(float)
        )
        for name, category in zip(names.plain, categories, strict=True):
            for text in (name, *map(plain, filter(None, category))):
                for part in self._mentions(text):
                    sure = [s for s in part[0].senses if not s.doubtful]
                    if len(sure) == 1:
                        # Elsewhere than at the head, it may be a flavour or a motif.
                        say = (
                            1
                            if part[0].at_head or "main" in sure[0].entry.marks
                            else 0.3
                        )
                        for within in (category, None):
                            self._departments[within][sure[0].entry.department] += say
        # Where the table knows few names, nothing speaks against a doubtful word.
        self._unopposed = sum(self._departments[None].values()) < 0.1 * len(categories)
        self._support = cache(self._share)
        #: For each product, the types in each part of its name that has any.
        self.named = [
            list(filter(None, self._read(name, category)))
            for name, category in zip(names.plain, categories, strict=True)
        ]

    def _find(self, text: str) -> list[list[Mention]]:
        found = []
        for words in self._names.parts(text):
            # "Cream" and "box" are trimmings, unless nothing else says what it is.
            mentions = self._dictionary.mentions(words)
            if mentions and not mentions[0].at_head:
                mentions = (
                    self._dictionary.mentions(self._names.trimmed(words)) or mentions
                )
            if mentions:
                found.append(mentions)
        return found

    def _share(self, department: str, category: Category) -> float:
        near, anywhere = self._departments[category], self._departments[None]
        return near[department] / (sum(near.values()) + 2) + 0.5 * anywhere[
            department
        ] / (sum(anywhere.values()) + 2)

    def _read(
        self, text: str, category: Category, heads_only: bool = False
    ) -> Iterable[list[Entry]]:
        for part in self._mentions(text):
            beside = {
                s.entry.department for m in part for s in m.senses if not s.doubtful
            }
            found = []
            for senses, at_head, _ in part:
                best, most = None, _SUPPORT
                for entry, doubtful in senses if at_head or not heads_only else ():
                    support = self._support(entry.department, category)
                    if doubtful:
                        support += _SUPPORT * (
                            entry.department in beside
                            or (self._unopposed and at_head and len(senses) == 1)
                        )
                    elif entry.department in _EDIBLE:
                        # Milk, honey and coffee are also colours, scents and lotions.
                        support = sum(self._support(one, category) for one in _EDIBLE)
                        support -= _SUPPORT * (1 if at_head else 1.5)
                    else:
                        support += _SUPPORT * (2 if at_head else 0.8)
                    if support >= most:
                        best, most = entry, support
                if best:
                    found.append(best)
            yield found

    def _labelled(self, label: str, category: Category) -> Entry | None:
        """The type of a category or of keywords, if they name just one."""
        heads = {part[0] for part in self._read(plain(label), category, True) if part}
        return heads.pop() if len(heads) == 1 else None


def _preferred(named: Entry | None, stated: Entry | None) -> Entry | None:
    """A strainer under "Tea" is a strainer. A snowboard called Hammer is no hammer."""
    if not (named and stated):
        return named or stated
    close = named.department == stated.department or named.name in stated.goes_with
    return named if close and "main" not in named.marks else stated


def _is_device(entry: Entry) -> bool:
    return entry.department == "electronics" and "main" in entry.marks


def _heads(named: list[list[Entry]], prices: Sequence[float]) -> list[Entry | None]:
    """Each name's first type, but only the price tells a device from its accessory.

    Compare "Folio iPhone 8" and "Apple Watch with steel case".
    """
    found = [types[0] if types else None for types in named]
    naming = defaultdict(list)
    for number, types in enumerate(named):
        if device := next(filter(_is_device, reversed(types)), None):
            naming[device].append(number)
    for device, numbers in naming.items():
        others = {at: [t for t in named[at] if not _is_device(t)] for at in numbers}
        priced = [at for at in numbers if prices[at] > 0]
        alone = [prices[at] for at in priced if not others[at]]
        beside = [prices[at] for at in priced if others[at]]
        dear = max(_quantile(alone, 0.75), _quantile(alone + beside, 0.9))
        on_sale = dear >= _DEVICE_TIMES * _quantile(beside, 0.25) or len(alone) > len(
            beside
        )
        for at in numbers:
            if others[at]:
                is_one = on_sale and prices[at] >= _DEVICE_SHARE * dear
                found[at] = device if is_one else others[at][0]
            else:
                found[at] = device if on_sale and not prices[at] < dear / 12 else None
    return found


def _quantile(values: list[float], share: float) -> float:
    return float(np.quantile(values, share)) if values else 0.0


def _head_words(
    names: Names, brands: Sequence[str], numbers: list[int]
) -> dict[int, str]:
    """The word that several names end in, or begin with: a type of the shop's own."""
    ends = {}
    for number in numbers:
        maker, parts = split(plain(brands[number])), names.parts(names.plain[number])
        words = names.trimmed(max(parts[:2], key=lambda part: len(part) > 1))
        if words := [w for w in words if len(w) > 2 and w.isalpha() and w not in maker]:
            ends[number] = words[0], words[-1]
    side = 0 if names.language in HEAD_FIRST else -1
    # In a language that the table lacks, the end that repeats more says what it is.
    if len(numbers) > 0.8 * len(brands):
        side = min(
            (side, ~side), key=lambda end: len({pair[end] for pair in ends.values()})
        )
    counts = Counter(pair[side] for pair in ends.values())
    return {
        number: pair[side] for number, pair in ends.items() if counts[pair[side]] > 1
    }
