"""Bookkeeping: failures for `doctor`, and notes from jobs."""

from typing import Any, NamedTuple

import orjson

from shopplug.store.database import Database


class Note(NamedTuple):
    at: float
    value: Any


class Failure(NamedTuple):
    kind: str
    times: int
    last_at: float
    last_message: str


def failures(db: Database, since: float) -> list[Failure]:
    sql = """select kind, sum(count), max(last_at), last_message from failures
        where last_at >= ? group by kind"""
    return [Failure(*row) for row in db.execute(sql, (since,))]


def get(db: Database, name: str) -> Note | None:
    row = db.execute("select at, value from notes where name = ?", (name,)).fetchone()
    return Note(row[0], orjson.loads(row[1])) if row else None
