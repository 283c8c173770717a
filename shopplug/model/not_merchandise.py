"""Catalogue entries that nobody should be recommended, such as postage."""

import re
from functools import cache, lru_cache

from shopplug.model.vocabulary import listed, pattern, plain, split

#: By the name of each list in the vocabulary, what a merchant would call it.
CAUSES = {
    "protection": "shipping protection",
    "gift_card": "a gift card",
    "free_gift": "a free gift",
    "postage": "postage",
    "deposit": "a deposit",
    "fee": "a fee or a donation",
}
#: These are unmistakable anywhere in a name. The others must be all that it says,
#: since a "Shipping box" and a "Piping tip" are goods.
_UNMISTAKABLE = ("protection", "gift_card")
_PARTING = re.compile(r"\s[-–—]\s|[|:()\[\]]")


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {
        name: re.compile(pattern(listed(name)))
        for name in (*CAUSES, "goods", "opening")
    }


@cache
def _words() -> tuple[set[str], set[str]]:
    """The longest word of each phrase, to rule most names out; and a charge's words."""
    phrases = [split(phrase) for name in CAUSES for phrase in listed(name)]
    return {max(words, key=len) for words in phrases}, set(listed("charge"))


def cause(name: str, brand: str, category: str) -> str | None:
    """Why this is not merchandise, in any shipped language. None if it is."""
    text = plain(name)
    if _words()[0].isdisjoint(split(text)):
        return _by_category(category)
    patterns, makers = _patterns(), split(plain(brand))
    if patterns["goods"].search(text):
        return None
    opens = patterns["opening"].match(text)
    for key, said in CAUSES.items():
        if (opens or key in _UNMISTAKABLE) and patterns[key].search(text):
            return said
        for part in _PARTING.split(text) if key == "free_gift" else [text]:
            rest, found = patterns[key].subn(" ", part)
            for other in CAUSES if found else ():
                rest = patterns[other].sub(" ", rest)
            if found and all(
                w in _words()[1] or w in makers or w.isdigit() for w in split(rest)
            ):
                return said
    return _by_category(category)


@lru_cache(4096)
def _by_category(category: str) -> str | None:
    text, keys = plain(category).strip(), (*_UNMISTAKABLE, "free_gift")
    return next((CAUSES[key] for key in keys if _patterns()[key].fullmatch(text)), None)
