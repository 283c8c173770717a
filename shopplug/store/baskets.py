"""Baskets as they now stand."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson

from shopplug.history import Line
from shopplug.records import Added, BasketChanged, Removed
from shopplug.settings import DAY
from shopplug.store import catalogue
from shopplug.store.database import Database
from shopplug.store.queue import Queue

#: A shopper who comes back after this many seconds starts a new basket.
LAPSE = 7 * DAY


class Basket(NamedTuple):
    id: int
    lines: list[Line]
    listed: dict[str, str] = {}  # noqa: RUF012
    visitor: str | None = None
    basket_id: str | None = None
    address_key: str | None = None
    signed: bool = False
    declined: bool = False
    locale: str | None = None
    currency: str | None = None
    recovery_url: str | None = None
    started_at: float = 0
    updated_at: float = 0
    snapshot_at: float = 0
    added_at: float = 0
    removed_at: float = 0
    addressed_at: float = 0
    closed_at: float | None = None
    closed_by: str | None = None
    reminded_at: float | None = None
    restored_at: float | None = None
    #: In the file, the basket that this row points to. From `current`, the row that
    #: led here, whose visitor and basket id these are.
    same_as: int | None = None


def unpacked(text: str) -> list[Line]:
    return [Line(*line) for line in orjson.loads(text)]


def _one(db: Database, where: str, values: Sequence[object]) -> Basket | None:
    sql = f"select {', '.join(Basket._fields)} from baskets where {where} limit 1"
    row = db.execute(sql, values).fetchone()
    return row and Basket(row[0], unpacked(row[1]), orjson.loads(row[2]), *row[3:])


def get(db: Database, number: int) -> Basket | None:
    """A link may name a basket that has since turned out to be another."""
    return _one(
        db, "id = coalesce((select same_as from baskets where id = ?1), ?1)", [number]
    )


def current(
    db: Database, visitor: str | None, basket_id: str | None = None
) -> Basket | None:
    """The open basket with this id or, failing that, the visitor's latest."""
    # The plus keeps SQLite from walking the index of all open baskets.
    latest = """(+closed_at is null or exists (select 1 from baskets as first
            where first.id = baskets.same_as and first.closed_at is null))
        order by +updated_at desc, id desc"""
    if basket_id is None:
        row = _one(db, f"visitor = ? and {latest}", (visitor,))
    else:
        row = _one(db, f"basket_id = ? and {latest}", (basket_id,)) or _one(
            db, f"visitor = ? and basket_id is null and {latest}", (visitor,)
        )
    if row and row.same_as and (first := get(db, row.same_as)):
        return first._replace(
            visitor=row.visitor, basket_id=row.basket_id, same_as=row.id
        )
    return row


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


def means(db: Database, some_id: str, line: Line) -> bool:
    """Whether an id names the line's variant or the whole of its product."""
    if some_id in (line.product_id, line.variant):
        return True
    named = catalogue.resolve(db, some_id)
    held = catalogue.resolve(db, line.variant or line.product_id)
    if not (named and held) or named[0] != held[0]:
        return False
    return named[1] in (held[1], catalogue.product_id(db, some_id))


def without(lines: Iterable[Line], some_id: str) -> list[Line]:
    return [line for line in lines if some_id not in (line.product_id, line.variant)]
