"""Products' names as words, and the products that differ only in colour or amount."""

import re
import sys
from collections.abc import Hashable, Iterable

import numpy as np

from shopplug.model import Ints
from shopplug.model.vocabulary import listed, pattern, plain, split
from shopplug.model.words import without_markup
from shopplug.training import type_table
from shopplug.training.data import Catalogue

_SAMPLE = 2_000
_PREFIX = re.compile(r"\w+( \w+)? - (?=(\S+ ){3})")
_QUANTITY = re.compile(r"\d+(?:x\d+)*(?:[a-z]{1,3})?")
_COUNTED = re.compile(
    r"\d+(?:[.,]\d+)? ?(?:[kmc]?[gl]|gm|ltr|oz|lb|[cm]m|[gt]b|pcs?|x|er|pack|stk|uds)\b"
    r"|\b(?:of|de|x|da|van) ?\d+\b"
)


class Names:
    def __init__(self, products: Catalogue, stated_language: str) -> None:
        self.plain = [plain(name) for name, _, _ in products.texts]
        self.words = [list(map(sys.intern, split(name))) for name in self.plain]
        self.language = _language(products, stated_language)
        prefixes = [_PREFIX.match(name) for name in self.plain]
        self._prefixed = [len(split(found[0])) if found else 0 for found in prefixes]
        languages = ("en", self.language)
        self._trimmings = {*listed("colour", languages), *listed("amount", languages)}
        self._parting = re.compile(r"\s[-–—]+\s|[|,;:()\[\]+&]")
        asides = [*listed("for", languages), *listed("with", languages)]
        self._aside = re.compile(pattern(asides))

    def parts(self, plain_text: str) -> list[list[str]]:
        """The words between dashes and commas, less what it is for or comes with."""
        parts = self._parting.split(plain_text)
        return [split(self._aside.split(part, 1)[0]) for part in parts]

    def trimmed(self, words: list[str]) -> list[str]:
        """Without the colours and amounts at the end."""
        end = len(words)
        while end > 1 and (
            words[end - 1] in self._trimmings or _QUANTITY.fullmatch(words[end - 1])
        ):
            end -= 1
        return words[:end]

    def without_trimmings(self, words: list[str]) -> list[str]:
        return [word for word in words if word not in self._trimmings]

    def telling(self, number: int, description: str) -> list[str]:
        """A product's words without colours, amounts, or a prefix such as "Used -"."""
        words = self.words[number][self._prefixed[number] :] + split(plain(description))
        return [word for word in self.without_trimmings(words) if not word.isdigit()]

    def twins(self, brands: Ints) -> Ints:
        """A code shared by products of one brand and name."""
        return _codes(map(tuple, self.words), brands)

    def families(self, brands: Ints) -> Ints:
        """A code shared by a product's colours and pack sizes."""
        cores = (
            tuple(self.without_trimmings(split(_COUNTED.sub(" ", name))))
            for name in self.plain
        )
        return _codes(cores, brands)


def _language(products: Catalogue, stated: str) -> str:
    words = set[str]()
    for at in range(0, len(products), len(products) // _SAMPLE + 1):
        name, _, description = products.texts[at]
        # A name of one word is a model's. Longer ones may be English in any shop.
        opening = "" if " " in name else without_markup(description[:300])
        words.update(split(plain(f"{name} {products.tags[1][at]} {opening}")))
    return type_table.language_of(words, stated)


def _codes(names: Iterable[Hashable], brands: Ints) -> Ints:
    firsts: dict[Hashable, int] = {}
    keys = enumerate(zip(names, brands.clip(0).tolist(), strict=True))
    return np.array(
        [firsts.setdefault(key, at) if key[0] else at for at, key in keys], np.int32
    )
