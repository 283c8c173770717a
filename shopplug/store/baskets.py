"""Baskets as they now stand."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson
from sqlite_utils import Database

from shopplug.history import Line
from shopplug.records import Added, BasketChanged, Removed
from shopplug.store.queue import Queue


class Basket(NamedTuple):
    id: int
    visitor: str | None
    basket_id: str | None
    address_key: str | None
    signed: bool
    locale: str | None
    currency: str | None
    recovery_url: str | None
    started_at: float
    updated_at: float
    snapshot_at: float
    added_at: float
    removed_at: float
    closed_at: float | None
    closed_by: str | None
    reminded_at: float | None
    lines: list[Line]


def unpacked(text: str) -> list[Line]:
    return [Line(*line) for line in orjson.loads(text)]


def _one(db: Database, where: str, values: Sequence[object]) -> Basket | None:
    sql = f"select {', '.join(Basket._fields)} from baskets where {where} limit 1"
    row = db.conn.execute(sql, values).fetchone()
    return Basket._make((*row[:-1], unpacked(row[-1]))) if row else None


def get(db: Database, number: int) -> Basket | None:
    return _one(db, "id = ?", (number,))


def current(
    db: Database, visitor: str | None, basket_id: str | None = None
) -> Basket | None:
    """The open basket with this id or, failing that, the visitor's latest."""
    # The plus keeps SQLite from walking the index of all open baskets.
    latest = "closed_at is null order by +updated_at desc, id desc"
    if basket_id is None:
        return _one(db, f"visitor = ? and {latest}", (visitor,))
    return _one(db, f"basket_id = ? and {latest}", (basket_id,)) or _one(
        db, f"visitor = ? and basket_id is null and {latest}", (visitor,)
    )


def lines(
    db: Database, visitor: str | None, basket_id: str | None = None
) -> list[Line]:
    basket = current(db, visitor, basket_id)
    return basket.lines if basket else []


def lines_to_be(
    db: Database, spool: Queue, visitor: str | None, basket_id: str | None = None
) -> list[Line]:
    """A basket's lines as they will stand once the spool has been taken in."""
    # The spool is read first, so that a write taken in meanwhile is not missed.
    waiting = [r for one in spool.waiting_for(visitor, basket_id) for r in one.records]
    found = lines(db, visitor, basket_id)
    for record in waiting:
        own = visitor and getattr(record, "visitor", None) == visitor
        match record:
            case BasketChanged(lines=list(whole)):
                same = basket_id and record.basket_id == basket_id
                found = whole if own or same else found
            case Added() if own:
                found = [*found, record.line]
            case Removed() if own:
                found = without(found, record.variant or record.product_id)
    return found


def without(lines: Iterable[Line], some_id: str) -> list[Line]:
    return [line for line in lines if some_id not in (line.product_id, line.variant)]
