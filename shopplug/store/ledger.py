"""What a restored backup must be told before any mail goes.

It is a text file beside the shop's, which a restore leaves in place. Each line has a
time, what happened, and a basket's number or the key of an address, an account or
a visitor. The shop's file keeps the length up to which it knows them.
"""

import logging
import os
from pathlib import Path

from shopplug.store import files
from shopplug.store.database import Database

log = logging.getLogger("shopplug")


def _path(db: Database) -> Path:
    return Path(db.execute("pragma database_list").fetchone()[2] + ".ledger")


def append(db: Database, at: float, what: str, subject: object = "-") -> None:
    """A failure is only logged: the shop's own file may still take the opt-out."""
    path = _path(db)
    files.create(path, like=path.with_suffix(""))
    try:
        with path.open("a") as file:
            # The line break comes first, so that a line cut short spoils no other.
            file.write(f"\n{at} {what} {subject} .")
            file.flush()
            if what != "closed":
                # Only an opt-out is worth a second wait for the disk.
                os.fsync(file.fileno())
            if db.conn.in_transaction:
                db.execute("update shop set ledger = ?", (file.tell(),))
    except OSError as error:
        log.error("Cannot write to %s: %s.", path, error.strerror)


def unknown(db: Database) -> list[tuple[float, str, str]]:
    """The lines that are news to the shop's file, such as that it is a backup."""
    known, copied_at = db.execute("select ledger, copied_at from shop").fetchone()
    try:
        with _path(db).open(errors="replace") as file:
            file.seek(known)
            whole = [parts for parts in map(str.split, file) if parts[3:] == ["."]]
    except FileNotFoundError:
        return []
    return [
        (float(at), what, subject)
        for at, what, subject, _ in whole
        if what != "copied" or float(at) == copied_at
    ]
