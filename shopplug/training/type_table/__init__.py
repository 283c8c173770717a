"""Types of product in ordinary retail, their names, and which go with which.

The table is model-labelled. Each CSV file has a row for each type:

- The first English word is the type's name. A word that ends in `?` often means
  something else, and counts only where the shop has more of that department.
- `marks`: `main` is a main purchase, which is no add-on unless a row lists it.
  `sized` must match in size. `fitted` is of use only with what it is made for.
  `men` and `women` say who wears it.
- `goes_with` lists its add-ons, the likeliest first.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import chain, product
from typing import NamedTuple

from stop_words import safe_get_stop_words

from shopplug.model.vocabulary import listed, plain, split
from shopplug.phrases import LANGUAGES

#: Languages that say what a thing is first, as in "funda de cuero".
HEAD_FIRST = ("fr", "es", "it")
COMPOUNDING = ("de", "nl")
#: No word of the table is longer.
_LONGEST = 30
_LINKS = {"de", "d", "du", "a", "da", "di", "del", "en", "l"}
#: Endings of the singular, each with what the plural may have in its place.
_PLURALS: dict[str, dict[str, tuple[str, ...]]] = {
    "en": {"": ("s",), "(?<=[sxho])": ("es",), "y": ("ies",), "fe?": ("ves",)},
    "de": {"": ("e", "n", "en", "er", "s")},
    "fr": {"": ("s",), "(?<=u)": ("x",)},
    "es": {"": ("s", "es")},
    "it": {
        "[oe]": ("i",),
        "a": ("e",),
        "(?<=[cg])o": ("hi",),
        "(?<=[cg])a": ("he",),
        "io": ("i",),
    },
    "nl": {
        "": ("s", "en"),
        r"([^aeiou])": (r"\1\1en",),
        r"([aeou])\1(.)": (r"\1\2en",),
    },
}


class Entry(NamedTuple):
    name: str
    department: str
    marks: frozenset[str]
    goes_with: tuple[str, ...]


class Sense(NamedTuple):
    entry: Entry
    doubtful: bool


class Mention(NamedTuple):
    senses: tuple[Sense, ...]
    #: Whether it stands where the language puts the word for what a thing is.
    at_head: bool
    #: 2 for a compound, 1 for another word of the shop's language, 0 for English in
    #: another. What follows those is mostly a flavour or a brand: "Hundefutter Lachs".
    weight: int


@cache
def _rows() -> list[tuple[Entry, dict[str, str]]]:
    found = []
    for file in sorted(files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".csv"):
            for row in csv.DictReader(file.read_text("utf-8").splitlines()):
                name = row["en"].partition(";")[0].rstrip("?")
                marks, partners = row["marks"].split(), row["goes_with"].split("; ")
                entry = Entry(
                    name, row["department"], frozenset(marks), tuple(partners)
                )
                found.append((entry, row))
    return found


def entries() -> list[Entry]:
    return [entry for entry, _ in _rows()]


@cache
def _singulars(language: str) -> dict[tuple[str, ...], list[Sense]]:
    found = defaultdict(list)
    for entry, row in _rows():
        for phrase in plain(row[language]).split("; "):
            found[tuple(split(phrase))].append(Sense(entry, phrase.endswith("?")))
    return found


@cache
def _phrases(language: str) -> dict[tuple[str, ...], list[Sense]]:
    endings = [
        (re.compile(f"{ending}$"), plural)
        for ending, plurals in _PLURALS[language].items()
        for plural in plurals
    ]
    found = defaultdict[tuple[str, ...], list[Sense]](list)
    singulars = _singulars(language)
    for phrase, senses in singulars.items():
        forms = [
            {word, *(ending.sub(plural, word, 1) for ending, plural in endings)}
            for word in phrase
        ]
        for form in product(*forms):
            # "Shorts" is a word of its own, not several of "short".
            if form == phrase or all(s.doubtful for s in singulars.get(form, ())):
                found[form] += senses
    return dict(found)


def language_of(words: set[str], stated: str) -> str:
    """The language that has the most of a shop's different words. Few state theirs."""
    ends = {w[-n:] for w in words for n in range(5, min(len(w) - 3, _LONGEST))}

    def known(language: str) -> set[str]:
        lists = (listed(name, [language]) for name in ("colour", "men", "women"))
        small = split(plain(" ".join(chain(safe_get_stop_words(language), *lists))))
        nouns = [phrase[0] for phrase in _singulars(language) if len(phrase) == 1]
        return {word for word in small + nouns if len(word) > 2}

    english = known("en")

    def evidence(language: str) -> float:
        if language == "en":
            return len(english & words) + 0.5
        own = (known(language) - english) & (
            words | ends if language in COMPOUNDING else words
        )
        # Shops of every language use English words, and one word may be chance.
        return 4 * (len(own) - 0.75 + (language == stated))

    return max(LANGUAGES, key=evidence)


class Dictionary:
    """Finds the types that a run of words mentions, in one language or in English."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._links = _LINKS if language in HEAD_FIRST else set()
        self._senses = {
            tuple(word for word in phrase if word not in self._links): tuple(senses)
            for one in dict.fromkeys(["en", language])
            for phrase, senses in _phrases(one).items()
        }
        self._own = {phrase[0] for phrase in _phrases(language)}
        self._starts = {phrase[0] for phrase in self._senses if len(phrase) > 1}

    def mentions(self, words: list[str]) -> list[Mention]:
        """The likeliest to say what the thing is comes first."""
        found = list(self._scan([word for word in words if word not in self._links]))
        in_order = found if self.language in HEAD_FIRST else found[::-1]
        return sorted(in_order, key=lambda one: -one.weight)

    def _scan(self, words: list[str]) -> Iterator[Mention]:
        at, head_first = 0, self.language in HEAD_FIRST
        while at < len(words):
            weight = int(words[at] in self._own)
            for length in (3, 2, 1) if words[at] in self._starts else (1,):
                if senses := self._senses.get(tuple(words[at : at + length])):
                    break
            else:
                senses, weight = self._compound(words[at]), 2
            if senses:
                last = at + length >= len(words)
                at_head = at == 0 if head_first else last or weight == 2
                yield Mention(senses, at_head, weight)
            at += length

    def _compound(self, word: str) -> tuple[Sense, ...] | None:
        """A "Regenjacke" is a "Jacke"."""
        if self.language in COMPOUNDING:
            for start in range(max(3, len(word) - _LONGEST), len(word) - 2):
                if senses := self._senses.get((word[start:],)):
                    # Three letters end many a word by chance.
                    short = len(word) - start == 3
                    return tuple(Sense(s.entry, s.doubtful or short) for s in senses)
        return None
