"""What is known of each product by itself: its tags, price and popularity."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shopplug.model import Facts, Floats, Ints
from shopplug.settings import DAY
from shopplug.training import sparse
from shopplug.training.data import Catalogue, Groups, History
from shopplug.training.sparse import Matrix

_HALF_LIVES = {"days": 3, "weeks": 21, "months": 180}
#: The most categories, and brands, whose ties to each other are learnt.
_MAX_RANGES = 400
_DIGITS = re.compile(r"\d+")
#: What ids of one series share: the start, up to a digit or four letters long.
_SERIES, _APART = re.compile(r"^\D{0,4}"), 50


class Labels(NamedTuple):
    """The catalogue in numbers. `Facts` describes them."""

    tags: Ints
    ranges: Ints
    log_price: Floats
    serial: Floats
    #: Each product's place in a list by category, subcategory, brand and name.
    place: Ints


def labels(products: Catalogue) -> Labels:
    size = len(products)
    codes = np.zeros((len(products.tags), size), np.int32)
    for row, column in zip(codes, products.tags, strict=True):
        raw, texts = pd.factorize(np.array(column, object))
        folded = np.array([text.strip().casefold() or None for text in texts], object)
        row[:] = pd.factorize(folded)[0][raw] + 1
    brand, category, subcategory = codes
    aisle = category.astype(np.int64) << 32 | subcategory

    priced = products.price > 0
    log_price = np.log(products.price, where=priced, out=np.zeros(size))
    log_price[~priced] = np.median(log_price[priced]) if priced.any() else 0

    names = [texts[0] for texts in products.texts]
    return Labels(
        tags=np.where(codes > 0, codes, -1 - np.arange(size, dtype=np.int32)),
        ranges=np.array([_largest(aisle), _largest(brand)]),
        log_price=log_price.astype(np.float32),
        serial=_serials(products.ids),
        place=np.lexsort((_ranks(names), brand, aisle)).argsort(),
    )


def _serials(ids: list[str]) -> Floats:
    """Places in natural order, with a wide gap wherever two ids are not of a series."""
    ranks = _ranks([_DIGITS.sub(lambda run: run[0].zfill(20), one) for one in ids])
    series = [_SERIES.findall(ids[at])[0] for at in ranks.argsort().tolist()]
    gaps = [1 if this == last else _APART for last, this in pairwise(["", *series])]
    return np.cumsum(gaps, dtype=np.float32)[ranks]


def _ranks(texts: list[str]) -> Ints:
    return np.argsort(sorted(range(len(texts)), key=texts.__getitem__))


def _largest(values: Ints) -> Ints:
    """Small codes for the commonest values; 0 for a blank and for the rest."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    rank = (np.argsort(-sizes, kind="stable").argsort() + 1)[codes]
    return np.where((rank < _MAX_RANGES) & (values > 0), rank, 0)


def facts(known: Labels, copies: Ints, history: History) -> Facts:
    """Without its tables, which come with the neighbours."""

    def faded(groups: Groups, days: float) -> Floats:
        weights = 0.5 ** ((history.newest - groups.at) / (days * DAY))
        return (groups.matrix.T @ weights * groups.believed).astype(np.float32)

    def interest(days: float) -> Floats:
        return 5 * faded(history.orders, days) + faded(history.sessions, days)

    traits = {
        f"{source}.{span}": np.log1p(faded(groups, days))
        for source in ("orders", "sessions")
        if len(groups := getattr(history, source))
        for span, days in _HALF_LIVES.items()
    }
    lately, usually = interest(5), interest(60)
    expected = usually * lately.sum() / max(usually.sum(), 1e-9)
    return Facts(
        tables=[],
        trait_names=list(traits),
        traits=np.array(list(traits.values()), "f").reshape(len(traits), len(copies)),
        tags=known.tags,
        log_price=known.log_price,
        serial=known.serial,
        ranges=known.ranges,
        range_lift=_range_lift(known.ranges, history),
        orders=history.orders.matrix.getnnz(0).astype(np.float32),
        sessions=history.sessions.matrix.getnnz(0).astype(np.float32),
        sales=faded(history.orders, 60),
        interest=interest(30),
        rise=np.maximum((lately - expected) / np.sqrt(expected + 5) - 0.5, 0),
        copies=copies,
    )


def _range_lift(ranges: Ints, history: History) -> Floats:
    count = ranges.max(initial=0) + 1
    return np.array([_lift(codes, count, history) for codes in ranges], np.float32)


def _lift(codes: Ints, count: int, history: History) -> Any:
    """The log of how much more than by chance two codes share an order or a session."""
    size = len(codes)
    member = Matrix((np.ones(size, "f"), codes, np.arange(size + 1)), (size, count))
    together = np.zeros((count, count))
    for groups in (history.orders, history.sessions):
        several = groups.lengths > 1
        rows, lengths = groups.matrix[several] @ member, groups.lengths[several]
        # A browser's long session counts no more than a short one.
        say = np.where(groups.trusted[several], 1, 2 / lengths) / (lengths - 1)
        weighted = sparse.scaled(rows, rows=say)
        together += (weighted.T @ rows).toarray() - np.diag(np.ravel(weighted.sum(0)))
    together = together.clip(0)
    totals = together.sum(0)
    chance = np.outer(totals, totals) / max(totals.sum(), 1)
    return np.log((together + 2) / (chance + 2))
