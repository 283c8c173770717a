"""SQLite: the only place with SQL.

Each module holds plain functions over a connection. `Store` hands connections out.
"""

import logging
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from shopplug.errors import StoreError
from shopplug.store.connection import Connections
from shopplug.store.drainer import NO_FORK, Drainer
from shopplug.store.files import publish, sweep_drafts
from shopplug.store.spool import Arguments, Spool, Write

log = logging.getLogger("shopplug")

#: Seconds that a hook waits for the write lock. A page may write two or three times.
_HOOK_PATIENCE = 0.02
_OWN_ENDINGS = ("", "-wal", "-shm", ".model")


class Store(Connections):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.migrate()
        self.spool = Spool(self)
        self._begin()
        _ALL.add(self)

    def _begin(self) -> None:
        self._drainer = Drainer(self, self.spool)
        # This process may be taking the place of one that was killed.
        self._drainer.look()

    def soon(self, write: Write, *, durable: bool = False, **arguments: Any) -> Any:
        """Write without stalling a page: now if the lock is free, else by the spool.

        Gives the write's result, or None if it was spooled. Raises StoreError only
        if both ways fail; a durable write is then tried again for as long as this
        process lives. A write may land after later ones, so each carries its time.
        """
        drainer = self._drainer
        direct = not (drainer.is_resting() or self.spool.is_ahead_of(write))
        if direct:
            try:
                return self._at_once(write, durable, arguments)
            except StoreError as error:
                log.info("Spooling writes: %s", error)
                drainer.rest()
        try:
            self.spool.put(write, arguments, durable=durable)
        except StoreError:
            drainer.end_rest()
            if not direct:
                with suppress(StoreError):
                    return self._at_once(write, durable, arguments)
            if durable:
                drainer.hold(write, arguments)
            raise
        drainer.wake()
        return None

    def _at_once(self, write: Write, durable: bool, arguments: Arguments) -> Any:
        with self.write(patience=_HOOK_PATIENCE, durable=durable) as db:
            result = write(db, **arguments)
        self._drainer.look()
        return result

    def backup(self, path: Path) -> None:
        """Copy the shop's file as it stands at one moment, without blocking writers."""
        own = [Path(f"{self.path}{ending}") for ending in _OWN_ENDINGS]
        if path.exists() and any(one.exists() and path.samefile(one) for one in own):
            raise StoreError("A backup needs a path other than the shop's own files.")
        self.spool.drain()
        try:
            sweep_drafts(path.parent, f"{path.name}.")
            with publish(path) as draft, closing(sqlite3.connect(draft)) as copy:
                # It holds addresses, so it is as private as the file it copies.
                shutil.copymode(self.path, draft)
                copy.execute("pragma journal_mode = off")
                self.db.conn.backup(copy)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"Cannot write the backup {path}: {error}. "
                "Check that its folder exists, is writable and has room."
            ) from error


_ALL: WeakSet[Store] = WeakSet()


def _before_fork() -> None:
    # A child that inherits a connection loses its commits without a word.
    NO_FORK.acquire()
    for store in list(_ALL):
        store.close()


def _in_the_child() -> None:
    NO_FORK.release()
    for store in list(_ALL):
        store._begin()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=NO_FORK.release,
        after_in_child=_in_the_child,
    )
