"""Bookkeeping: receipts against replays, failures for `doctor`, notes from jobs."""

from shopplug.records import Failed, Noted
from shopplug.settings import DAY
from shopplug.store.database import Database
from shopplug.store.sql import dumps


def first_time(db: Database, key: str, at: float) -> bool:
    """Record that `key` has been seen; false if it already had been."""
    sql = "insert or ignore into receipts values (?, ?)"
    return db.execute(sql, (key, at)).rowcount == 1


def count_failure(db: Database, failed: Failed, now: float) -> None:
    db.execute(
        """insert into failures values (?1, ?2, 1, ?3, ?4) on conflict (kind, day)
        do update set count = count + 1, last_at = ?3, last_message = ?4""",
        (failed.kind, int(failed.at // DAY), failed.at, failed.message[:300]),
    )


def put(db: Database, note: Noted, now: float) -> None:
    sql = "insert or replace into notes values (?, ?, ?)"
    db.execute(sql, (note.name, note.at, dumps(note.value)))
