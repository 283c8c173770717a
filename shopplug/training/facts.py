"""What is known of each product by itself: its tags, price and popularity."""

import re
from dataclasses import fields
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shopplug.model import Facts, Floats, Ints, Labels
from shopplug.settings import DAY
from shopplug.training import sparse
from shopplug.training.data import Catalogue, Groups, History

_HALF_LIVES = {"days": 3, "weeks": 21, "months": 180}
#: The most categories, and brands, whose ties to each other are learnt.
_MAX_RANGES = 400
#: Two types go together once they share so many orders, and not far fewer than chance.
_PAIRED_ORDERS, _LEAST_LIFT, _BY_ORDERS = 3, 0.8, 0.3
_GUESS_WORTH = 20
#: A type is its own add-on if this share of its larger orders have two of it, or if it
#: is this share of the catalogue.
_SEVERAL, _NEARLY_ALL = 0.15, 0.8
#: With so many orders or sessions, a product is half way out of obscurity.
_OBSCURE = 1.0
#: Up to so many products, so many whole baskets are kept to compare new ones with.
_SHORT_MENU, _FEW_BASKETS, _PAST_BASKETS = 500, 150, 6_000
_DIGITS = re.compile(r"\d+")
#: What ids of one series share: the start, up to a digit or four letters long.
_SERIES, _APART = re.compile(r"^\D{0,4}"), 50


class Columns(NamedTuple):
    """The catalogue's plain columns in numbers. `Labels` describes them."""

    tags: Ints
    ranges: Ints
    log_price: Floats
    serial: Floats
    #: Each product's place in a list by category, subcategory, brand and name.
    place: Ints


def columns(products: Catalogue) -> Columns:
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
    return Columns(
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


def facts(known: Labels, goes_with: Floats, history: History) -> Facts:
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
    if len(history.orders):
        # A category's sales are known long before each of its products' are.
        aisles = known.ranges[0]
        sold = np.bincount(aisles, faded(history.orders, 180))[aisles]
        traits["orders.category"] = np.log1p(sold) * (aisles > 0)
    lately, usually = interest(5), interest(60)
    expected = usually * lately.sum() / max(usually.sum(), 1e-9)
    groups = (history.orders, history.sessions)
    shared = sum(one.matrix[one.lengths > 1].getnnz(0) for one in groups)
    past = history.orders.matrix[history.orders.lengths > 1][-_PAST_BASKETS:]
    if known.size > _SHORT_MENU or past.shape[0] < _FEW_BASKETS:
        past = past[:0]
    worth = np.linspace(0.5, 1, past.shape[0]) / np.sqrt(past.getnnz(1))
    return Facts(
        past_baskets=past.T.astype(np.uint8).toarray(order="C"),
        basket_worth=worth.astype(np.float32),
        **{field.name: getattr(known, field.name) for field in fields(Labels)},
        tables=[],
        trait_names=list(traits),
        traits=np.array(list(traits.values()), "f").reshape(len(traits), known.size),
        range_lift=np.array(
            [
                _lift(codes, known.ranges.max(initial=0) + 1, history)
                for codes in known.ranges
            ]
        ),
        type_lift=_lift(known.types, len(goes_with), history),
        goes_with=_with_orders(goes_with, known, history.orders),
        obscurity=np.divide(_OBSCURE, _OBSCURE + shared, dtype=np.float32),
        orders=history.orders.matrix.getnnz(0).astype(np.float32),
        sessions=history.sessions.matrix.getnnz(0).astype(np.float32),
        sales=faded(history.orders, 60),
        interest=interest(30),
        rise=np.maximum((lately - expected) / np.sqrt(expected + 5) - 0.5, 0),
    )


def _with_orders(goes_with: Floats, known: Labels, orders: Groups) -> Floats:
    """Adds the pairs of types that sell together, and the types that sell in twos."""
    member = sparse.membership(known.types, len(goes_with))
    counts = orders.matrix[orders.lengths > 1] @ member
    has = counts.sign()
    together = (has.T @ has).toarray()
    alone = together.diagonal()
    chance = np.outer(alone, alone) / max(has.shape[0], 1)
    sell = (together >= _PAIRED_ORDERS) & (together >= _LEAST_LIFT * chance)
    # The catalogue's guess gives way as a type's orders pile up.
    shown = np.log2((together + 1) / (chance + 1)).clip(0, 3) / 3
    shown *= np.sqrt(
        together / (together - np.diag(alone)).max(1, keepdims=True).clip(1)
    )
    beyond_chance = (together - chance).clip(0) / (alone[:, None] + 2)
    trust = (alone / (alone + _GUESS_WORTH))[:, None]
    found = (1 - trust) * goes_with + trust * (0.3 * (goes_with > 0) + shown) * (
        sell | (goes_with > 0)
    )
    found = np.maximum(found, sell * (_BY_ORDERS + 1.5 * beyond_chance)).astype(
        np.float32
    )

    # A type with few orders is taken to sell as the shop's other types do.
    twice = (counts > 1).getnnz(0)
    usual = twice.sum() / (alone.sum() + 10 * _PAIRED_ORDERS)
    several = (twice + 10 * usual) / (alone + 10) >= _SEVERAL
    several &= (known.are_main @ member == 0) | (twice >= _PAIRED_ORDERS)
    nothing_else = member.getnnz(0) >= _NEARLY_ALL * known.size
    np.fill_diagonal(found, _BY_ORDERS * (several | nothing_else))
    return found


def sells_families(known: Labels, orders: Groups) -> bool:
    """Whether shoppers commonly buy one product in several colours or flavours."""
    counts = orders.matrix[orders.lengths > 1] @ sparse.membership(known.families)
    twice = np.count_nonzero((counts > 1).getnnz(1))
    return bool(twice >= _SEVERAL * (counts.shape[0] + 10 * _PAIRED_ORDERS))


def _lift(codes: Ints, count: int, history: History) -> Any:
    """The log of how much more than by chance two codes share an order or a session."""
    member = sparse.membership(codes, count)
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
    return np.log((together + 2) / (chance + 2), dtype=np.float32)
