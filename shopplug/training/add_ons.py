"""What goes with each product, judged by the catalogue alone."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

import numpy as np

from shopplug.model import Floats, Ints, Labels, Mask
from shopplug.model.fit import FitReader
from shopplug.model.vocabulary import plain, split
from shopplug.model.words import without_markup
from shopplug.training import sparse, text
from shopplug.training.add_on_scores import AddOnScorer, Models
from shopplug.training.data import Catalogue
from shopplug.training.fits import OPENING
from shopplug.training.names import Names
from shopplug.training.product_types import ProductTypes
from shopplug.training.sparse import Matrix
from shopplug.training.type_table import Dictionary, entries

_MODEL = re.compile(r"\b[a-z]{1,4}\d[a-z\d]*")
#: The most types that a product's add-ons are drawn from.
_PARTNERS = 10
#: So many like products are scored at a time.
_BATCH = 256

# How well two types go together, by what ties them.
_LISTED, _PER_PLACE, _LISTED_BACK, _AT_ONE_REMOVE = 0.55, 0.65, 0.5, 0.3
_SAME_DEPARTMENT, _NEXT_DEPARTMENT, _UNKNOWN, _SPOKEN_OF = 0.2, 0.1, 0.15, 0.6
#: From this cosine, two types are mostly in the same categories.
_MOSTLY = 0.3
#: A type with so many products to offer needs no far guesses.
_ENOUGH = 8


def add_ons(
    products: Catalogue,
    names: Names,
    types: ProductTypes,
    known: Labels,
    made_for: Matrix,
    models: Models,
    alike: Matrix,
) -> tuple[Floats, Matrix]:
    """How well each type goes with each other, and each product's add-ons."""
    words = _vectors(products, names)
    member = sparse.membership(types.codes, len(types.names))
    goes_with = _goes_with(types, member, words, made_for, known)
    # The necklace that matches these earrings must not be missed among all necklaces.
    tied = goes_with[types.codes[sparse.rows_of(alike)], types.codes[alike.indices]] > 0
    themed = sparse.best(sparse.only(alike, tied), 2)
    order = np.lexsort((known.tags[0], known.fits, types.codes)).astype(np.int32)
    members = np.split(
        order, np.bincount(types.codes, minlength=len(goes_with)).cumsum()[:-1]
    )
    scorer = AddOnScorer(
        known,
        words,
        made_for,
        products.on_sale,
        types.marked("fitted"),
        models,
        members,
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
    return goes_with, table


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
    return _with_ones(cells, (len(products), len(types.names)))


def named_models(names: Names, reader: FitReader) -> Models:
    """As in "windscreen for Shure MV6", whether or not the family is known."""
    wanted = [_MODEL.findall(" ".join(reader.purposes(name))) for name in names.plain]
    code_of = {one: code for code, one in enumerate(dict.fromkeys(chain(*wanted)))}

    def marked(lists: Iterable[list[str]]) -> Matrix:
        cells = [
            (n, code_of[w]) for n, own in enumerate(lists) for w in own if w in code_of
        ]
        return _with_ones(cells, (len(wanted), len(code_of)))

    return Models(marked(names.words), marked(wanted))


def _with_ones(cells: Collection[tuple[int, int]], shape: tuple[int, int]) -> Matrix:
    at = np.array(sorted(cells), int).reshape(-1, 2).T
    return Matrix((np.ones(len(cells), "f"), at), shape)


def _vectors(products: Catalogue, names: Names) -> Matrix:
    def words(number: int) -> list[str]:
        description = without_markup(products.texts[number][2][: 4 * OPENING])
        return names.telling(number, description[:OPENING])

    return text.tf_idf(words, len(products), "l2")[1]


def _goes_with(
    types: ProductTypes, member: Matrix, words: Matrix, made_for: Matrix, known: Labels
) -> Floats:
    # Types that share words, or a category, come first among their equals.
    by_words, by_aisle, by_category = (
        _likeness(member.T @ traits)
        for traits in (
            words,
            sparse.membership(known.ranges[0])[:, 1:],
            sparse.membership(known.tags[1].clip(0))[:, 1:],
        )
    )
    sizes, listed = member.getnnz(0), _listed(types)
    spoken_of = (made_for.T @ member).toarray() / (sizes + 1) > 0.2
    department = np.array([one.department if one else "" for one in types.entries])
    unknown = department == ""
    together = (department[:, None] == department) & ~unknown
    stated = np.maximum(_LISTED_BACK * listed.T, _SPOKEN_OF * spoken_of)
    near = np.maximum(
        _AT_ONE_REMOVE * (listed @ listed > 0), _SAME_DEPARTMENT * together
    )
    far = np.maximum(
        _NEXT_DEPARTMENT * _next_door(department),
        _UNKNOWN * (unknown[:, None] | unknown),
    )
    # What is made for one thing is no guess for another.
    far *= ~types.marked("fitted")
    may_guess = ~_for_different_things(types)
    may_offer = ~types.marked("main") & (sizes > 0) & ~np.eye(len(sizes), dtype=bool)
    guessed = np.maximum(near, far * (by_category > _MOSTLY)) * may_guess
    found = np.maximum(listed, np.maximum(stated, guessed) * may_offer)
    # A short panel is better than a far guess, and a far guess than an empty one.
    lacking = (found > 0) @ sizes < _ENOUGH
    found = np.maximum(found, far * may_guess * may_offer * lacking[:, None])
    found += (found > 0) * (0.3 * by_words + 0.05 * by_aisle + 0.08 * by_category)
    np.fill_diagonal(found, 0)
    return found.astype(np.float32)


def _likeness(rows: Matrix) -> Floats:
    dots = (rows @ rows.T).toarray()
    lengths = np.sqrt(dots.diagonal()) + 1e-9
    return dots / lengths / lengths[:, None]


def _listed(types: ProductTypes) -> Floats:
    code_of = {entry.name: code for code, entry in enumerate(types.entries) if entry}
    listed = np.zeros((len(types.names),) * 2, np.float32)
    for code, entry in enumerate(types.entries):
        for place, name in enumerate(entry.goes_with if entry else ()):
            if name in code_of:
                worth = _LISTED + (1 - _LISTED) * _PER_PLACE**place
                listed[code, code_of[name]] = worth
    return listed


def _for_different_things(types: ProductTypes) -> Mask:
    """By two types: each is, or belongs to, a main purchase, but never the same one.

    Violin strings are in a drum kit's department, and of no use with it.
    """
    mains = [entry for entry in entries() if "main" in entry.marks]
    belongs = np.array(
        [
            [
                one is not None
                and one.department == main.department
                and one.name in (main.name, *main.goes_with)
                for main in mains
            ]
            for one in types.entries
        ],
        np.float32,
    )
    to_any = belongs.sum(1) > 0
    return (belongs @ belongs.T == 0) & to_any & to_any[:, None]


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
