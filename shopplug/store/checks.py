"""What `doctor` asks of the shop's file. Only the latest of the log is read."""

from typing import NamedTuple

from shopplug.store.database import Database

_LATEST = 5_000
_RECENT = f"""(select type, product_id, origin from events
    where at >= ?1 order by at desc limit {_LATEST})"""


class Activity(NamedTuple):
    views: int
    #: Orders that the shop's server or platform gave, and no file.
    orders: int
    #: Orders that name a visitor.
    tied: int


def activity(db: Database, since: float) -> Activity:
    sql = f"""select
        (select count(*) from {_RECENT} where origin is not null and type = 'view'),
        count(*), count(visitor)
        from (select visitor from orders where at >= ?1 and file is null
            order by at desc limit {_LATEST})"""
    return Activity(*db.execute(sql, (since,)).fetchone())


class Firsts(NamedTuple):
    """Whether each kind of thing has ever arrived from the live shop."""

    product: bool
    view: bool
    basket: bool
    consent: bool
    order: bool


def firsts(db: Database) -> Firsts:
    sql = f"""select exists (select 1 from products),
        exists (select 1 from {_RECENT} where origin is not null and type = 'view'),
        exists (select 1 from baskets),
        exists (select 1 from addresses where consent),
        exists (select 1 from orders where live)"""
    return Firsts(*map(bool, db.execute(sql, (0,)).fetchone()))


def orders_only_synced(db: Database, since: float, until: float) -> int:
    """How many orders a sync has brought since the last that was reported live."""
    sql = """select count(*) from orders where file is null and not live
        and not cancelled and at < ?2 and at > max(?1,
            coalesce((select max(at) from orders where live and at > ?1), 0))"""
    return db.execute(sql, (since, until)).fetchone()[0]


def unmatched_ids(db: Database, since: float) -> list[tuple[str, int]]:
    """Ids in the latest live events that mean no product, commonest first."""
    sql = f"""select recent.product_id, count(*) from {_RECENT} as recent
        where origin is not null group by 1
        having not exists (select 1 from identifiers where id = recent.product_id)
        order by 2 desc, 1"""
    return db.execute(sql, (since,)).fetchall()


def on_sale(db: Database) -> tuple[int, int, str | None]:
    """How many products panels may show, how many of them have no URL, and one such."""
    bare = "filter (where coalesce(json_extract(fields, '$.url'), '') = '')"
    sql = (
        f"select count(*), count(*) {bare}, min(id) {bare} from products where eligible"
    )
    return db.execute(sql).fetchone()


def changed_since(db: Database, at: float) -> bool:
    """Whether there is anything for a training to learn that is newer than this."""
    sql = """select exists (select 1 from events where at > ?1)
        or exists (select 1 from orders where at > ?1)
        or ?1 < (select added_at from products order by number desc limit 1)"""
    return bool(db.execute(sql, (at,)).fetchone()[0])


def damage(db: Database) -> str | None:
    """SQLite's first complaint about the file. This one reads all of it."""
    found = db.execute("pragma quick_check(1)").fetchone()[0]
    return None if found == "ok" else found


def latest_open_baskets(db: Database, since: float, limit: int) -> list[int]:
    sql = """select id from baskets where closed_at is null and updated_at >= ?
        and lines != '[]' order by updated_at desc limit ?"""
    return [number for (number,) in db.execute(sql, (since, limit))]
