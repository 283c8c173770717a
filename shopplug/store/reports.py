"""The live log and its tallies, as reports read them.

Imported events are history, not traffic.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import orjson

from shopplug.settings import DAY
from shopplug.store import notes
from shopplug.store.database import Database

#: A product bought this soon after a click on its card is attributed to the panel.
ATTRIBUTION = 7 * DAY
#: A step that is stored more seconds than this after it happened is late.
LATE = 60
#: Kinds of step, in the order that they take within one moment.
EVENT, IMPRESSION, CLICK, ORDER = range(4)

#: Counts by section, then by name. Those of different times can be added together.
Figures = dict[str, Counter[str]]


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


class Tally(NamedTuple):
    since: float
    until: float
    counted_at: float
    sealed: bool


class Purchase(NamedTuple):
    """An order that stands, with what the log knew of its buyer."""

    at: float
    currency: str
    lines: str
    total: str | None
    tied: bool | None
    #: JSON: for each product, the last click on its card: time, placement and row.
    clicks: str | None


def steps(db: Database, since: float, until: float) -> list[Step]:
    """Everything that happened, visitor by visitor in time order.

    Events with no visitor are left out: they belong to no session.
    """
    rows = db.execute(
        f"""select visitor, at, kind, name, subject, detail from (
            select visitor, at, {EVENT} as kind, type as name, product_id as subject,
                origin as detail, rowid as place from events indexed by events_by_time
                where at between ?1 and ?2 and origin not null and visitor not null
            union all select visitor, at, {IMPRESSION}, placement, cards, null, rowid
                from impressions where at between ?1 and ?2
            union all select visitor, at, {CLICK}, placement, product_id, null, rowid
                from clicks where at between ?1 and ?2
            union all select visitor, at, {ORDER}, currency, lines, total, rowid
                from orders where at between ?1 and ?2 and not cancelled
                and +visitor not null
        ) order by visitor, at, kind, place""",
        (since, until),
    )
    # Step._make is written in Python, and would take a tenth of a count's time.
    return list(map(partial(tuple.__new__, Step), rows))


def next_step(db: Database, since: float) -> float | None:
    sql = " union all ".join(
        f"select min(at) as at from {table} where at >= ?1"
        for table in ("events", "impressions", "clicks", "orders")
    )
    return db.execute(f"select min(at) from ({sql})", (since,)).fetchone()[0]


def was_active(db: Database, visitor: str, since: float, until: float) -> bool:
    sql = """select 1 from events
        where visitor = ? and origin is not null and at between ? and ?"""
    return db.execute(sql, (visitor, since, until)).fetchone() is not None


def first_step(db: Database) -> float | None:
    """When the live log began. Orders from before then are history."""
    if noted := notes.get(db, "first_visit"):
        return noted.value
    # Naming the partial index keeps a large import out of the way.
    sql = """select min(at) from (select min(at) as at
            from events indexed by events_by_visitor
            where origin is not null and visitor is not null
        union all select min(at) from impressions
        union all select min(at) from clicks)"""
    return db.execute(sql).fetchone()[0]


def tallies(db: Database) -> list[Tally]:
    sql = "select since, until, counted_at, sealed from tallies order by since"
    return [Tally(*row) for row in db.execute(sql)]


def figures(db: Database, since: float, until: float) -> list[tuple[float, Figures]]:
    """The tallies that begin in a stretch of time, with when each does."""
    sql = """select since, figures from tallies
        where since >= ? and since < ? and figures != '{}' order by since"""
    rows = db.execute(sql, (since, until))
    return [(at, orjson.loads(text)) for at, text in rows]


def added_up(several: Iterable[tuple[float, Figures]]) -> Figures:
    total: Figures = defaultdict(Counter)
    for _, one in several:
        for section, counts in one.items():
            total[section].update(counts)
    return total


def purchases(db: Database, since: float, until: float) -> Iterable[Purchase]:
    sql = """select at, currency, lines, total, tied, clicks
        from orders left join credits on order_id = id
        where at between ? and ? and not cancelled order by at"""
    return map(Purchase._make, db.execute(sql, (since, until)))


def sides(db: Database, experiment: int) -> list[tuple[int, int]]:
    """For A and B: the visitors, and those of them who clicked a card."""
    sql = """select count(*), total(side), total(clicked), total(side and clicked)
        from participants where experiment = ?"""
    found = db.execute(sql, (experiment,)).fetchone()
    both, b, clickers, b_clickers = map(int, found)
    return [(both - b, clickers - b_clickers), (b, b_clickers)]


def spending(
    db: Database, experiment: int, since: float, until: float
) -> list[tuple[int | None, int, str, str | None]]:
    """Each order's participant if it has one, their side, its currency and total."""
    sql = """select participants.id, side, currency, total
        from orders left join credits on order_id = orders.id
        left join participants on participants.id = participant and experiment = ?
        where at between ? and ? and not cancelled"""
    return db.execute(sql, (experiment, since, until)).fetchall()


def currencies(db: Database) -> tuple[str, Counter[str]]:
    """The catalogue's usual currency or '', and those of recent orders."""
    sql = """select upper(json_extract(fields, '$.currency')) as code
        from (select fields from products limit 500)
        where code != '' group by 1 order by count(*) desc, 1"""
    (listed,) = db.execute(sql).fetchone() or ("",)
    sql = "select upper(currency) from orders order by at desc limit 500"
    return listed, Counter(code or listed for (code,) in db.execute(sql))
