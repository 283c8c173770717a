"""The live log, as reports read it. Imported events are history, not traffic."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from sqlite_utils import Database

#: Kinds of step, in the order that they take within one moment.
EVENT, IMPRESSION, CLICK, ORDER = range(4)
_PAGE = 5_000

# Naming the partial index keeps a large import out of the way.
_LIVE = """events indexed by events_by_visitor
    where origin is not null and visitor is not null"""


class Step(NamedTuple):
    visitor: str | None
    at: float
    kind: int
    #: An event's type, a panel's placement, or an order's currency.
    name: str
    #: A product id; or, as JSON, an impression's cards or an order's lines.
    subject: str
    #: An order's total, or an event's origin.
    detail: str | None


def steps(
    db: Database, since: float, until: float, clicks_since: float
) -> Iterator[Step]:
    """Everything that happened, visitor by visitor in time order.

    Events with no visitor are left out: they belong to no session.
    """
    # Read from a private copy. While a read stays open the write-ahead log cannot be
    # emptied, and a hook would later stall on all that had gathered there.
    db.conn.execute("drop table if exists temp.steps")
    db.conn.execute(
        f"""create temp table steps as
        select visitor, at, kind, name, subject, detail from (
            select visitor, at, {EVENT} as kind, type as name, product_id as subject,
                origin as detail, rowid as place
                from {_LIVE} and at between ?1 and ?2
            union all select visitor, at, {IMPRESSION}, placement, cards, null, rowid
                from impressions where at between ?1 and ?2
            union all select visitor, at, {CLICK}, placement, product_id, null, rowid
                from clicks where at between ?3 and ?2
            union all select visitor, at, {ORDER}, currency, lines, total, rowid
                from orders where at between ?1 and ?2 and not cancelled
        ) order by visitor, at, kind, place""",
        (since, until, clicks_since),
    )
    sql = "select * from temp.steps where rowid > ? order by rowid limit ?"
    for done in count(0, _PAGE):
        if not (rows := db.conn.execute(sql, (done, _PAGE)).fetchall()):
            break
        # Step._make is written in Python, and would take a tenth of a report's time.
        yield from map(partial(tuple.__new__, Step), rows)
    db.conn.execute("drop table temp.steps")


def first_step(db: Database) -> float | None:
    """When the live log begins. Orders from before then are history."""
    sql = f"""select min(at) from (select min(at) as at from {_LIVE}
        union all select min(at) from impressions
        union all select min(at) from clicks)"""
    return db.execute(sql).fetchone()[0]


def is_larger_than(db: Database, rows: int, since: float) -> bool:
    """Whether a report would read more than so many rows. Reads few more itself."""
    sql = f"""select count(*) from (
        select 1 from {_LIVE}
        union all select 1 from impressions where at >= ?2
        union all select 1 from clicks where at >= ?2
        union all select 1 from baskets where reminded_at is not null limit ?1 + 1)"""
    rows -= db.execute(sql, (rows, since)).fetchone()[0]
    if rows < 0 or (first := first_step(db)) is None:
        return rows < 0
    sql = "select 1 from orders where at >= ? limit 1 offset ?"
    return db.execute(sql, (max(since, first), rows)).fetchone() is not None


def usual_currency(db: Database) -> str:
    """The currency of most recent orders, else of the catalogue, else ''."""
    for recent in (
        "select currency from orders order by at desc",
        "select json_extract(fields, '$.currency') as currency from products",
    ):
        sql = f"""select upper(currency) from ({recent} limit 500) where currency != ''
            group by 1 order by count(*) desc, 1 limit 1"""
        if found := db.execute(sql).fetchone():
            return found[0]
    return ""
