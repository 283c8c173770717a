"""The types of the table that a product's own words name, and how surely."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from shopplug.model.vocabulary import plain
from shopplug.training.names import Names
from shopplug.training.type_table import Dictionary, Entry, Mention

#: The share of a category, or of the shop, that a doubtful word's department needs.
_SUPPORT = 0.1
#: A description that opens with more words than this opens with a sentence.
_SHORT = 6
_EDIBLE = ("food", "drinks")
#: A device costs this many times its cheaper accessories, and this share of the
#: dearer devices.
_DEVICE_TIMES, _DEVICE_SHARE = 5, 0.3

#: A category and its subcategory.
Category = tuple[str, str]


class Reading(NamedTuple):
    entry: Entry
    #: Whether the word stands where the language says what a thing is.
    at_head: bool
    #: Whether it often means something else.
    doubtful: bool


class Reader:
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
    ) -> Iterable[list[Reading]]:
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
                        best, most = Reading(entry, at_head, doubtful), support
                if best:
                    found.append(best)
            yield found

    def described(self, opening: str, category: Category) -> Reading | None:
        """From a description that begins by saying what the thing is."""
        phrase, *_ = self._names.parts(plain(opening).partition(".")[0])
        if not 0 < len(phrase) <= _SHORT:
            return None
        found = next(iter(self._read(" ".join(phrase), category, True)), [])
        return found[0] if found and not found[0].doubtful else None

    def _labelled(self, label: str, category: Category) -> Entry | None:
        """The type of a category or of keywords, if they name just one."""
        parts = self._read(plain(label), category, True)
        heads = {part[0].entry for part in parts if part}
        return heads.pop() if len(heads) == 1 else None


def _is_device(reading: Reading) -> bool:
    return reading.entry.department == "electronics" and "main" in reading.entry.marks


def heads(named: list[list[Reading]], prices: Sequence[float]) -> list[Reading | None]:
    """Each name's first type, but only the price tells a device from its accessory.

    Compare "Folio iPhone 8" and "Apple Watch with steel case".
    """
    found = [types[0] if types else None for types in named]
    naming = defaultdict(list)
    for number, types in enumerate(named):
        if device := next(filter(_is_device, reversed(types)), None):
            naming[device.entry].append(number)
    for entry, numbers in naming.items():
        device = Reading(entry, True, False)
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
