"""Bring a shop's file up to date: each file in migrations/ runs once, in order."""

from importlib.resources import files
from pathlib import Path

from sqlite_utils import Database, Migrations

from shopplug.errors import StoreError

migrations = Migrations("shopplug")
_SCRIPTS = {
    script.name.removesuffix(".sql"): script
    for script in files("shopplug.store").joinpath("migrations").iterdir()
    if script.name.endswith(".sql")
}


def _register(name: str) -> None:
    @migrations(name=name)
    def run(db: Database) -> None:
        db.executescript(_SCRIPTS[name].read_text(encoding="utf-8"))


for _name in sorted(_SCRIPTS):
    _register(_name)


def is_behind(db: Database, path: Path) -> bool:
    """Whether migrations are due. Refuses a file that this version must not touch."""
    applied = {migration.name for migration in migrations.applied(db)}
    if applied - _SCRIPTS.keys():
        raise StoreError(f"{path} was written by a newer shopplug. Upgrade shopplug.")
    # Asked twice, because another worker may have just made the tables.
    if not applied and db.table_names() and not migrations.applied(db):
        raise StoreError(
            f"The SQLite file {path} belongs to another program. "
            "Give shopplug a file of its own."
        )
    return applied != _SCRIPTS.keys()
