"""Baskets as they now stand. Lines are in the form of `Line.packed`."""

from typing import Any

import orjson
from sqlite_utils import Database

from shopplug.store import addresses
from shopplug.store.sql import dumps

Lines = list[list[Any]]


def _open(db: Database, visitor: str | None, basket_id: str | None) -> Any:
    return db.conn.execute(
        """select id, lines, updated_at from baskets where closed_at is null
        and (basket_id = ?2 or (visitor = ?1 and (?2 is null or basket_id is null)))
        order by basket_id is ?2 desc, updated_at desc limit 1""",
        (visitor, basket_id),
    ).fetchone()


def lines(db: Database, visitor: str | None, basket_id: str | None = None) -> Lines:
    row = _open(db, visitor, basket_id)
    return orjson.loads(row[1]) if row else []


def save(
    db: Database,
    *,
    at: float,
    visitor: str | None,
    basket_id: str | None = None,
    lines: Lines | None = None,
    email: str | None = None,
    consent: bool | None = None,
    locale: str | None = None,
    currency: str | None = None,
    recovery_url: str | None = None,
) -> None:
    """Update the open basket, or start one. None leaves a value as it is."""
    if visitor or basket_id:
        row = _open(db, visitor, basket_id)
        if row is None:
            sql = "insert into baskets (lines, started_at, updated_at) values ('[]', ?, ?)"
            row = (db.conn.execute(sql, (at, at)).lastrowid, "[]", at)
        db.conn.execute(
            """update baskets set visitor = coalesce(?, visitor),
            basket_id = coalesce(?, basket_id), lines = coalesce(?, lines),
            email = coalesce(?, email), locale = coalesce(?, locale),
            currency = coalesce(?, currency), recovery_url = coalesce(?, recovery_url),
            updated_at = max(updated_at, ?) where id = ?""",
            (
                visitor,
                basket_id,
                dumps(lines) if lines is not None and at >= row[2] else None,
                email,
                locale,
                currency,
                recovery_url,
                at,
                row[0],
            ),
        )
    if email and consent is not None:
        addresses.set_consent(db, email=email, consent=consent, at=at)


def add(db: Database, *, at: float, visitor: str, line: list[Any]) -> None:
    kept = lines(db, visitor)
    for old in kept:
        if (old[0], old[2], old[4:]) == (line[0], line[2], line[4:]):
            old[1] += line[1]
            break
    else:
        kept.append(line)
    save(db, at=at, visitor=visitor, lines=kept)


def remove(db: Database, *, at: float, visitor: str, product_id: str) -> None:
    kept = [line for line in lines(db, visitor) if product_id not in (line[0], line[2])]
    save(db, at=at, visitor=visitor, lines=kept)


def close(
    db: Database,
    *,
    order_id: str,
    at: float,
    visitor: str | None,
    basket_id: str | None,
    email: str | None,
) -> None:
    """An order closes every basket with the same visitor, basket id or address."""
    db.conn.execute(
        """update baskets set closed_at = ?1, order_id = ?2 where closed_at is null
        and (basket_id = ?4 or (started_at <= ?1 and (visitor = ?3 or email = ?5)))""",
        (at, order_id, visitor, basket_id, email),
    )
