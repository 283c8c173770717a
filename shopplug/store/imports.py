"""Which files were imported, and what each changed."""

from collections import Counter
from typing import Any, NamedTuple

import orjson

from shopplug.store.database import Database


class Import(NamedTuple):
    id: int
    at: float
    names: list[str]


class Changes(NamedTuple):
    #: By what was changed and how, such as ("orders", "new").
    counts: Counter[tuple[str, str]]
    #: A product's id, a field, and its value before and after.
    fields: list[tuple[str, str, Any, Any]]


def last(db: Database) -> Import | None:
    """The import that an undo would take back."""
    rows = db.execute(
        """select import, at, name from imported_files where can_undo
        and import = (select max(import) from imported_files) order by id"""
    ).fetchall()
    return Import(rows[0][0], rows[0][1], [name for *_, name in rows]) if rows else None


def _shown(text: str | None) -> dict[str, Any]:
    """A placeholder that is kept only for matching is no product."""
    row = orjson.loads(text or "{}")
    return {} if row.get("placeholder") and row["withdrawn"] else row


def changes(db: Database, file: int) -> Changes:
    found = Changes(Counter(), [])
    sql = "select count(*) from events where file = ?"
    (found.counts["events", "new"],) = db.execute(sql, (file,)).fetchone()
    sql = """select kind, key, before, after from import_changes where file = ?
        and kind != 'identifiers' and before is not after order by rowid"""
    for kind, key, before, after in db.execute(sql, (file,)):
        old, new = _shown(before), _shown(after)
        if kind == "orders" and old and new:
            # It may only have come from another file this time.
            sql = "select at, lines, total, cancelled from orders where id = ?"
            now = db.execute(sql, (key,)).fetchone()
            if now == (old["at"], old["lines"], old["total"], old["cancelled"]):
                continue
        if old or new:
            found.counts[
                kind, "changed" if old and new else "new" if new else "removed"
            ] += 1
        if kind == "entries" and old and new:
            old, new = orjson.loads(old["fields"]), orjson.loads(new["fields"])
            differing = (name for name in new if old.get(name) != new[name])
            found.fields.extend((key, one, old.get(one), new[one]) for one in differing)
    return found
