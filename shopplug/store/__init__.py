"""SQLite: the only place with SQL.

Each module holds plain functions over a connection, which `Store` hands out. Those
that change the shop are in `writes`.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path

from shopplug.batches import in_batches
from shopplug.errors import StoreError
from shopplug.history import Order
from shopplug.records import AnyRecord, Batch, OrdersSaved, Record
from shopplug.store import files, ledger, orders, writes
from shopplug.store.connection import Connections
from shopplug.store.database import Database
from shopplug.store.spool import Spool
from shopplug.store.writes import folding, restoring, undoing


class Store(Connections):
    def __init__(self, path: Path, clock: Callable[[], float]) -> None:
        super().__init__(path)
        self.clock = clock
        try:
            self.migrate(lambda db: folding.refold_all(db, clock()))
            restoring.catch_up(self)
        finally:
            self.close()
        self.spool = Spool(self, self._apply)

    def record(
        self,
        records: AnyRecord | Iterable[AnyRecord],
        *,
        wait: bool = False,
        receipt: str | None = None,
    ) -> int:
        """See `Shop.record`."""
        several = [records] if isinstance(records, Record) else records
        if wait and not receipt:
            return self.paced(self._apply, (Batch([one]) for one in several))
        if not (batch := Batch(list(several), receipt)).records:
            return 0
        return self.paced(self._apply, [batch]) if wait else self.spool.write(batch)

    def _apply(self, db: Database, batch: Batch) -> int:
        return writes.apply(db, batch, self.clock())

    def add_orders(
        self, past: Sequence[Order], file: str, undated: bool = False
    ) -> int:
        with self.read() as db:
            new = orders.without_copies(db, past)
        batches = in_batches(new, 500, lambda order: len(order.lines) + 10)
        uses = Counter(order.id for order in new if file)
        saved = (
            OrdersSaved(
                at=self.clock(),
                orders=x,
                file=file,
                undated=undated,
                reused=[o.id for o in x if uses[o.id] > 1],
            )
            for x in batches
        )
        return self.record(saved, wait=True)

    def importing(
        self, name: str, digest: str, reading: str, first: int | None
    ) -> AbstractContextManager[undoing.File]:
        """What this thread records meanwhile is that file's, and can be taken back."""
        return undoing.noting(self, name, digest, reading, first, self.clock())

    def end_import(self, first: int, changed: bool) -> None:
        undoing.finish(self, first, changed)

    def copy_to(self, path: Path) -> None:
        """A copy to try things on, of which the shop keeps no record."""
        with self.read() as db, closing(sqlite3.connect(path)) as copy:
            db.conn.backup(copy)

    def backup(self, path: Path) -> None:
        """Copy the shop's file as it stands at one moment, without blocking writers."""
        own = [Path(f"{self.path}{ending}") for ending in files.ENDINGS]
        if path.exists() and any(one.exists() and path.samefile(one) for one in own):
            raise StoreError("A backup needs a path other than the shop's own files.")
        self.spool.drain()
        now = self.clock()
        with self.read() as db:
            try:
                files.sweep_drafts(path.parent, f"{path.name}.")
                with (
                    files.publish(path, like=self.path) as draft,
                    closing(sqlite3.connect(draft, isolation_level=None)) as copy,
                ):
                    copy.execute("pragma journal_mode = off")
                    db.conn.backup(copy)
                    sql = "update shop set copied_at = ?"
                    copy.execute(sql, (now,))
            except (OSError, sqlite3.Error) as error:
                raise StoreError(
                    f"Cannot write the backup {path}: {error}. "
                    "Check that its folder exists, is writable and has room."
                ) from error
            ledger.append(db, now, "copied")
