"""Panels that were shown, and clicks on them."""

import hmac

from sqlite_utils import Database

from shopplug.settings import DAY
from shopplug.store import controls
from shopplug.store.sql import dumps

_TICKET_LIFETIME = DAY


def record_impression(
    db: Database,
    *,
    at: float,
    visitor: str | None,
    placement: str,
    cards: list[list[str]],
) -> None:
    sql = "insert into impressions values (?, ?, ?, ?)"
    db.conn.execute(sql, (at, visitor, placement, dumps(cards)))


def record_click(
    db: Database,
    *,
    at: float,
    visitor: str | None,
    placement: str,
    product_id: str,
    source: str,
) -> None:
    sql = "insert into clicks values (?, ?, ?, ?, ?)"
    db.conn.execute(sql, (at, visitor, placement, product_id, source))


def ticket(db: Database, at: float, visitor: str) -> str:
    """Stands for an impression's visitor in a page, which must not hold their id."""
    digest = hmac.digest(controls.salt(db), f"{at:.3f}:{visitor}".encode(), "sha256")
    return f"{at:.3f}-{digest[:12].hex()}"


def visitor_of(db: Database, given: str, now: float) -> str | None:
    at = float(given.partition("-")[0])
    if now - at < _TICKET_LIFETIME:
        sql = """select visitor from impressions
            where at between ? and ? and visitor is not null"""
        for (visitor,) in db.conn.execute(sql, (at - 0.001, at + 0.001)).fetchall():
            if hmac.compare_digest(ticket(db, at, visitor), given):
                return visitor
    return None
