"""What the store's functions are given: a connection to the shop's file.

It is not sqlite-utils' own, since loading that library also loads pandas, which would
add 40 MB to every worker. Migrations and the model's file load it when they need it.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class Database:
    def __init__(self, conn: sqlite3.Connection) -> None:
        self.conn, self.execute = conn, conn.execute
        #: The open transaction changes what a panel may show.
        self.has_news = False

    def query(
        self, sql: str, values: Sequence[Any] | dict[str, Any] = ()
    ) -> Iterator[dict[str, Any]]:
        """Each row with the names of its columns."""
        rows = self.execute(sql, values)
        names = [column[0] for column in rows.description]
        return (dict(zip(names, row, strict=True)) for row in rows)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """Reads that see one moment, or a part of a write that can fail alone."""
        self.execute("savepoint part")
        try:
            yield
        except BaseException:
            # Some errors, such as a full disk, have ended the whole transaction.
            if self.conn.in_transaction:
                self.execute("rollback to part")
            raise
        finally:
            if self.conn.in_transaction:
                self.execute("release part")
