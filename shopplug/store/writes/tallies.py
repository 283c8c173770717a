"""Keeping what traffic adds up to, and letting its log go."""

from shopplug.records import Counted
from shopplug.settings import DAY
from shopplug.store import catalogue, controls
from shopplug.store.baskets import unpacked
from shopplug.store.database import Database
from shopplug.store.erased import UNLINKED
from shopplug.store.orders import products_of
from shopplug.store.reports import ATTRIBUTION, LATE
from shopplug.store.sql import dumps

_WITHIN = f"at >= ?1 and at < ?2 and +visitor not like '{UNLINKED}%'"


def notice(db: Database, at: float, now: float) -> None:
    """A step that has waited in a queue may belong to an hour that was counted."""
    if at < now - LATE:
        db.execute("insert into late_news values (?)", (at,))


def save(db: Database, said: Counted, now: float) -> None:
    span = said.since, said.until
    first = "coalesce((select max(since) from tallies where since <= ?1), 0)"
    sql = f"delete from tallies where since >= {first} and since < ?2 and until > ?1"
    db.execute(f"{sql} and not sealed", span)
    row = *span, said.at, said.sealed, dumps(said.figures)
    db.execute("insert or ignore into tallies values (?, ?, ?, ?, ?)", row)
    if not said.sealed:
        _enter(db, *span)
        _credit(db, *span)


def _enter(db: Database, since: float, until: float) -> None:
    """A visitor enters with their first event, since an arm may show no panel."""
    for test in controls.experiments(db):
        span = (
            max(since, test.started_at),
            min(until, (test.stopped_at or until) + 1e-6),
        )
        if span[0] >= span[1]:
            continue
        sql = f"""select visitor, min(at), max(at) from events indexed by events_by_time
            where {_WITHIN} and origin not null group by visitor"""
        db.conn.executemany(
            """insert into participants (experiment, side, visitor, entered_at, seen_at)
            values (?1, ?2, ?3, ?4, ?5)
            on conflict (visitor, experiment) where visitor is not null do update
            set entered_at = min(entered_at, ?4), seen_at = max(seen_at, ?5)""",
            [
                (test.id, test.arm(row[0]) == test.b, *row)
                for row in db.execute(sql, span)
            ],
        )
        db.execute(
            """update participants set clicked = 1 where id in (
                select id from clicks cross join participants using (visitor)
                where at >= ?1 and at < ?2 and at >= entered_at and experiment = ?3)""",
            (*span, test.id),
        )


def _credit(db: Database, since: float, until: float) -> None:
    run = db.conn.execute
    sql = f"select id, visitor, at, lines from orders where {_WITHIN}"
    for order_id, visitor, at, lines in run(sql, (since, until)).fetchall():
        bought, clicks = products_of(db, unpacked(lines)), {}
        sql = """select rowid, product_id, at, placement from clicks
            where visitor = ? and at between ? and ? order by at, rowid"""
        for row, some_id, *click in run(
            sql, (visitor, at - ATTRIBUTION, at)
        ).fetchall():
            if (product := catalogue.product_id(db, some_id) or some_id) in bought:
                clicks[product] = (*click, row)
        run(
            f"""insert or replace into credits values (?1, case
                when exists (select 1 from events
                    where visitor = ?2 and origin is not null and at <= ?3) then 1
                when exists (select 1 from clicks
                    where visitor = ?2 and at <= ?3) then 1
                else exists (select 1 from impressions
                    where at between ?3 - {DAY} and ?3 and visitor = ?2) end,
            ?4, (select participants.id from participants
                join experiments on experiments.id = experiment where visitor = ?2
                and ?3 between entered_at and coalesce(stopped_at, ?3)))""",
            (order_id, visitor, at, dumps(clicks)),
        )
