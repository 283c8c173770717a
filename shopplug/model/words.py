"""A product's text as terms: stems, pairs of stems, and tagged tokens."""

import html
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from itertools import pairwise

import snowballstemmer
from babel import Locale

#: Words of a description that are read. What follows is mostly care and delivery.
MAX_WORDS = 200
_PAIRED_WORDS = 30

_MARKUP = re.compile(
    r"<(script|style)\b.*?(?:</\1\s*>|$)|</?[a-z!][^<>]*>", re.I | re.S
)
# Thai, Lao, Burmese, Khmer, kana and Han put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
# \w leaves out combining marks, which Hebrew, Arabic and Indic words are full of.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[\w{_MARKS}]+")
_DIGIT = re.compile(r"\d")
_RUN = re.compile(f"[{_UNSPACED}]+")


def tag(name: str, value: str) -> str:
    """A brand or category as one token that no word can be mistaken for."""
    return f"{name}:{value.strip().casefold()}"


def weight(
    term: str, tag_weights: Mapping[str, float], colours: Container[str]
) -> float:
    """What a term's TF-IDF is multiplied by, as in Belevselis and Tjortjis."""
    if ":" in term:
        return tag_weights[term.partition(":")[0]]
    if term in colours:
        # A yellow sofa has little to do with a yellow watering can.
        return 0.4
    # A pair mostly repeats what its words say, and a number is often just a size.
    return (0.7 if " " in term else 1) * (0.6 if _DIGIT.search(term) else 1)


def without_markup(text: str) -> str:
    return html.unescape(_MARKUP.sub(" ", text)) if "<" in text or "&" in text else text


def _letter_pairs(run: re.Match[str]) -> str:
    letters = run[0].replace("\u30fb", "")
    return f" {' '.join(map(''.join, pairwise(letters))) or letters} "


class Analyser(dict[str, str]):
    """Turns text into terms. As a dict it remembers each word's stem."""

    def __init__(self, language: str, stop_words: Iterable[str] = ()) -> None:
        super().__init__(dict.fromkeys(stop_words, ""))
        try:
            name = Locale("en").languages[language].split()[0].lower()
            self._stem = snowballstemmer.stemmer(name).stemWord
        except KeyError:
            self._stem = str

    def __missing__(self, word: str) -> str:
        stem = self[word] = self._stem(word)
        return stem

    def stems(self, text: str) -> list[str]:
        text = without_markup(text)
        if text.isascii():
            words = _WORD.findall(text.lower())
        else:
            text = unicodedata.normalize("NFKC", text).casefold()
            # Spelt out, since \w does not cover these scripts' marks either.
            words = re.findall(
                rf"[\w{_MARKS}{_UNSPACED}]+", _RUN.sub(_letter_pairs, text)
            )
        return list(filter(None, map(self.__getitem__, words[:MAX_WORDS])))

    def terms(self, name: str, keywords: str, description: str) -> list[str]:
        """Stems, and pairs of them joined by a space."""
        named = self.stems(name)
        terms = [*named, *map(" ".join, pairwise(named))]
        if keywords:
            terms += self.stems(keywords)
        if description:
            described = self.stems(description[: 100 * MAX_WORDS])
            terms += described
            terms += map(" ".join, pairwise(described[:_PAIRED_WORDS]))
            # The name says most, so it must not drown in a long description.
            terms += named
        return terms
