"""What the merchant sets: settings, merchandising rules and experiments."""

from collections.abc import Mapping
from dataclasses import asdict

import orjson
from sqlite_utils import Database

from shopplug.experiment import Experiment
from shopplug.rules import Rule


def revision(db: Database) -> int:
    return db.conn.execute("select revision from shop").fetchone()[0]


def bump(db: Database) -> int:
    """Tell every worker that something on a panel may have changed."""
    db.conn.execute("update shop set revision = revision + 1")
    return revision(db)


def salt(db: Database) -> bytes:
    """Random bytes that stay with this shop for life, for keyed hashes."""
    return db.conn.execute("select salt from shop").fetchone()[0]


def settings(db: Database) -> dict[str, str]:
    return dict(db.execute("select name, value from settings"))


def save_settings(db: Database, values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        db.execute("delete from settings where name = ?", (name,))
        if value is not None:
            db.table("settings").insert({"name": name, "value": value})
    bump(db)


def rules(db: Database) -> list[Rule]:
    rows = db.execute("select id, fields from rules order by id")
    return [Rule(**orjson.loads(fields), id=number) for number, fields in rows]


def add_rule(db: Database, rule: Rule) -> int:
    """The rule's id. Adding the same rule again changes nothing."""
    fields = {name: value for name, value in asdict(rule).items() if name != "id"}
    text = orjson.dumps(fields, default=str).decode()
    if same := db.execute("select id from rules where fields = ?", (text,)).fetchone():
        return same[0]
    bump(db)
    return db.execute("insert into rules (fields) values (?)", (text,)).lastrowid or 0


def remove_rule(db: Database, rule_id: int) -> bool:
    bump(db)
    return db.execute("delete from rules where id = ?", (rule_id,)).rowcount == 1


def experiments(db: Database) -> list[Experiment]:
    """Newest first. Only the newest can be running."""
    rows = db.table("experiments").rows_where(order_by="id desc")
    return [Experiment(**row) for row in rows]


def start_experiment(db: Database, a: str, b: str, at: float) -> None:
    db.table("experiments").insert({"a": a, "b": b, "started_at": at})
    bump(db)


def stop_experiment(db: Database, at: float) -> None:
    db.execute("update experiments set stopped_at = ? where stopped_at is null", (at,))
    bump(db)
