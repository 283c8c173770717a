"""Whom or what a product is made for: a wearer, an age, an animal, a device, a size."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from shopplug.model.vocabulary import listed, pattern, plain, split

#: How a candidate suits a seed. NARROWER is made for a device or an animal that the
#: seed says nothing of. SAME_MODEL is made for the very same device.
CLASH, NARROWER, NEUTRAL, SUITS, SAME_MODEL = range(-2, 3)

_VALUES = {
    "wearer": ("men", "women", "unisex"),
    "age": ("baby", "child", "adult"),
    "animal": ("dog", "cat", "bird", "rodent", "horse", "fish"),
}
BROAD = tuple(_VALUES)
_ATTRIBUTES = {
    "gender_attribute",
    "age_attribute",
    "animal_attribute",
    "device_attribute",
}
#: Training adds the families that the shop's own names speak of.
FAMILIES = (
    *("iphone", "ipad", "ipod", "macbook", "imac", "mac mini", "mac pro", "airpods"),
    *("apple watch", "galaxy", "pixel", "xperia", "redmi", "oneplus", "kindle"),
    *("gopro", "playstation", "xbox", "nintendo switch"),
)
LINE = "pro|air|mini|max|plus|ultra|lite|fe|nano|touch|tab|note|watch|hero|series"
_UNIT = r"""[gtm]b|mah|[wvmgl]|[cm]m|ml|kg|oz|[gm]hz|pack|pcs|x|k|pin|core"""
#: A model's number, which is no quantity and no year.
MODEL = (
    rf"(?:(?!20[0-3]\d)(?!\d+(?:\.\d)?(?:{_UNIT})\b)[a-z]{{0,2}}\d{{1,4}}(?:\.\d)?[a-z]{{0,2}}"
    r"(?!\.\d| (?:[gtm]b|mah|[cm]m|ml|kg|g|oz)\b)|x[sr]?|se)\b"
)
_PARTS = re.compile(rf"\b(?:({LINE})\b|({MODEL}))")
_NUMBERS = r"(?<![\d.,])([1-9]\d(?:[.,]\d)?(?: ?/ ?\d\d)*) ?"
_DIMENSIONS = re.compile(r"\b(\d{2,3}) ?[x×] ?(\d{2,3})(?!\d)")


class Value(NamedTuple):
    """Two values of a facet agree unless a part that both have differs."""

    facet: str
    name: str
    line: str = ""
    model: str = ""

    def __str__(self) -> str:
        words = " ".join(filter(None, self[1:]))
        return words if self.facet in (*BROAD, "device") else f"{words} ({self.facet})"


Fit = frozenset[Value]


class FitReader:
    def __init__(self, language: str, families: Iterable[str] = FAMILIES) -> None:
        self._languages = languages = ("en", language)
        self._words = {
            Value(facet, name): re.compile(pattern(listed(name, languages)))
            for facet, names in _VALUES.items()
            for name in names
        }
        every = [w for value in self._words for w in listed(value.name, languages)]
        self._any_word = re.compile(pattern(every))
        keys = [key for name in _ATTRIBUTES for key in listed(name)]
        self._telling_key = cache(re.compile(pattern(keys)).search)
        self._size_key = re.compile(pattern(listed("size"))).fullmatch
        part = rf"(?:(?:{LINE})\b|{MODEL})"
        self._device = re.compile(
            rf"\b({'|'.join(families)})(?![a-z])((?:[ _-]?{part}(?: ?[/,&] ?{part})*)*)"
        )
        self._purpose = re.compile(self._pattern("for") + "([^.;<]{1,60})")
        self._size = re.compile(self._pattern("size") + r"[.: ]+(\d+|x*[sml])\b")
        self._bed = {b: self._pattern(b) for b in ("single", "double", "queen", "king")}
        inch = "|".join(listed("inch", languages))
        self._units = {
            "mm": re.compile(_NUMBERS + r"mm\b"),
            "inch": re.compile(rf"""{_NUMBERS}(?:"|''|”|-?(?:{inch})\b)"""),
        }
        # Categories and tags repeat from product to product.
        self._labelled = lru_cache(4096)(self._said)

    def _pattern(self, name: str) -> str:
        return pattern(listed(name, self._languages))

    def purposes(self, plain_text: str) -> list[str]:
        """What follows each "for"."""
        return self._purpose.findall(plain_text)

    def read(
        self,
        name: str,
        handle: str,
        labels: Iterable[str],
        attributes: Mapping[str, str],
    ) -> set[Value]:
        """Each facet from the first to speak of it: attributes, the name, then labels.

        `name` is plain. `labels` are the categories and keywords, the narrowest first.
        """
        given = (v for key, v in attributes.items() if self._telling_key(plain(key)))
        sources = [
            self._labelled(" | ".join(given)) if attributes else (),
            self._said_plainly(name),
            self._said(handle.replace("-", " ")) if "-" in handle else (),
            *map(self._labelled, filter(None, labels)),
        ]
        found = set[Value]()
        for values in filter(None, sources):
            settled = {value.facet for value in found}
            found.update(value for value in values if value.facet not in settled)
        if Value("wearer", "unisex") in found:
            return {value for value in found if value.facet != "wearer"}
        return found

    def _said(self, text: str) -> list[Value]:
        return self._said_plainly(plain(text))

    def _said_plainly(self, text: str) -> list[Value]:
        found = list(self.devices(text))
        if words := " | ".join(self._any_word.findall(text)):
            found += [value for value, one in self._words.items() if one.search(words)]
        return found

    def devices(self, plain_text: str) -> Iterator[Value]:
        for family, rest in self._device.findall(plain_text):
            lines, models = list[str](), list[list[str]]()
            for line, model in _PARTS.findall(rest):
                if model:
                    # A 6s takes what a 6 takes.
                    models.append([re.sub(r"(?<=\d)s$|\.", "", model)])
                else:
                    (models[-1] if models else lines).append(line)
            # "8/7 Plus" are both Plus, and "13/13 Pro" are not.
            if len({one[0] for one in models}) == len(models) > 1 and not any(
                one[1:] for one in models[:-1]
            ):
                models = [one[:1] + models[-1][1:] for one in models]
            for line in lines or [""]:
                for one in models or [[]]:
                    yield Value("device", family, line, " ".join(one))

    def worn_sizes(self, name: str, attributes: Mapping[str, str]) -> list[str]:
        """Such as 42 or XL. A product that comes in several sizes fits anyone."""
        given = (v for key, v in attributes.items() if self._size_key(plain(key)))
        sizes = split(plain(" ".join(given))) or self._size.findall(name)
        return sizes if len(sizes) == 1 else []

    def measures(self, name: str) -> Iterator[tuple[str, str]]:
        """Each unit in a plain name, with its number."""
        for unit, measure in self._units.items():
            for numbers in measure.findall(name):
                yield from ((unit, n) for n in re.findall(r"(?<![.,\d])\d\d", numbers))
        yield from (("dimensions", "x".join(one)) for one in _DIMENSIONS.findall(name))
        yield from (
            ("bed", bed) for bed, word in self._bed.items() if re.search(word, name)
        )
