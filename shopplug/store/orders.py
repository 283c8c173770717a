"""Orders. One order id is one order, by however many routes it arrives."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import orjson
from sqlite_utils import Database

from shopplug.history import Order
from shopplug.store import addresses, purchases
from shopplug.store.sql import dumps
from shopplug.values import as_address

#: The address key of an order that was unlinked from its buyer. No copy links it again.
FORGOTTEN = ""


def packed(order: Order) -> dict[str, Any]:
    """An order as the arguments of `record`."""
    return {
        "id": order.id,
        "at": order.at,
        "lines": [line.packed() for line in order.lines],
        "visitor": order.visitor,
        "basket_id": order.basket_id,
        "email": as_address(order.email),
        "total": None if order.total is None else str(order.total),
        "currency": order.currency,
        "cancelled": order.cancelled,
    }


def record(
    db: Database,
    *,
    id: str,
    at: float,
    lines: list[list[Any]],
    visitor: str | None = None,
    basket_id: str | None = None,
    email: str | None = None,
    total: str | None = None,
    currency: str = "",
    cancelled: bool = False,
    live: bool = True,
) -> bool:
    """Store an order, or add what a further copy knows. True if anything changed.

    A cancellation is final, so that a late delivery cannot undo it.
    """
    key = addresses.address_key(db, email) if email else None
    columns = (
        "at, live, cancelled, visitor, basket_id, address_key, total, currency, lines"
    )
    sql = f"select {columns} from orders where id = ?"
    stored = db.conn.execute(sql, (id,)).fetchone()
    forgotten = stored and stored[5] == FORGOTTEN
    if live and visitor and key and not forgotten:
        addresses.link(db, visitor, key, at)
    if stored:
        at, known = min(at, stored[0]), orjson.loads(stored[8])
        if not known:
            known = lines
        elif not (live or stored[1]):
            # Two files may each hold a part of one order.
            had = {line[0] for line in known}
            known += [line for line in lines if line[0] not in had]
        if known == orjson.loads(stored[8]) and (stored[1] or not live or not total):
            total = stored[6] or total
        lines, live, cancelled = known, live or stored[1], cancelled or stored[2]
        visitor, basket_id = stored[3] or visitor, stored[4] or basket_id
        key, currency = stored[5] or key, stored[7] or currency
    if forgotten:
        visitor, basket_id, key = stored[3:6]
    elif live or basket_id:
        visitor, key = purchases.buyer(db, visitor, basket_id, key)
    if total is None and any(line[3] for line in lines):
        total = str(sum(Decimal(line[3] or 0) * line[1] for line in lines))
    row = (at, live, cancelled, visitor, basket_id, key, total, currency, dumps(lines))
    if row == stored:
        return False
    db.conn.execute(
        f"""insert into orders (id, {columns}) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        on conflict do update set ({columns})
        = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)""",
        (id, *row),
    )
    if visitor or basket_id or key:
        purchases.close(db, id, at, visitor, basket_id, key)
    return True


def add_imported(db: Database, orders: Sequence[Order]) -> int:
    return sum(record(db, **packed(order), live=False) for order in orders)


def everything(db: Database) -> Iterator[tuple[float, str | None, list[str]]]:
    """The time, visitor and product ids of each order that stands."""
    sql = "select at, visitor, lines from orders where not cancelled"
    for at, visitor, lines in db.conn.execute(sql):
        yield at, visitor, [line[0] for line in orjson.loads(lines)]
