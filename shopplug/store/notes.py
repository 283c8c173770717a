"""Bookkeeping: receipts against replays, failures for `doctor`, notes from jobs."""

from typing import Any, NamedTuple

import orjson
from sqlite_utils import Database

from shopplug.settings import DAY


class Note(NamedTuple):
    at: float
    value: Any


class Failure(NamedTuple):
    kind: str
    times: int
    last_at: float
    last_message: str


def first_time(db: Database, key: str, at: float) -> bool:
    """Record that `key` has been seen; false if it already had been."""
    sql = "insert or ignore into receipts values (?, ?)"
    return db.conn.execute(sql, (key, at)).rowcount == 1


def count_failure(db: Database, *, kind: str, message: str, at: float) -> None:
    db.execute(
        """insert into failures values (?, ?, 1, ?, ?) on conflict do update
        set count = count + 1, last_at = excluded.last_at,
            last_message = excluded.last_message""",
        (kind, int(at // DAY), at, message[:300]),
    )


def failures(db: Database, since: float) -> list[Failure]:
    sql = """select kind, sum(count), max(last_at), last_message from failures
        where last_at >= ? group by kind"""
    return [Failure(*row) for row in db.execute(sql, (since,))]


def put(db: Database, name: str, value: Any, at: float) -> None:
    text = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    db.execute("insert or replace into notes values (?, ?, ?)", (name, at, text))


def get(db: Database, name: str) -> Note | None:
    row = db.execute("select at, value from notes where name = ?", (name,)).fetchone()
    return Note(row[0], orjson.loads(row[1])) if row else None
