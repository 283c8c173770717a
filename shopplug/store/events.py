"""Views and basket changes."""

from collections.abc import Iterator

from shopplug.settings import DAY
from shopplug.store.database import Database

#: Training reads only the latest events, so that its memory has a ceiling.
MAX_LEARNT = 10_000_000
#: A live event is deleted once so many have followed it, and it has been in a sealed
#: tally for so long.
KEPT, KEPT_FOR = 500_000, 60 * DAY
#: The sender of an event from an address that reported more than a shopper could.
UNHEARD = -1


def viewed(
    db: Database, visitor: str, since: float, now: float, limit: int = 40
) -> list[str]:
    """What a visitor has looked at, oldest first."""
    rows = db.execute(
        """select product_id from events
        where visitor = ? and at between ? and ? and origin is not null
        and type = 'view' order by at desc, rowid desc limit ?""",
        (visitor, since, now, limit),
    ).fetchall()
    return [product_id for (product_id,) in reversed(rows)]


def removed(db: Database, visitor: str | None, since: float) -> list[str]:
    """What a visitor has lately taken out of the basket."""
    sql = """select product_id from events
        where visitor = ? and at >= ? and origin is not null
        and type = 'remove' order by at desc limit 20"""
    return [product_id for (product_id,) in db.execute(sql, (visitor, since))]


Row = tuple[float, str | None, str, str, bool, str | None, int | None]


def everything(db: Database) -> Iterator[list[Row]]:
    """(at, visitor, type, product id, live, previous, sender) in stored order.

    A browser can make up any number of visitor ids, so of all that one sender
    reported of a product, only the last view and the last add are given.
    """
    rows = db.execute(
        f"""select at, visitor, type, product_id, origin is not null, previous, sender
        from events where type != 'remove'
        and +at >= coalesce(
            (select at from events order by at desc limit 1 offset ?), +at)
        and (origin is not 'browser' or sender is null or rowid in (
            select max(rowid) from events
            where origin = 'browser' and sender != {UNHEARD}
            group by type, product_id, sender))""",
        (MAX_LEARNT - 1,),
    )
    while chunk := rows.fetchmany(2_000):
        yield chunk
