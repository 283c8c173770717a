"""What is known of each product by itself: popularity, price and tags."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shopplug.model import Facts, Floats, Ints
from shopplug.settings import DAY
from shopplug.training import sparse
from shopplug.training.data import Catalogue, Groups, History
from shopplug.training.sparse import Matrix

_HALF_LIVES = {"days": 3, "weeks": 21, "months": 180}
_MAX_AISLES = 400


def tag_codes(products: Catalogue) -> Ints:
    """Codes for brand, category and subcategory. Each blank has a negative one."""
    codes = np.zeros((len(products.tags), len(products)), np.int32)
    for row, column in zip(codes, products.tags, strict=True):
        raw, texts = pd.factorize(np.array(column, object))
        folded = np.array([text.strip().casefold() or None for text in texts], object)
        row[:] = pd.factorize(folded)[0][raw]
    return np.where(codes < 0, -1 - np.arange(len(products), dtype=np.int32), codes)


def places(products: Catalogue, tags: Ints) -> Ints:
    """Each product's place in a list by category, subcategory, brand and name."""
    names = pd.factorize(np.array([text[0] for text in products.texts], object), sort=True)[0]
    brand, category, subcategory = np.maximum(tags, -1)
    return np.lexsort((names, brand, subcategory, category)).argsort()


def _interest(groups: Groups, weights: Any) -> Floats:
    """Weighted counts by product. What a single browser says counts for nothing."""
    by_product = groups.matrix.T
    believed = by_product @ (1 + groups.trusted.astype(np.float32)) >= 2
    return (by_product @ np.asarray(weights, np.float32)) * believed


def _faded(groups: Groups, newest: float, days: float) -> Floats:
    return _interest(groups, 0.5 ** ((newest - groups.at) / (days * DAY)))


def facts(products: Catalogue, tags: Ints, history: History, copies: Ints) -> Facts:
    """Without its tables, which `neighbours` fills in."""
    newest, size = history.newest, len(products)
    priced = products.price > 0
    log_price = np.log(products.price, where=priced, out=np.zeros(size))
    log_price[~priced] = np.median(log_price[priced]) if priced.any() else 0

    traits: dict[str, Any] = {}
    for name in ("orders", "visits"):
        groups: Groups = getattr(history, name)
        if len(groups):
            for span, days in _HALF_LIVES.items():
                traits[f"{name}.{span}"] = np.log1p(_faded(groups, newest, days))
            fade = 0.5 ** ((newest - groups.at) / (30 * DAY))
            traits[f"{name}.company"] = np.log1p(_interest(groups, fade * (groups.lengths > 1) / np.sqrt(groups.lengths)))
    if len(history.baskets):
        traits["baskets.weeks"] = np.log1p(_faded(history.baskets, newest, 21))

    def overall(days: float) -> Floats:
        return 5 * _faded(history.orders, newest, days) + _faded(history.visits, newest, days)

    lately, usually = overall(5), overall(60)
    expected = usually * lately.sum() / max(usually.sum(), 1e-9)
    aisle = _aisles(tags)
    return Facts(
        tables=[],
        trait_names=list(traits),
        traits=np.array(list(traits.values()), np.float32).reshape(len(traits), size),
        tags=tags,
        log_price=log_price.astype(np.float32),
        aisle=aisle,
        aisle_lift=_aisle_lift(aisle, history),
        orders=history.orders.matrix.getnnz(0).astype(np.float32),
        sessions=history.visits.matrix.getnnz(0).astype(np.float32),
        sales=_faded(history.orders, newest, 60),
        interest=overall(30),
        rise=np.maximum((lately - expected) / np.sqrt(expected + 5) - 0.5, 0),
        copies=copies,
    )


def _aisles(tags: Ints) -> Ints:
    """The finest category of each product; 0 stands for none and for the rarest."""
    _, category, subcategory = np.maximum(tags, -1).astype(np.int64) + 1
    _, codes, sizes = np.unique(category << 32 | subcategory, return_inverse=True, return_counts=True)
    rank = np.argsort(-sizes, kind="stable").argsort() + 1
    return np.where((rank[codes] < _MAX_AISLES) & (category + subcategory > 0), rank[codes], 0)


def _aisle_lift(aisle: Ints, history: History) -> Floats:
    """The log of how much more than by chance two categories share a group."""
    size, count = len(aisle), aisle.max(initial=0) + 1
    member = Matrix((np.ones(size, np.float32), aisle, np.arange(size + 1)), (size, count))
    together = np.zeros((count, count))
    for groups in (history.orders, history.visits):
        rows = groups.matrix[groups.lengths > 1] @ member
        weighted = sparse.scaled(rows, rows=1 / (sparse.row_sums(rows) - 1))
        together += (weighted.T @ rows).toarray() - np.diag(np.ravel(weighted.sum(0)))
    totals = together.sum(0).clip(0)
    chance = np.outer(totals, totals) / max(totals.sum(), 1)
    return np.log((together.clip(0) + 2) / (chance + 2)).astype(np.float32)
