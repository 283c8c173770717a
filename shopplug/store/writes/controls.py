"""Changing what the merchant sets: settings, merchandising rules and experiments."""

from collections.abc import Mapping
from dataclasses import asdict

import orjson

from shopplug.rules import Rule
from shopplug.store.controls import revision
from shopplug.store.database import Database


def bump(db: Database, reranks: bool = True) -> int:
    """Tell every worker that something on a panel may have changed."""
    sql = """update shop set revision = revision + 1,
        reranked = iif(?, revision + 1, reranked)"""
    db.execute(sql, (reranks,))
    db.has_news = True
    return revision(db)


def save_settings(db: Database, values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        db.execute("delete from settings where name = ?", (name,))
        if value is not None:
            db.execute("insert into settings values (?, ?)", (name, value))
    bump(db)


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


def start_experiment(db: Database, a: str, b: str, at: float) -> None:
    sql = "insert into experiments (a, b, started_at) values (?, ?, ?)"
    db.execute(sql, (a, b, at))
    bump(db)


def stop_experiment(db: Database, at: float) -> None:
    db.execute("update experiments set stopped_at = ? where stopped_at is null", (at,))
    bump(db)
