"""What goes with each product, judged by the catalogue alone."""

from collections import Counter
from typing import Any

import numpy as np

from shopplug.model import Floats, Ints, Labels, Mask
from shopplug.model.fit import FitReader
from shopplug.model.vocabulary import plain, split
from shopplug.model.words import without_markup
from shopplug.training import sparse, text
from shopplug.training.add_on_scores import KEPT, AddOnScorer
from shopplug.training.data import Catalogue
from shopplug.training.fits import OPENING
from shopplug.training.names import Names
from shopplug.training.product_types import ProductTypes
from shopplug.training.sparse import Matrix
from shopplug.training.type_table import Dictionary, entries

#: The most types that a product's add-ons are drawn from.
_PARTNERS = 10
#: So many like products are scored at a time.
_BATCH = 256

# How well two types go together, by what ties them.
_LISTED, _PER_PLACE, _LISTED_BACK, _AT_ONE_REMOVE = 0.55, 0.65, 0.5, 0.3
_SAME_DEPARTMENT, _NEXT_DEPARTMENT, _UNKNOWN, _SPOKEN_OF = 0.2, 0.1, 0.15, 0.6


def add_ons(
    products: Catalogue,
    names: Names,
    types: ProductTypes,
    known: Labels,
    made_for: Matrix,
    alike: Matrix,
) -> tuple[Floats, Matrix]:
    """How well each type goes with each other, and each product's add-ons."""
    words = _vectors(products, names)
    member = sparse.membership(types.codes, len(types.names))
    goes_with = _goes_with(types, member, words, made_for, known)
    # The necklace that matches these earrings must not be missed among all necklaces.
    tied = goes_with[types.codes[sparse.rows_of(alike)], types.codes[alike.indices]] > 0
    themed = sparse.best(sparse.only(alike, tied), 2)
    order = np.lexsort((known.tags[0], known.fits, types.codes))
    members = np.split(
        order, np.bincount(types.codes, minlength=len(goes_with)).cumsum()[:-1]
    )
    scorer = AddOnScorer(
        known, words, made_for, products.on_sale, types.marked("fitted"), members
    )
    found: list[tuple[Ints, Ints, Floats]] = [
        (order[:0], order[:0], np.zeros(0, np.float32))
    ]
    for code, row in enumerate(goes_with):
        partners = [u for u in np.argsort(-row, kind="stable")[:_PARTNERS] if row[u]]
        for start in range(0, len(members[code]) if partners else 0, _BATCH):
            seeds = members[code][start : start + _BATCH]
            sisters = np.unique(themed[seeds].indices)
            found.append(scorer.best(seeds, partners, sisters, row))
    seeds, others, scores = map(np.concatenate, zip(*found, strict=True))
    table = Matrix((scores, (seeds, others)), (len(order), len(order)), np.float32)
    return goes_with, sparse.best(table, KEPT)


def purposes(
    products: Catalogue, types: ProductTypes, dictionary: Dictionary, reader: FitReader
) -> Matrix:
    """By product, the types that its name or description says it is for."""
    code_of = {entry: code for code, entry in enumerate(types.entries) if entry}
    cells = {
        (number, code_of[sense.entry])
        for number, (name, _, description) in enumerate(products.texts)
        for purpose in reader.purposes(plain(f"{name}. {description[:OPENING]}"))
        for mention in dictionary.mentions(split(purpose)[:4])
        for sense in mention.senses
        if not sense.doubtful and sense.entry in code_of
    }
    at = np.array(sorted(cells), int).reshape(-1, 2).T
    return Matrix((np.ones(len(cells), "f"), at), (len(products), len(types.names)))


def _vectors(products: Catalogue, names: Names) -> Matrix:
    def words(number: int) -> list[str]:
        description = without_markup(products.texts[number][2][: 4 * OPENING])
        return names.telling(number, description[:OPENING])

    return text.tf_idf(words, len(products), "l2")[1]


def _goes_with(
    types: ProductTypes, member: Matrix, words: Matrix, made_for: Matrix, known: Labels
) -> Floats:
    code_of = {entry.name: code for code, entry in enumerate(types.entries) if entry}
    listed = np.zeros((len(types.names),) * 2, np.float32)
    for code, entry in enumerate(types.entries):
        for place, name in enumerate(entry.goes_with if entry else ()):
            if name in code_of:
                listed[code, code_of[name]] = (
                    _LISTED + (1 - _LISTED) * _PER_PLACE**place
                )
    department = np.array(
        [entry.department if entry else "" for entry in types.entries]
    )
    unknown, sizes = department == "", member.getnnz(0)
    spoken_of = (made_for.T @ member).toarray() / (sizes + 1)
    inferred = np.max(
        [
            _LISTED_BACK * listed.T,
            _AT_ONE_REMOVE * (listed @ listed > 0),
            _SAME_DEPARTMENT * (department[:, None] == department),
            _NEXT_DEPARTMENT * _next_door(department),
            _UNKNOWN * (unknown[:, None] | unknown),
            _SPOKEN_OF * (spoken_of > 0.2),
        ],
        0,
    )
    found = np.maximum(listed, inferred * ~types.marked("main"))
    # Types that share words, or a category, come first among their equals.
    aisles, categories = (
        sparse.membership(codes)[:, 1:]
        for codes in (known.ranges[0], known.tags[1].clip(0))
    )
    for traits, weight in ((words, 0.3), (aisles, 0.05), (categories, 0.08)):
        sums = member.T @ traits
        dots = (sums @ sums.T).toarray()
        lengths = np.sqrt(dots.diagonal()) + 1e-9
        found += weight * (found > 0) * dots / lengths / lengths[:, None]
    np.fill_diagonal(found, 0)
    found[:, sizes == 0] = 0
    return found.astype(np.float32)


def _next_door(departments: Any) -> Mask:
    """By two types, whether the table often pairs their departments."""
    department_of = {entry.name: entry.department for entry in entries()}
    links = Counter(
        frozenset([entry.department, department_of[name]])
        for entry in entries()
        for name in entry.goes_with
    )
    names, codes = np.unique(departments, return_inverse=True)
    linked = [[links[frozenset([a, b])] >= 4 for a in names] for b in names]
    return np.array(linked)[np.ix_(codes, codes)]
