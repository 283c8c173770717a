"""What the merchant sets: settings, merchandising rules and experiments."""

import orjson

from shopplug.experiment import Experiment
from shopplug.rules import Rule
from shopplug.store.database import Database


def revision(db: Database) -> int:
    return db.execute("select revision from shop").fetchone()[0]


def reranked(db: Database) -> int:
    """The last revision that changed more than prices."""
    return db.execute("select reranked from shop").fetchone()[0]


def salt(db: Database) -> bytes:
    """Random bytes that stay with this shop for life, for keyed hashes."""
    return db.execute("select salt from shop").fetchone()[0]


def settings(db: Database) -> dict[str, str]:
    return dict(db.execute("select name, value from settings"))


def rules(db: Database) -> list[Rule]:
    rows = db.execute("select id, fields from rules order by id")
    return [Rule(**orjson.loads(fields), id=number) for number, fields in rows]


def experiments(db: Database) -> list[Experiment]:
    """Newest first. Only the newest can be running."""
    rows = db.query("select * from experiments order by id desc")
    return [Experiment(**row) for row in rows]


def learnable(db: Database) -> list[int]:
    """Differs once the catalogue, settings, events or orders have changed."""
    sql = """select revision, (select coalesce(max(rowid), 0) from events),
        (select coalesce(sum(length(lines)), 0) + count(customer) from orders
        where not cancelled) from shop"""
    return list(db.execute(sql).fetchone())
