"""The shop's catalogue and history as arrays, with each visitor's influence capped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, repeat
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from shopplug.batches import in_batches
from shopplug.history import SESSION_GAP
from shopplug.model import Ints, Mask, fingerprint
from shopplug.model.not_merchandise import cause
from shopplug.settings import DAY
from shopplug.store import catalogue, controls, events, orders
from shopplug.store.database import Database
from shopplug.training.garbage import collecting_once

_VIEW, _ADD, _PURCHASE = range(3)
_UNKNOWN, _NOBODY = -1, -1
_LONG_SESSION, _CRAWL = 50, 400


@dataclass
class Catalogue:
    """Columns by product number."""

    ids: list[str]
    price: Any
    #: Brand, category and subcategory.
    tags: list[list[str]]
    #: Name, keywords and description.
    texts: list[tuple[str, str, str]]
    #: Of the products that have any.
    attributes: dict[int, dict[str, str]]
    on_sale: Mask
    fingerprint: str

    def __len__(self) -> int:
        return len(self.ids)


@dataclass
class Groups:
    """Orders, or sessions: runs of product numbers, oldest first."""

    size: int
    at: Any
    #: Whether the shop vouches for the group, or only a browser does.
    trusted: Mask
    starts: Ints
    products: Ints

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, group: int) -> list[int]:
        return self.products[self.starts[group] : self.starts[group + 1]].tolist()

    def where(self, keep: Mask) -> Groups:
        lengths = np.diff(self.starts)
        found = Groups(
            self.size,
            self.at[keep],
            self.trusted[keep],
            np.concatenate([[0], lengths[keep].cumsum()]),
            self.products[keep.repeat(lengths)],
        )
        # Quicker than sorting each group again.
        found.matrix = self.matrix[keep]
        return found

    @cached_property
    def matrix(self) -> sp.csr_matrix:
        """A row for each group, with a 1 for each product in it."""
        ones = np.ones(len(self.products), np.float32)
        found = sp.csr_matrix(
            (ones, self.products, self.starts), (len(self), self.size), copy=True
        )
        found.sum_duplicates()
        found.data[:] = 1
        return found

    @cached_property
    def lengths(self) -> Ints:
        """How many different products each group has."""
        return np.diff(self.matrix.indptr)

    @cached_property
    def believed(self) -> Mask:
        """Products that more than a single browser speaks for."""
        return self.matrix.T @ (1 + self.trusted.astype(np.float32)) >= 2

    def without_giants(self) -> Groups:
        """Without wholesale orders and crawls, which tie everything to everything."""
        usual = np.median(self.lengths) if len(self) else 0
        keep = self.lengths <= np.clip(10 * usual, 60, 200)
        return self if keep.all() else self.where(keep)


@dataclass
class History:
    orders: Groups
    #: Each session's views in order, without page reloads.
    sessions: Groups
    #: What each session put in its basket or bought.
    baskets: Groups
    #: Ids that match no product, most frequent first.
    unmatched: list[str]
    #: Orders' lines by time: `at`, `order`, `product`, and `customer` or -1. Empty in
    #: a shop that knows no customers.
    purchases: pd.DataFrame

    @property
    def newest(self) -> float:
        times = (groups.at for groups in (self.orders, self.sessions, self.baskets))
        return float(max((at[-1] for at in times if len(at)), default=0))

    def without_customers(self) -> History:
        return replace(self, purchases=self.purchases[:0])

    def before(self, moment: float) -> History:
        parts = {n: getattr(self, n) for n in ("orders", "sessions", "baskets")}
        earlier: Any = {n: g.where(g.at < moment) for n, g in parts.items()}
        lines = self.purchases
        return replace(self, **earlier, purchases=lines[lines["at"] < moment])


@collecting_once()
def load(db: Database, now: float) -> tuple[Catalogue, History]:
    # One transaction, so that the catalogue cannot grow between the reads.
    with db.atomic():
        products = _catalogue(db)
        return products, _history(db, products, now)


def _catalogue(db: Database) -> Catalogue:
    rows = sorted(chain.from_iterable(catalogue.listings(db)))
    columns = [list(column) for column in zip(*rows, strict=True)] or [[]] * 11
    texts = [("", "", "")] * len(rows)
    for number, name, keywords, description in catalogue.texts(db):
        texts[number] = name, keywords, description
    ids, price, tags = columns[1], np.array(columns[5], float), columns[6:9]
    attributes = {number: own for number, own in catalogue.attributes(db) if own}
    on_sale, ours = np.array(columns[3], bool), fingerprint(controls.salt(db), ids)
    return Catalogue(ids, price, tags, texts, attributes, on_sale, ours)


class _Codes:
    """Ids as product numbers and visitors as integers, a chunk at a time."""

    def __init__(self, db: Database) -> None:
        self._numbers = catalogue.numbers(db)
        self._visitors: dict[str | None, int] = {None: _NOBODY}
        self._next = count()
        self.unmatched = Counter[str]()

    def products(self, ids: Any, report: bool = True) -> Ints:
        found = np.fromiter(map(self._numbers.get, ids, repeat(_UNKNOWN)), np.int32)
        if report:
            self.unmatched.update(ids[at] for at in (found < 0).nonzero()[0].tolist())
        return found

    def visitors(self, names: Any) -> Ints:
        return np.fromiter(map(self._visitors.setdefault, names, self._next), np.int32)


def _history(db: Database, products: Catalogue, now: float) -> History:
    codes, size = _Codes(db), len(products)
    # Postage is in most orders, and goes with nothing. The last place is for _UNKNOWN.
    listed = zip(products.texts, *products.tags[:2], strict=True)
    counts = [not cause(texts[0], brand, category) for texts, brand, category in listed]
    merchandise = np.array([*counts, False])
    browsed = _browsing(db, codes)
    browsed = browsed[merchandise[browsed["product"]]]
    bought, owners = _orders(db, codes)
    bought = bought[merchandise[bought["product"]]]
    for frame in (bought, browsed):
        # A date in the future is wrong, and would make all others look old.
        past = frame["at"][frame["at"] <= now]
        frame["at"] = frame["at"].clip(upper=past.max() if len(past) else now)

    anonymous = browsed[browsed["visitor"] == _NOBODY]
    known = browsed[browsed["visitor"] != _NOBODY]
    # However often a browser reports a product, it counts once.
    live = known[known["live"]]
    known = known.drop(live.index[live.duplicated(["visitor", "type", "product"])])
    views = _in_sessions(known[known["type"] == _VIEW])
    views = pd.concat([views, _anonymous_views(anonymous, len(known))])
    adds = known[known["type"] == _ADD]
    if len(adds):
        adds = pd.concat([adds, bought[bought["visitor"] != _NOBODY]])
    return History(
        _grouped(bought.rename(columns={"order": "group"}), size),
        _grouped(views, size),
        _grouped(_in_sessions(adds), size),
        [some_id for some_id, _ in codes.unmatched.most_common()],
        _purchases(bought, owners),
    )


def _orders(db: Database, codes: _Codes) -> tuple[pd.DataFrame, Sequence[str | None]]:
    """Every order's lines, and each order's customer."""
    heads, numbers = list[tuple[Any, ...]](), [codes.products([])]
    # Only a few orders' ids are held as text at a time.
    for rows in in_batches(orders.everything(db), 100):
        heads += [(*head, len(ids)) for *head, ids in rows]
        numbers.append(codes.products(list(chain(*(row[-1] for row in rows)))))
    times, buyers, owners, lengths = list(zip(*heads, strict=True)) or [()] * 4
    columns = {
        "at": np.array(times, float).repeat(lengths),
        "visitor": codes.visitors(buyers).repeat(lengths),
        "order": np.arange(len(times), dtype=np.int32).repeat(lengths),
        "product": np.concatenate(numbers),
        "live": False,
    }
    return pd.DataFrame(columns, copy=False), owners


def _purchases(bought: pd.DataFrame, owners: Sequence[str | None]) -> pd.DataFrame:
    lines = bought.loc[:, ["at", "order", "product"]] if any(owners) else bought[:0]
    customers = pd.factorize(np.array(owners, object))[0].astype(np.int32)
    lines = lines.assign(customer=customers[lines["order"]])
    return lines.drop_duplicates(["order", "product"]).sort_values("at", kind="stable")


def _browsing(db: Database, codes: _Codes) -> pd.DataFrame:
    def frame(rows: list[events.Row]) -> pd.DataFrame:
        at, visitor, kind, product, live, previous, sender = (
            list(zip(*rows, strict=True)) or [()] * 7
        )
        steps = any(previous)
        return pd.DataFrame(
            {
                "at": np.array(at, float),
                "visitor": codes.visitors(visitor),
                "type": np.fromiter(map("add".__eq__, kind), np.int8),
                "product": codes.products(product),
                "live": np.array(live, bool),
                "previous": codes.products(previous, False) if steps else np.int32(-1),
                "sender": np.array(sender, np.float32) if steps else np.float32(0),
            }
        )

    return pd.concat(map(frame, chain([[]], events.everything(db))), ignore_index=True)


def _in_sessions(steps: pd.DataFrame) -> pd.DataFrame:
    steps = steps[["at", "visitor", "product", "live"]]
    steps = steps.iloc[np.lexsort((steps["at"], steps["visitor"]))]
    # A file names its sessions itself, though some use an id that lasts for months.
    longest_pause = np.where(steps["live"], SESSION_GAP, 7 * DAY)
    begins = (steps["visitor"].diff() != 0) | (steps["at"].diff() > longest_pause)
    session = begins.to_numpy().cumsum() - 1
    place = np.arange(len(steps)) - begins.to_numpy().nonzero()[0][session]
    # A long session counts as several, and an endless one is a crawler's.
    steps = steps.assign(group=(place % _LONG_SESSION == 0).cumsum() - 1)
    return steps[np.bincount(session)[session] <= _CRAWL]


def _anonymous_views(anonymous: pd.DataFrame, first_group: int) -> pd.DataFrame:
    """A step is a session of two for each sender. A lone view counts once a day."""
    views = anonymous[anonymous["type"] == _VIEW]
    stepped = views["previous"] >= 0
    steps = views[stepped].drop_duplicates(["previous", "product", "sender"])
    # Else one sender could vouch for a pair by walking it in both directions.
    senders = steps.groupby(["previous", "product"])["sender"].transform("size")
    lone, steps = pd.concat([views[~stepped], steps[senders < 2]]), steps[senders >= 2]
    lone = lone.assign(day=lambda frame: frame["at"] // DAY)
    lone = lone[~(lone.duplicated(["day", "product"]) & lone["live"])]
    both = pd.concat([steps, lone])
    both["group"] = first_group + np.arange(len(both))
    origins = both[: len(steps)].assign(product=lambda frame: frame["previous"])
    both = pd.concat([origins, both]).sort_values("group", kind="stable")
    return both[["at", "visitor", "product", "live", "group"]]


def _grouped(steps: pd.DataFrame, size: int) -> Groups:
    """Steps, with each group's together, as groups in order of time."""
    group, product = steps["group"].to_numpy(), steps["product"].to_numpy(np.int32)
    begins = np.diff(group, prepend=-1) != 0
    keep = begins | (np.diff(product, prepend=-1) != 0)
    at, trusted = (
        steps["at"].to_numpy(float)[begins],
        ~steps["live"].to_numpy(bool)[begins],
    )
    starts = np.append(begins[keep].nonzero()[0], keep.sum())
    order = np.argsort(at, kind="stable")
    lengths = np.diff(starts)[order]
    new_starts = np.concatenate([[0], lengths.cumsum()])
    taken = np.arange(new_starts[-1]) + (starts[order] - new_starts[:-1]).repeat(
        lengths
    )
    return Groups(
        size, at[order], trusted[order], new_starts, product[keep][taken]
    ).without_giants()
