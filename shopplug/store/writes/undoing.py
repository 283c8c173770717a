"""Keeping what each imported file changes, so that it can be taken back.

While a file is saved, triggers on that connection alone note each row as it was, in the
same transaction. Taking a file back leaves whatever others have written since.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import orjson

from shopplug.batches import in_batches
from shopplug.store import imports
from shopplug.store.catalogue import MATCHED
from shopplug.store.connection import Connections
from shopplug.store.database import Database
from shopplug.store.privacy import FORGOTTEN
from shopplug.store.sql import dumps
from shopplug.store.writes.controls import bump
from shopplug.store.writes.folding import refold

#: How many imports can be undone, one after another.
KEPT = 20

_Row = dict[str, Any]


class File(NamedTuple):
    id: int
    #: It was imported before with other options, and that has been taken back.
    replaces: bool


@contextmanager
def noting(
    store: Connections,
    name: str,
    digest: str,
    reading: str,
    first: int | None,
    now: float,
) -> Iterator[File]:
    """Note this thread's writes as a file's. `first` is its import's first file."""
    with store.read() as db:
        with store.write():
            sql = """select id, name from imported_files where digest = ?1 and exists (
                select 1 from imported_files
                where digest = ?1 and reading != ?2 and replaced_by is null
            ) order by id desc"""
            earlier = db.execute(sql, (digest, reading)).fetchall()
            sql = """insert into imported_files (import, at, name, digest, reading)
                values (?, ?, ?, ?, ?)"""
            file = db.execute(sql, (first, now, name, digest, reading)).lastrowid or 0
            sql = "update imported_files set import = id where import is null"
            db.execute(sql)
        triggers = _watch(db, file)
        try:
            for other, its_name in earlier:
                # The events that it replaced in turn stay gone.
                _take_back(store, other, its_name, now, "kind != 'events'")
            with store.write():
                sql = """update imported_files
                    set replaced_by = coalesce(replaced_by, ?) where id = ?"""
                db.conn.executemany(sql, [(file, other) for other, _ in earlier])
            yield File(file, bool(earlier))
        finally:
            for trigger in triggers:
                db.execute(f"drop trigger temp.{trigger}")
        if earlier:
            store.paced(_forget_again, _batches(db, file, "kind = 'orders'"))


def finish(store: Connections, first: int, changed: bool) -> None:
    """An import that changed nothing is not one to undo, and old ones no longer are."""
    with store.write() as db:
        if not changed:
            sql = """delete from imported_files where import = ?1 and not exists (
                select 1 from import_changes where file in (
                    select id from imported_files where import = ?1))"""
            db.execute(sql, (first,))
        sql = """select id from imported_files where can_undo and import not in (
            select distinct import from imported_files order by import desc limit ?)"""
        old = db.execute(sql, (KEPT,)).fetchall()
    for (file,) in old:
        with store.write() as db:
            db.execute("update imported_files set can_undo = 0 where id = ?", (file,))
            # The orders that it added stay listed, for when it is imported again.
            spent = _batches(db, file, "not (kind = 'orders' and before is null)")
        store.paced(partial(_delete, "import_changes"), spent)


def undo(store: Connections, now: float) -> imports.Import | None:
    """An undo that was cut short is finished by the next."""
    with store.read() as db:
        if not (last := imports.last(db)):
            return None
        sql = "select id, name from imported_files where import = ? order by id desc"
        files = db.execute(sql, (last.id,)).fetchall()
        for file, name in files:
            _take_back(store, file, name, now)
            with store.write():
                sql = (
                    "update imported_files set replaced_by = null where replaced_by = ?"
                )
                db.execute(sql, (file,))
                db.execute("delete from imported_files where id = ?", (file,))
            store.paced(partial(_delete, "import_changes"), _batches(db, file, "true"))
    return last


def _watch(db: Database, file: int) -> list[str]:
    names = []
    for table in ("entries", "identifiers", "orders", "events"):
        columns = [row[1] for row in db.execute(f"pragma table_info({table})")]
        db.conn.create_function(f"{table}_row", len(columns), partial(_json, columns))
        old, new = (
            f"{table}_row({', '.join(f'{row}.{one}' for one in columns)})"
            for row in ("old", "new")
        )
        # An order names its file, so it need not be compared with a copy.
        new = """'{"saved": true}'""" if table == "orders" else new
        for action, row, before, after in (
            ("delete", "old", old, "null"),
            ("insert", "new", "null", new),
            ("update", "new", old, new),
        )[: 1 if table == "events" else None]:
            key = f"{row}.rowid" if table == "events" else f"{row}.id"
            when = f"when {row}.rank = {MATCHED}" if table == "identifiers" else ""
            names.append(f"note_{table}_{action}")
            db.execute(
                f"""create temp trigger {names[-1]} after {action} on {table} {when}
                begin insert into import_changes
                    values ({file}, '{table}', {key}, {before}, {after})
                    on conflict (file, kind, key) do update set after = excluded.after;
                end"""
            )
    return names


def _json(columns: list[str], *values: object) -> str:
    return dumps(dict(zip(columns, values, strict=True)))


def _batches(
    db: Database, file: int, where: str, table: str = "import_changes"
) -> Iterator[list[int]]:
    sql = f"select rowid from {table} where file = ? and {where} order by rowid"
    return in_batches([row for (row,) in db.execute(sql, (file,))], 100)


def _delete(table: str, db: Database, rows: list[int]) -> int:
    return db.conn.executemany(
        f"delete from {table} where rowid = ?", zip(rows)
    ).rowcount


def _take_back(
    store: Connections, file: int, name: str, now: float, where: str = "true"
) -> None:
    with store.read() as db:
        store.paced(partial(_delete, "events"), _batches(db, file, "true", "events"))
        store.paced(partial(_restore, name, now), _batches(db, file, where))
    with store.write() as db:
        # Lines that were matched to a product that has gone wait for another.
        lost = f"""from identifiers where rank = {MATCHED}
            and product_id not in (select family from entries)"""
        db.execute(
            f"""insert or ignore into entries select id, id, 1, 1, null,
            json_object('id', id, 'name', id) {lost}"""
        )
        db.execute(f"delete {lost}")
        bump(db)


def _restore(name: str, now: float, db: Database, changes: list[int]) -> int:
    families = set()
    for change in changes:
        sql = "select kind, key, before, after from import_changes where rowid = ?"
        table, key, *texts = db.execute(sql, (change,)).fetchone()
        before, after = (orjson.loads(text or "{}") for text in texts)
        same = "id = ?" + f" and rank = {MATCHED}" * (table == "identifiers")
        if table == "events":
            # Unlike the rest, this would happen twice if it were done again.
            _delete("import_changes", db, [change])
            _put(db, table, before)
            continue
        stored = next(iter(db.query(f"select * from {table} where {same}", [key])), {})
        if table == "orders":
            wanted = before if stored.get("file", name) == name else stored
        elif table == "entries" and before and after and stored:
            fields = (orjson.loads(row["fields"]) for row in (before, after, stored))
            wanted = _reverted(before, after, stored) | {
                "fields": dumps(_reverted(*fields))
            }
        else:
            wanted = before if stored == after else stored
        if wanted == stored:
            continue
        if wanted and stored:
            sets = ", ".join(f"{column} = ?" for column in stored)
            db.execute(
                f"update {table} set {sets} where {same}",
                [*map(wanted.get, stored), key],
            )
        elif wanted:
            _put(db, table, wanted)
        else:
            db.execute(f"delete from {table} where {same}", (key,))
        families |= {row["family"] for row in (stored, wanted) if "family" in row}
    refold(db, families, now)
    return len(changes)


def _reverted(before: _Row, after: _Row, stored: _Row) -> _Row:
    """Each value as it was before, unless it has been changed again."""
    again = {k: v for k, v in stored.items() if k not in after or after[k] != v}
    return before | again


def _put(db: Database, table: str, row: _Row) -> None:
    columns, marks = ", ".join(row), ", ".join("?" * len(row))
    db.execute(f"insert into {table} ({columns}) values ({marks})", [*row.values()])


def _forget_again(db: Database, changes: list[int]) -> int:
    """Reading a file again must not tie an order to a buyer who was erased."""
    return db.conn.executemany(
        f"""update orders set (visitor, basket_id, customer, address_key)
        = (json_extract(before, '$.visitor'), null, null, '{FORGOTTEN}')
        from import_changes where import_changes.rowid = ? and orders.id = key
        and json_extract(before, '$.address_key') = '{FORGOTTEN}'""",
        zip(changes),
    ).rowcount
