"""One process at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from shopplug.errors import StoreBusyError
from shopplug.store.connection import Connections


@contextmanager
def lease(store: Connections, name: str) -> Iterator[bool]:
    """True while this caller alone holds the lease; False at once if another does.

    It is SQLite's lock on an empty file beside the shop's. The system frees that
    when its holder dies, so there is no expiry to wait for or to outrun.
    """
    try:
        conn = sqlite3.connect(f"{store.path}.{name}", timeout=0)
    except sqlite3.Error as error:
        raise store.explain(error) from error
    with closing(conn):
        try:
            conn.execute("pragma journal_mode = off")
            conn.execute("begin immediate")
            held = True
        except sqlite3.Error as error:
            if not isinstance(problem := store.explain(error), StoreBusyError):
                raise problem from error
            held = False
        yield held
