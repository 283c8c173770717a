"""SQLite: the only place with SQL.

Each module holds plain functions over a connection, which `Store` hands out. Those
that change the shop are in `writes`.
"""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from shopplug.batches import in_batches
from shopplug.errors import StoreError
from shopplug.history import Order
from shopplug.records import AnyRecord, Batch, OrdersSaved, Record
from shopplug.store import files, ledger, orders, writes
from shopplug.store.connection import Connections
from shopplug.store.spool import Spool
from shopplug.store.writes import folding, restoring


class Store(Connections):
    def __init__(self, path: Path, clock: Callable[[], float]) -> None:
        super().__init__(path)
        self.clock = clock
        try:
            self.migrate(lambda db: folding.refold_all(db, clock()))
            restoring.catch_up(self)
        finally:
            self.close()
        self.spool = Spool(self, lambda db, batch: writes.apply(db, batch, clock()))

    def record(
        self,
        records: AnyRecord | Iterable[AnyRecord],
        *,
        wait: bool = False,
        receipt: str | None = None,
    ) -> int:
        """See `Shop.record`."""
        several = [records] if isinstance(records, Record) else records
        if wait:
            return self.paced(
                lambda db, one: writes.apply(db, Batch([one]), self.clock()), several
            )
        batch = Batch(list(several), receipt)
        return self.spool.write(batch) if batch.records else 0

    def add_orders(self, past: Sequence[Order], file: str) -> int:
        with self.read() as db:
            new = orders.without_copies(db, past)
        batches = in_batches(new, 500, lambda order: len(order.lines) + 10)
        saved = (OrdersSaved(at=self.clock(), orders=x, file=file) for x in batches)
        return self.record(saved, wait=True)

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
