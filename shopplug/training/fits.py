"""Each product's fit, and how each fit suits each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from shopplug.model import Ints
from shopplug.model.fit import (
    BROAD,
    CLASH,
    FAMILIES,
    LINE,
    MODEL,
    NARROWER,
    SAME_MODEL,
    SUITS,
    Fit,
    FitReader,
    Value,
)
from shopplug.model.vocabulary import listed, pattern, plain
from shopplug.training.data import Catalogue
from shopplug.training.names import Names
from shopplug.training.product_types import ProductTypes
from shopplug.training.sparse import Matrix
from shopplug.training.type_table import Entry

#: Past so many different fits, the rarest keep only their wearer, age and animal.
_MAX_FITS = 2_500
#: So much of a description says what the product is for.
OPENING = 300
_WORN = ("clothing", "shoes")
#: Facets, or single values, that are of no use to a shopper who has not named them.
_NARROW = (
    ("device", None),
    ("inch", None),
    ("animal", None),
    ("age", "baby"),
    ("age", "child"),
)
#: Marks a main purchase. One phone is an alternative to another, not a misfit.
_MAIN = Value("main", "")


class Fits(NamedTuple):
    #: By product. 0 is made for anyone.
    codes: Ints
    #: By the seed's code, then the candidate's: from CLASH to SAME_MODEL.
    between: Any
    #: By code, in words.
    names: list[list[str]]


def device_families(names: Names) -> list[str]:
    """The known families, and any word that several names have as in "for Golf 7"."""
    languages = ("en", names.language)
    after_for = re.compile(
        rf"{pattern(listed('for', languages))} (?:[a-z]+ )??([a-z]{{3,}}) ({MODEL})"
    )
    models = defaultdict(list)
    for name in names.plain:
        for family, model in after_for.findall(name):
            models[family].append(model)
    lists = ("men", "women", "baby", "child", "adult", "dog", "cat", "size", "amount")
    others = {word for name in (*lists, "age_attribute") for word in listed(name)}
    others.update(LINE.split("|"))
    found = [
        family
        for family, own in models.items()
        if len(own) > len(set(own)) > 1
        and not {family, family.removesuffix("s")} & others
        and not any(family in known.split() for known in FAMILIES)
    ]
    return [*FAMILIES, *found]


def fits(
    products: Catalogue, names: Names, types: ProductTypes, reader: FitReader
) -> Fits:
    entries = [types.entries[code] for code in types.codes.tolist()]
    about_pets = re.compile(pattern(listed("pet", ("en", names.language))))
    found = []
    for at, (name, entry) in enumerate(zip(names.plain, entries, strict=True)):
        _, keywords, description = products.texts[at]
        labels = products.tags[2][at], products.tags[1][at], keywords
        attributes = products.attributes.get(at, {})
        values = reader.read(name, products.ids[at], labels, attributes)
        facets = {value.facet for value in values}
        if description and not any(value.model for value in values):
            for purpose in reader.purposes(plain(description[:OPENING])):
                values.update(v for v in reader.devices(purpose) if v.model)
        # A cat on a mug is a pattern.
        if (
            "animal" in facets
            and (entry and entry.department != "pets")
            and not about_pets.search(plain(" ".join((name, *labels))))
            and not reader.purposes(name)
        ):
            values = {value for value in values if value.facet != "animal"}
        if entry:
            values.update(_implied(entry, name, attributes, facets, reader))
        found.append(values)
    _assume_adults(found, entries)
    return _coded([frozenset(values) for values in found])


def _implied(
    entry: Entry, name: str, attributes: Any, facets: set[str], reader: FitReader
) -> Iterator[Value]:
    """What follows from the product's type, such as whether its size must fit."""
    if "wearer" not in facets:
        yield from (Value("wearer", who) for who in entry.marks & {"men", "women"})
    if "age" not in facets and entry.department == "baby":
        yield Value("age", "baby")
    if "main" in entry.marks:
        yield _MAIN
    if entry.department in _WORN or "sized" in entry.marks:
        for size in reader.worn_sizes(name, attributes):
            yield Value(f"{entry.name} size", size)
    if "sized" in entry.marks or ("device" in facets and "watch" in name):
        for unit, number in reader.measures(name):
            if unit == "dimensions":
                yield Value(f"{entry.name} size", number)
            elif unit != "bed" or entry.department == "home":
                yield Value(unit, number)


def _assume_adults(found: list[set[Value]], entries: list[Entry | None]) -> None:
    """Shops mark children's clothes, and leave the rest unmarked."""
    worn = [
        v
        for v, entry in zip(found, entries, strict=True)
        if entry and entry.department in _WORN
    ]
    young = {Value("age", "child"), Value("age", "baby")}
    if 0 < sum(not young.isdisjoint(values) for values in worn) < len(worn) / 3:
        for values in worn:
            if young.isdisjoint(values):
                values.add(Value("age", "adult"))


def _coded(found: list[Fit]) -> Fits:
    common = {fit for fit, _ in Counter(found).most_common(_MAX_FITS)}
    code_of: dict[Fit, int] = {frozenset(): 0}
    codes = [
        code_of.setdefault(
            fit if fit in common else frozenset(v for v in fit if v.facet in BROAD),
            len(code_of),
        )
        for fit in found
    ]
    names = [sorted(str(value) for value in fit if value != _MAIN) for fit in code_of]
    return Fits(np.array(codes, np.int32), _between(list(code_of)), names)


def _between(every: list[Fit]) -> Any:
    between = np.zeros((len(every), len(every)), np.int8)
    clash = np.zeros(between.shape, bool)
    main = np.array([_MAIN in fit for fit in every])
    by_facet = defaultdict(list)
    for code, fit in enumerate(every):
        for value in sorted(fit - {_MAIN}):
            by_facet[value.facet].append((code, value))
    for facet, pairs in by_facet.items():
        codes, rows = np.unique([code for code, _ in pairs], return_inverse=True)
        values, columns = np.unique(
            [v[1:] for _, v in pairs], axis=0, return_inverse=True
        )
        has = Matrix((np.ones(len(pairs), "f"), (rows, columns)))
        agree = np.ones((len(values), len(values)), bool)
        for part in values.T:
            agree &= (part[:, None] == part) | (part[:, None] == "") | (part == "")
        suits = has @ (has @ agree).T > 0
        exact = agree & (values[:, 2, None] != "") & (values[:, 2] != "")
        block = np.ix_(codes, codes)
        rivals = np.outer(main[codes], main[codes]) & (facet in ("device", "inch"))
        clash[block] |= ~suits & ~rivals
        # Most things are for adults, so that two are says little.
        if facet != "age":
            level = np.where(has @ (has @ exact).T > 0, SAME_MODEL, SUITS * suits)
            between[block] = np.maximum(between[block], level)
    for facet, name in _NARROW:
        narrow = np.zeros(len(every), bool)
        narrow[[c for c, v in by_facet[facet] if name in (None, v.name)]] = True
        block = np.ix_(~narrow, narrow)
        between[block] = np.where(between[block] > 0, between[block], NARROWER)
    between[clash] = CLASH
    return between
