"""Connections to the shop's file: one per thread, none carried across a fork."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeVar
from weakref import WeakSet

from sqlite_utils import Database

from shopplug.errors import StoreBusyError, StoreError
from shopplug.store import schema

#: Seconds that a job or a direct call waits for the write lock.
PATIENCE = 10.0
#: A long job holds the lock this long, then leaves it free as long for the hooks.
_TURN = 0.02

T = TypeVar("T")


class _Link:
    """One thread's connection. It closes when the thread ends."""

    def __init__(self, path: Path) -> None:
        self.conn = sqlite3.connect(path, PATIENCE, check_same_thread=False)
        self.db = Database(self.conn, execute_plugins=False)
        self.patience = PATIENCE
        self.conn.execute("pragma synchronous = normal")
        # An erased address must not linger in the file's free pages.
        self.conn.execute("pragma secure_delete = on")

    def __del__(self) -> None:
        if hasattr(self, "conn"):
            self.conn.close()


class Connections:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        _ALL.add(self)

    @property
    def db(self) -> Database:
        """This thread's connection, for reading."""
        return self._link().db

    def _link(self) -> _Link:
        link: _Link | None = getattr(self._local, "link", None)
        if link is None:
            link = self._local.link = _Link(self.path)
        return link

    def close(self) -> None:
        """Close this thread's connection. The next use opens another."""
        link = getattr(self._local, "link", None)
        if link is not None and not link.conn.in_transaction:
            self._local.link = None

    def migrate(self) -> None:
        with self.read() as db:
            if schema.is_behind(db):
                self._enable_wal(db)
                with self.write() as db:
                    schema.migrations.apply(db)
        self.close()

    def _enable_wal(self, db: Database) -> None:
        # This one statement ignores the busy timeout when workers start together.
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                db.enable_wal()
                return
            except sqlite3.OperationalError as error:
                if not _is_busy(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def read(self) -> Iterator[Database]:
        """The connection, with SQLite's errors put into the shop's words."""
        try:
            yield self.db
        except sqlite3.Error as error:
            raise self.explain(error) from error

    @contextmanager
    def write(
        self, *, patience: float = PATIENCE, durable: bool = False
    ) -> Iterator[Database]:
        """One transaction. A durable one outlives a power cut, at ten times the cost.

        The lock is taken at once: a transaction that reads first would fail
        without waiting when it came to write.
        """
        try:
            link = self._link()
            conn = link.conn
            if conn.in_transaction:
                yield link.db
                return
            if patience != link.patience:
                conn.execute(f"pragma busy_timeout = {patience * 1000:.0f}")
                link.patience = patience
            if durable:
                conn.execute("pragma synchronous = full")
            try:
                conn.execute("begin immediate")
                with conn:
                    yield link.db
            finally:
                if durable:
                    conn.execute("pragma synchronous = normal")
        except sqlite3.Error as error:
            raise self.explain(error) from error

    def paced(self, work: Callable[[Database, T], int], batches: Iterable[T]) -> int:
        """Do long work in turns that let the hooks write between; sum its results.

        A batch should take a few milliseconds. An error undoes the current turn only.
        """
        total, waiting = 0, iter(batches)
        for first in waiting:
            with self.write() as db:
                ends = time.monotonic() + _TURN
                for batch in chain([first], waiting):
                    total += work(db, batch)
                    if time.monotonic() > ends:
                        break
                else:
                    break
            time.sleep(_TURN)
        return total

    def explain(self, error: sqlite3.Error) -> StoreError:
        if _is_busy(error):
            return StoreBusyError(
                f"Another process is writing to {self.path}. Try again shortly."
            )
        code = getattr(error, "sqlite_errorname", "").split("_")[1:2]
        advice = _ADVICE.get("".join(code), "Run `shopplug doctor`.")
        return StoreError(f"Cannot use {self.path}: {error}. {advice}")


_ADVICE = {
    "FULL": "Free some disk space.",
    "IOERR": "Check the disk and its free space.",
    "READONLY": "The file and its folder must be writable.",
    "CANTOPEN": "The file's folder must exist and be writable.",
    "NOTADB": "Check the path, or restore a backup.",
    "CORRUPT": "Restore a backup.",
}


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def in_batches(items: list[T], size: int) -> Iterator[list[T]]:
    return (items[at : at + size] for at in range(0, len(items), size))


_ALL: WeakSet[Connections] = WeakSet()


def _close_before_fork() -> None:
    # A child that inherits a connection loses its commits without a word.
    for connections in list(_ALL):
        connections.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_before_fork)
