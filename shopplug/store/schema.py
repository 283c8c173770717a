"""Bring a shop's file up to date: each file in migrations/ runs once, in order."""

from importlib.resources import files
from pathlib import Path

from shopplug.errors import StoreError
from shopplug.store.database import Database

_SCRIPTS = {
    script.name.removesuffix(".sql"): script
    for script in files("shopplug.store").joinpath("migrations").iterdir()
    if script.name.endswith(".sql")
}


def is_behind(db: Database, path: Path) -> bool:
    """Whether migrations are due. Refuses a file that this version must not touch."""
    rows = db.execute("select name from sqlite_master where type = 'table'")
    tables, applied = {name for (name,) in rows}, set()
    if "_sqlite_migrations" in tables:
        sql = "select name from _sqlite_migrations where migration_set = 'shopplug'"
        applied = {name for (name,) in db.execute(sql)}
    if applied - _SCRIPTS.keys():
        raise StoreError(f"{path} was written by a newer shopplug. Upgrade shopplug.")
    if tables and not applied:
        raise StoreError(
            f"The SQLite file {path} belongs to another program. "
            "Give shopplug a file of its own."
        )
    return applied != _SCRIPTS.keys()


def migrate(db: Database, stop_before: str | None = None) -> None:
    import sqlite_utils

    migrations = sqlite_utils.Migrations("shopplug")

    def register(name: str) -> None:
        @migrations(name=name)
        def run(db: sqlite_utils.Database) -> None:
            db.executescript(_SCRIPTS[name].read_text(encoding="utf-8"))

    for name in sorted(_SCRIPTS):
        register(name)
    theirs = sqlite_utils.Database(db.conn, execute_plugins=False)
    migrations.apply(theirs, stop_before=stop_before)
