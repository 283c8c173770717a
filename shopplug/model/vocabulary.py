"""The lists of vocabulary.toml, and text in the form that they are compared in."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

_ACCENTS = re.compile("[\u0300-\u036f]")
_POSSESSIVE = re.compile(r"['’]s\b")
_WORD = re.compile(r"[^\W_]+")


def plain(text: str) -> str:
    """Without letter case and accents. "Men's" becomes "mens"."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("œ", "oe")
    text = text.casefold()
    return _POSSESSIVE.sub("s", text) if "'" in text or "’" in text else text


def split(plain_text: str) -> list[str]:
    return _WORD.findall(plain_text)


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__package__) / "vocabulary.toml").read_text("utf-8"))


def listed(name: str, languages: Iterable[str] | None = None) -> list[str]:
    """A list's plain entries in some languages, or in all of them."""
    lists = _lists()
    texts = (lists[language].get(name) for language in languages or lists)
    return [one for text in texts if text for one in plain(text).split(", ")]


def pattern(entries: Iterable[str]) -> str:
    """Matches any entry as whole words, however they are separated."""
    forms = {
        r"[\W_]+".join(split(one)) + (r"[^\W_]*" if one.endswith("*") else "")
        for one in entries
    }
    either = "|".join(sorted(forms, key=lambda form: (-len(form), form))) or "(?!)"
    return rf"(?<![^\W_])(?:{either})(?![^\W_])"
