"""Views and basket changes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlite_utils import Database

from shopplug.history import Event

#: A hook's view and the page's beacon are one view if this close, in seconds.
_ECHO = 60
#: Training reads only the latest events, so that its memory has a ceiling.
MAX_LEARNT = 10_000_000


def record(
    db: Database,
    *,
    at: float,
    visitor: str | None,
    type: str,
    product_id: str,
    origin: str = "server",
    previous: str | None = None,
    sender: int | None = None,
) -> bool:
    """Store a live event; false if it is the browser's echo of one that a hook stored.

    An id that the widget made (`sp_...`) and one that the shop made may well be
    one person, so only two ids from the same maker rule an echo out.
    """
    if origin == "browser":
        echoed = db.conn.execute(
            """update events set origin = 'both', visitor = coalesce(visitor, ?2),
                previous = ?5, sender = ?6
            where rowid = (
                select rowid from events
                where rowid > (select max(rowid) from events) - 200
                and origin = 'server' and product_id = ?4 and type = ?3 and +at > ?1
                and (visitor is null or ?2 is null or +visitor = ?2
                    or (visitor glob 'sp_*') != (?2 glob 'sp_*'))
                order by visitor is ?2 desc, rowid desc limit 1)""",
            (at - _ECHO, visitor, type, product_id, previous, sender),
        )
        if echoed.rowcount:
            return False
    db.conn.execute(
        "insert into events values (?, ?, ?, ?, ?, ?, ?)",
        (at, visitor, type, product_id, origin, previous, sender),
    )
    return True


def viewed(db: Database, visitor: str, since: float, limit: int = 40) -> list[str]:
    """What a visitor has looked at, oldest first."""
    rows = db.conn.execute(
        """select product_id from events
        where visitor = ? and at >= ? and origin is not null and type = 'view'
        order by at desc, rowid desc limit ?""",
        (visitor, since, limit),
    ).fetchall()
    return [product_id for (product_id,) in reversed(rows)]


def in_stretches(events: list[Event], size: int = 2_000) -> Iterator[list[Event]]:
    """Events by time, in batches that never part two of the same moment."""
    events = sorted(events, key=lambda event: event.at)
    start = 0
    while start < len(events):
        end = min(start + size, len(events))
        while end < len(events) and events[end].at == events[end - 1].at:
            end += 1
        yield events[start:end]
        start = end


def add_imported(db: Database, stretch: Sequence[Event]) -> int:
    """Add those events of a stretch that are not stored yet; give their number.

    Counting identical rows is several times faster than a unique index, and
    keeps true repeats.
    """
    stored = Counter(
        db.conn.execute(
            "select at, visitor, type, product_id from events where at between ? and ?",
            (stretch[0].at, stretch[-1].at),
        )
    )
    if stored:
        stretch = [event for event in stretch if not _take(stored, event)]
    if stored and stretch:
        # Erasure renames a visitor, so such a row may stand for anybody's event.
        unlinked = Counter(
            (at, type, product_id)
            for at, visitor, type, product_id in stored.elements()
            if visitor and visitor.startswith("unlinked:")
        )
        stretch = [
            e for e in stretch if not _take(unlinked, (e.at, e.type, e.product_id))
        ]
    sql = "insert into events (at, visitor, type, product_id) values (?, ?, ?, ?)"
    db.conn.executemany(sql, stretch)
    return len(stretch)


def _take(rows: Counter[Any], row: tuple[Any, ...]) -> bool:
    if not rows[row]:
        return False
    rows[row] -= 1
    return True


Row = tuple[float, str | None, str, str, bool, str | None, int | None]


def everything(db: Database) -> Iterator[list[Row]]:
    """(at, visitor, type, product id, live, previous, sender) in stored order.

    A browser can make up any number of visitor ids, so of all that one sender
    reported of a product, only the last view and the last add are given.
    """
    rows = db.conn.execute(
        """select at, visitor, type, product_id, origin is not null, previous, sender
        from events where type != 'remove'
        and +at >= coalesce(
            (select at from events order by at desc limit 1 offset ?), +at)
        and (origin is not 'browser' or sender is null or rowid in (
            select max(rowid) from events
            where origin = 'browser' and sender is not null
            group by type, product_id, sender))""",
        (MAX_LEARNT - 1,),
    )
    while chunk := rows.fetchmany(20_000):
        yield chunk
