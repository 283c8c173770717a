"""Connections to the shop's file: one for each thread."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeVar

from sqlite_utils import Database

from shopplug.errors import StoreBusyError, StoreError
from shopplug.store import schema

#: Seconds that a job or a direct call waits for the write lock.
PATIENCE = 10.0
#: A long job holds the lock this long, then leaves it free as long for the hooks.
TURN = 0.02
#: ...for this many seconds after anyone else has written. Alone, it pauses less.
_COMPANY = 5.0
_LOG_LIMIT = 16 * 2**20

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
        # The log grows beside a long reader, and would otherwise stay that large.
        self.conn.execute(f"pragma journal_size_limit = {_LOG_LIMIT}")

    def __del__(self) -> None:
        if hasattr(self, "conn"):
            self.conn.close()


class Connections:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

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
        # SQLite would open it, and leave -wal and -shm files that nobody can write.
        if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
            raise StoreError(f"Cannot write to {self.path}. {_ADVICE['READONLY']}")
        try:
            with self.read() as db:
                behind = schema.is_behind(db, self.path)
                # Also for a file that was restored from a dump, which loses the mode.
                self._enable_wal(db)
                if behind:
                    with self.write() as db:
                        schema.migrations.apply(db)
        finally:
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
            if _code(error) == "READONLY":
                # A connection that was opened read-only stays so for life.
                self.close()
            raise self.explain(error) from error

    def paced(self, work: Callable[[Database, T], int], batches: Iterable[T]) -> int:
        """Do long work in turns that let the hooks write between; sum its results.

        A batch should take a few milliseconds. An error undoes the current turn only.
        """
        total, waiting = 0, iter(batches)
        seen, shared_until = None, 0.0
        for first in waiting:
            with self.write() as db:
                now = time.monotonic()
                ends = now + TURN
                # This number changes only when another connection has written.
                version = db.conn.execute("pragma data_version").fetchone()
                if version != seen:
                    seen, shared_until = version, now + (_COMPANY if seen else 0)
                for batch in chain([first], waiting):
                    total += work(db, batch)
                    if time.monotonic() > ends:
                        break
                else:
                    break
            time.sleep(TURN if now < shared_until else TURN / 5)
        return total

    def explain(self, error: sqlite3.Error) -> StoreError:
        if _is_busy(error):
            return StoreBusyError(
                f"Another process is writing to {self.path}. Try again shortly."
            )
        advice = _ADVICE.get(_code(error), "Run `shopplug doctor`.")
        return StoreError(f"Cannot use {self.path}: {error}. {advice}")


_ADVICE = {
    "FULL": "Free some disk space.",
    "IOERR": "Check the disk and its free space.",
    "READONLY": "The file, its -wal and -shm files and its folder must be writable.",
    "CANTOPEN": "The file's folder must exist and be writable.",
    "NOTADB": "Check the path, or restore a backup.",
    "CORRUPT": "Restore a backup.",
}


def _code(error: BaseException) -> str:
    return "".join(getattr(error, "sqlite_errorname", "").split("_")[1:2])


def _is_busy(error: sqlite3.Error) -> bool:
    return _code(error) == "BUSY"


def is_the_files_fault(error: BaseException) -> bool:
    """Whether any write would have failed, not just this one."""
    return _code(error) in _ADVICE


def in_batches(
    items: Iterable[T], size: int, weight: Callable[[T], int] = lambda item: 1
) -> Iterator[list[T]]:
    """Each batch ends with the item that brings its weight up to `size`."""
    batch, total = list[T](), 0
    for item in items:
        batch.append(item)
        total += weight(item)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
