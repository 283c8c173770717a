"""Each product's values of one attribute, for rules that ask for a match."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shopplug.model import TAGS, Ints, Mask
from shopplug.ranking.catalogue_index import CatalogueIndex
from shopplug.store import catalogue

_BETWEEN_VALUES = re.compile(r"\s*(?:[;|]|,(?!\d))\s*")


class AttributeValues(NamedTuple):
    revision: int
    #: By product, its place in `value_sets`. The first set is empty.
    codes: Ints
    value_sets: list[frozenset[str]]

    def clashing(self, seeds: Iterable[int]) -> Mask:
        """Products that share no value with the seeds, if those have any."""
        wanted = frozenset[str]().union(
            *(self.value_sets[self.codes[s]] for s in seeds)
        )
        apart = [bool(wanted) and wanted.isdisjoint(own) for own in self.value_sets]
        return np.array(apart).take(self.codes)


def values_of(
    index: CatalogueIndex, attribute: str, known: AttributeValues | None = None
) -> AttributeValues:
    """`attribute` is in small letters. Only what changed since `known` is read."""
    if attribute in TAGS:
        texts = [frozenset(filter(None, [text])) for text in list(index.codes)]
        return AttributeValues(index.revision, index.tags[TAGS.index(attribute)], texts)
    revision, before, value_sets = known or (-1, np.zeros(0, int), [frozenset[str]()])
    code_of = {values: code for code, values in enumerate(value_sets)}
    codes = np.pad(before, (0, len(index.ids) - len(before)))
    for number, own in catalogue.attributes(index.store.db, revision):
        if number < len(codes):
            text = ";".join(
                v for key, v in own.items() if key.strip().casefold() == attribute
            )
            values = frozenset(
                filter(None, _BETWEEN_VALUES.split(text.strip().casefold()))
            )
            codes[number] = code_of.setdefault(values, len(code_of))
    return AttributeValues(index.revision, codes, list(code_of))
