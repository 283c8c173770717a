"""Product text as TF-IDF vectors, and each product's nearest by cosine."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer
from stop_words import safe_get_stop_words

from shopplug.model import TAGS, Floats, Ints
from shopplug.model.words import Analyser, tag, weight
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
    #: With the merchant's weights, at unit length.
    vectors: Matrix
    #: The words alone, at unit length.
    words: Matrix
    #: Row lengths of the words alone, and of `raw` with weights.
    text_norms: Floats
    tagged_norms: Floats
    about: dict[str, Any]

    def postings(self) -> Iterator[tuple[str, memoryview]]:
        """Each term with its products and their TF-IDF, for searches on request."""
        by_term = self.raw.T.tocsr()
        packed = np.column_stack([by_term.indices, by_term.data]).astype(np.float32)
        for term, postings in zip(
            self.terms, sparse.cut(packed, by_term.indptr), strict=True
        ):
            # A pair of words that one product has is too rare to be worth a row.
            if len(postings) > 8 or " " not in term or ":" in term:
                yield term, postings


def vectorise(products: Catalogue, settings: Settings) -> Text:
    language = settings.language
    stop_words = sorted(
        ENGLISH_STOP_WORDS - _MEANINGFUL | {"s"}
        if language == "en"
        else safe_get_stop_words(language)
    )
    analyser = Analyser(language, stop_words)
    tag_weights = {name: getattr(settings, f"{name}_weight") for name in TAGS}
    tokens = [
        {value: [tag(name, value)] if value.strip() else [] for value in set(column)}
        for name, column in zip(TAGS, products.tags, strict=True)
    ]
    brands, categories, subcategories = tokens

    # Each term gets the next column when it is first met.
    columns: dict[str, int] = defaultdict(count().__next__)
    found, starts = array("i"), [0]
    for texts, brand, category, subcategory in zip(
        products.texts, *products.tags, strict=True
    ):
        tagged = brands[brand] + categories[category] + subcategories[subcategory]
        found.extend(map(columns.__getitem__, analyser.terms(*texts) + tagged))
        starts.append(len(found))
    terms = list(columns)
    ones = np.ones(len(found), np.float32)
    raw = Matrix((ones, np.array(found), starts), (len(products), len(terms)))
    raw.sum_duplicates()
    if terms:
        raw = Matrix(TfidfTransformer(sublinear_tf=True, norm=None).fit_transform(raw))

    is_word = [":" not in term for term in terms]
    weights = [weight(term, tag_weights) for term in terms]
    weighted = sparse.scaled(raw, columns=weights)
    norms = _norms(weighted)
    vectors = sparse.scaled(weighted, rows=1 / norms)
    about = {
        "language": language,
        "stop_words": stop_words,
        "tag_weights": tag_weights,
    }
    words = sparse.scaled(raw, columns=is_word)
    text_norms = _norms(words)
    words = sparse.scaled(words, rows=1 / text_norms)
    vectors = sparse.only(vectors, vectors.data > 0)
    return Text(terms, raw, vectors, words, text_norms, norms, about)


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
    ordered = vectors[order]
    by_term = ordered.T.tocsr()
    run = _longest_run(np.diff(by_term.indptr), max(_WORK * size, _ALWAYS_EXACT))
    within = np.arange(by_term.nnz) - by_term.indptr[:-1].repeat(
        np.diff(by_term.indptr)
    )
    starts = np.append((within % run == 0).nonzero()[0], by_term.nnz)
    searched = Matrix((by_term.data, by_term.indices, starts), (len(starts) - 1, size))

    # A faint term for each stretch of places makes ties go to different products.
    places = np.arange(size)
    stretches = np.r_[places // most * 2, (places + most // 2) // most * 2 + 1]
    faint = np.full(2 * size, _FAINT, np.float32)
    ties = Matrix((faint, (stretches, np.tile(places, 2))), (2 * size + 4, size))
    searched = sp.vstack([searched, ties], "csr")

    found = sparse.best_of_product(searched.T.tocsr(), searched, most + 1)
    found = sparse.off_diagonal(found)
    found.data = sparse.pair_products(ordered, sparse.rows_of(found), found.indices)
    found = Matrix(
        (found.data.round(5), order[found.indices], found.indptr), found.shape
    )
    return sparse.only(found, found.data > 1e-3)[place]


def _longest_run(sharing: Ints, budget: float) -> int:
    """How many products a term may link at once, within so many multiplications."""
    run, counts = int(sharing.max(initial=1)), sharing.astype(float)
    while run > 64 and counts @ np.minimum(counts, run) > budget:
        run = run * 3 // 4
    return run


def near_copies(text: Text, neighbours: Matrix) -> Ints:
    """A code for each product, shared with the first whose words it all but repeats."""
    close = sparse.best(sparse.only(neighbours, neighbours.data >= _COPY / 2), 6)
    rows, columns = sparse.rows_of(close), close.indices
    same = sparse.pair_products(text.words, rows, columns) >= _COPY
    codes = np.arange(close.shape[0], dtype=np.int32)
    np.minimum.at(codes, rows[same], columns[same])
    # A copy of a copy is a copy, but only for a few steps, lest everything chain up.
    for _ in range(3):
        codes = codes[codes]
    return codes
