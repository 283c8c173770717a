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
_MEANINGFUL = {"top", "bottom", "back", "front", "side", "fire", "full", "thick", "thin", "can", "well", "mill", "system", "first", "one", "two", "three", "four", "five", "six", "ten"}  # fmt: skip
#: Multiplications for each product that an exact search may take.
_EXACT_WORK = 20_000
_BRIDGE = 1e-2


@dataclass
class Text:
    terms: list[str]
    #: TF-IDF, before weights and before scaling to unit length.
    raw: Matrix
    #: With the merchant's weights, at unit length.
    vectors: Matrix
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
    text_norms = _norms(sparse.scaled(raw, columns=is_word))
    return Text(
        terms, raw, sparse.only(vectors, vectors.data > 0), text_norms, norms, about
    )


def _norms(matrix: Matrix) -> Floats:
    lengths = np.sqrt(sparse.row_sums(sparse.with_data(matrix, matrix.data**2)))
    return np.where(lengths > 0, lengths, 1)


def nearest(vectors: Matrix, place: Ints, most: int = NEIGHBOURS) -> Matrix:
    """Each product's nearest. `place` orders products so that related ones are close.

    The search is exact while that is quick. Past that, a term that thousands of
    products share links only those close in place, which keeps the work linear,
    and the pairs so found are scored exactly.
    """
    size = vectors.shape[0]
    shared = np.bincount(vectors.indices, minlength=vectors.shape[1]).astype(float)
    exact = shared @ shared <= _EXACT_WORK * size
    searched = vectors if exact else _localised(vectors, shared, place)
    # A faint term for each run of places makes ties go to different products.
    runs = np.column_stack(
        [place // most * 2, (place + most // 2) // most * 2 + 1]
    ).ravel()
    faint = np.full(2 * size, _BRIDGE, np.float32)
    bridges = Matrix((faint, runs, np.arange(size + 1) * 2), (size, 2 * size + 4))
    searched = sp.hstack([searched, bridges], "csr")
    found = sparse.off_diagonal(
        sparse.best_of_product(searched, searched.T.tocsr(), most + 1)
    )
    rows = sparse.rows_of(found)
    if exact:
        bridged = (runs.reshape(-1, 2)[rows] == runs.reshape(-1, 2)[found.indices]).sum(
            1
        )
        found.data -= (bridged * _BRIDGE**2).astype(np.float32)
    else:
        found.data = sparse.pair_products(vectors, rows, found.indices)
    found.data = found.data.round(5)
    return sparse.only(found, found.data > 1e-3)


def _localised(vectors: Matrix, shared: Any, place: Ints) -> Matrix:
    """Each common term split into several, each held by a run of nearby products."""
    size, run = vectors.shape[0], 4096
    while run > 32 and shared @ np.minimum(shared, run) > _EXACT_WORK / 4 * size:
        run //= 2
    by_term = vectors[np.argsort(place)].T.tocsr()
    within = np.arange(by_term.nnz) - by_term.indptr[:-1].repeat(
        np.diff(by_term.indptr)
    )
    starts = np.append((within % run == 0).nonzero()[0], by_term.nnz)
    split = Matrix((by_term.data, by_term.indices, starts), (len(starts) - 1, size))
    return split.T.tocsr()[place]


def near_copies(neighbours: Matrix, least: float = 0.8) -> Ints:
    """A code for each product, shared with the first product that it all but repeats."""
    close = sparse.only(neighbours, neighbours.data >= least)
    codes = np.arange(close.shape[0], dtype=np.int32)
    np.minimum.at(codes, sparse.rows_of(close), close.indices)
    return codes[codes]
