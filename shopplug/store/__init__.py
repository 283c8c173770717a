"""SQLite: the only place with SQL.

Each module holds plain functions over a connection. `Store` hands connections out.
"""

import logging
import sqlite3
import threading
import time
from pathlib import Path
from typing import Any

from shopplug.errors import StoreError
from shopplug.store.connection import Connections
from shopplug.store.files import publish
from shopplug.store.spool import Spool, Write

log = logging.getLogger("shopplug")

#: Seconds that a hook waits for the write lock.
_HOOK_PATIENCE = 0.05
#: After a failed write, hooks go straight to the spool for this many seconds.
_REST = 1.0
_DRAIN_TRIES = 600


class Store(Connections):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.migrate()
        self.spool = Spool(self)
        self._rest_until = 0.0
        self._next_look = 0.0
        self._drainer: threading.Thread | None = None

    def soon(self, write: Write, *, durable: bool = False, **arguments: Any) -> Any:
        """Write without stalling a page: now if the lock is free, else by the spool.

        Gives the write's result, or None if it was spooled. Raises StoreError only
        if the spool fails too. A spooled write may land after later ones, so each
        carries its own time.
        """
        now = time.monotonic()
        if now >= self._rest_until:
            try:
                with self.write(patience=_HOOK_PATIENCE, durable=durable) as db:
                    result = write(db, **arguments)
            except StoreError as error:
                log.warning("Spooling writes: %s", error)
                self._rest_until = time.monotonic() + _REST
            else:
                # A worker that was killed may have left files behind.
                if now >= self._next_look:
                    self._next_look = now + 5 * _REST
                    if self.spool.waiting():
                        self._drain_soon()
                return result
        try:
            self.spool.put(write, arguments, durable=durable)
        except StoreError:
            self._rest_until = 0.0
            raise
        self._drain_soon()
        return None

    def _drain_soon(self) -> None:
        if self._drainer is None or not self._drainer.is_alive():
            self._drainer = threading.Thread(target=self._drain, daemon=True)
            self._drainer.start()

    def _drain(self) -> None:
        for _ in range(_DRAIN_TRIES):
            time.sleep(_REST / 4)
            try:
                if not self.spool.drain():
                    return
                self._rest_until = 0.0
            except StoreError as error:
                log.debug("The spool must wait: %s", error)

    def backup(self, path: Path) -> None:
        """Copy the shop's file as it stands at one moment, without blocking writers."""
        if path.exists() and path.samefile(self.path):
            raise StoreError("A backup needs a path other than the shop's own file.")
        self.spool.drain()
        try:
            with publish(path) as draft:
                copy = sqlite3.connect(draft)
                try:
                    self.db.conn.backup(copy)
                finally:
                    copy.close()
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"Cannot write the backup {path}: {error}.") from error
