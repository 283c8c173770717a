"""Product text as TF-IDF vectors, and each product's nearest by cosine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from stop_words import safe_get_stop_words

from shopplug.model import TAGS, Floats, Ints, Mask
from shopplug.model.vocabulary import listed
from shopplug.model.words import Analyser, tag, weight
from shopplug.phrases import LANGUAGES
from shopplug.settings import Settings
from shopplug.training import sparse
from shopplug.training.data import Catalogue
from shopplug.training.sparse import Matrix

NEIGHBOURS = 32
# Filler in prose, but what tells one product from another in a shop.
_MEANINGFUL = {
    *("top", "bottom", "back", "front", "side", "fire", "full", "thick", "thin"),
    *("can", "well", "mill", "system", "first", "one", "two", "three", "four"),
    *("five", "six", "ten"),
}
#: Multiplications that the search may take for each product, and in any case.
_WORK, _ALWAYS_EXACT = 4_000, 50_000_000
_FAINT = 1e-2
#: The cosine of words from which two products are near-copies.
_COPY = 0.8


@dataclass
class Text:
    terms: list[str]
    #: TF-IDF, before weights and before scaling to unit length.
    raw: Matrix
    #: For each term: its weight, and whether it is a word or a pair rather than a tag.
    weights: Floats
    is_word: Mask
    #: Row lengths of the words alone, and of everything with its weight.
    text_norms: Floats
    tagged_norms: Floats
    about: dict[str, Any]

    @property
    def vectors(self) -> Matrix:
        """With the merchant's weights, scaled so that a dot product is a cosine."""
        found = sparse.scaled(self.raw, 1 / self.tagged_norms, self.weights)
        return sparse.only(found, found.data > 0)

    def postings(self) -> Iterator[tuple[str, memoryview]]:
        """Each term with its products and their TF-IDF, for searches on request."""
        return zip(self.terms, sparse.packed_rows(self.raw.T.tocsr()), strict=True)


def vectorise(products: Catalogue, settings: Settings) -> Text:
    language = settings.language
    stop_words = sorted(
        ENGLISH_STOP_WORDS - _MEANINGFUL | {"s"}
        if language == "en"
        else safe_get_stop_words(language)
    )
    analyser = Analyser(language, stop_words)
    terms, raw = _with_tags(products, analyser)
    colours = set(
        analyser.stems(" ".join(listed("colour", {"en", language} & {*LANGUAGES})))
    )

    tag_weights = {name: getattr(settings, f"{name}_weight") for name in TAGS}
    weights = np.array(
        [weight(term, tag_weights, colours) for term in terms], np.float32
    )
    is_word = np.array([":" not in term for term in terms], bool)
    norms = [_norms(sparse.scaled(raw, columns=each)) for each in (is_word, weights)]
    # Most pairs of words occur once. Past the norms, they have no part to play.
    is_pair = is_word & np.array([" " in term for term in terms], bool)
    kept = ~is_pair | (np.bincount(raw.indices, minlength=len(terms)) > 1)
    terms = list(compress(terms, kept.tolist()))
    about = {
        "language": language,
        "stop_words": stop_words,
        "tag_weights": tag_weights,
        "colours": sorted(colours),
    }
    return Text(
        terms, raw[:, kept], weights[kept], is_word[kept], norms[0], norms[1], about
    )


def _with_tags(products: Catalogue, analyser: Analyser) -> tuple[list[str], Matrix]:
    def terms(number: int) -> list[str]:
        values = (column[number] for column in products.tags)
        tagged = [tag(*one) for one in zip(TAGS, values, strict=True) if one[1].strip()]
        return analyser.terms(*products.texts[number]) + tagged

    return tf_idf(terms, len(products), None)


def tf_idf(
    terms: Callable[[int], list[str]], size: int, norm: str | None
) -> tuple[list[str], Matrix]:
    """Every term, and a row for each of so many products."""
    numbers = range(size)
    if not any(map(terms, numbers)):
        return [], Matrix((size, 0), dtype=np.float32)
    counter = TfidfVectorizer(
        analyzer=terms, sublinear_tf=True, norm=norm, dtype=np.float32
    )
    found = Matrix(counter.fit_transform(numbers))
    return counter.get_feature_names_out().tolist(), found


def _norms(matrix: Matrix) -> Floats:
    lengths = np.sqrt(sparse.row_sums(sparse.with_data(matrix, matrix.data**2)))
    return np.where(lengths > 0, lengths, 1)


def nearest(vectors: Matrix, place: Ints, most: int = NEIGHBOURS) -> Matrix:
    """Each product's nearest. `place` orders products so that related ones are close.

    The search is exact while that is quick. Past that, a term that a great many
    products share links only those close in place, which keeps the work linear,
    and the pairs so found are scored exactly.
    """
    # Working in order of place also keeps what is compared close in memory.
    size, order = vectors.shape[0], np.argsort(place)
    vectors = vectors[order]
    searched = _in_runs(vectors.T.tocsr(), max(_WORK * size, _ALWAYS_EXACT))

    # A faint term for each stretch of places makes ties go to different products.
    places = np.arange(size)
    stretches = np.r_[places // most * 2, (places + most // 2) // most * 2 + 1]
    faint = np.full(2 * size, _FAINT, np.float32)
    ties = Matrix((faint, (stretches, np.tile(places, 2))), (2 * size + 4, size))
    searched = sp.vstack([searched, ties], "csr")

    found = sparse.best_of_product(searched.T.tocsr(), searched, most + 1)
    found = sparse.off_diagonal(found)
    found.data = sparse.pair_products(vectors, sparse.rows_of(found), found.indices)
    found = Matrix(
        (found.data.round(5), order[found.indices], found.indptr), found.shape
    )
    return sparse.only(found, found.data > 1e-3)[place]


def _in_runs(by_term: Matrix, budget: float) -> Matrix:
    """Terms cut into runs of products, short enough for so many multiplications."""
    sharing = np.diff(by_term.indptr).astype(np.int64)
    run = int(sharing.max(initial=1))
    while run > 64 and sharing @ np.minimum(sharing, run) > budget:
        run = run * 3 // 4
    runs = -(-sharing // run)
    nth = np.arange(runs.sum()) - (runs.cumsum() - runs).repeat(runs)
    starts = np.append(by_term.indptr[:-1].repeat(runs) + nth * run, by_term.nnz)
    shape = len(starts) - 1, by_term.shape[1]
    return Matrix((by_term.data, by_term.indices, starts), shape)


def near_copies(text: Text, neighbours: Matrix) -> Ints:
    """A code for each product, shared with the first whose words it all but repeats."""
    close = sparse.best(sparse.only(neighbours, neighbours.data >= _COPY / 2), 6)
    rows, columns = sparse.rows_of(close), close.indices
    words = sparse.scaled(text.raw, 1 / text.text_norms, text.is_word)
    same = sparse.pair_products(words, rows, columns) >= _COPY
    codes = np.arange(close.shape[0], dtype=np.int32)
    np.minimum.at(codes, rows[same], columns[same])
    # A copy of a copy is a copy, but only for a few steps, lest everything chain up.
    for _ in range(3):
        codes = codes[codes]
    return codes
