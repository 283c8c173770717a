"""Panels that were shown, and clicks on them."""

from sqlite_utils import Database

from shopplug.store.sql import dumps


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
