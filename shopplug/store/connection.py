"""Connections to the shop's file: one for each thread."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from sys import is_finalizing
from typing import TypeVar
from weakref import WeakSet

from shopplug.errors import StoreBusyError, StoreError
from shopplug.store import files, schema
from shopplug.store.bell import Bell
from shopplug.store.database import Database

#: Seconds that a job or a direct call waits for the write lock.
PATIENCE = 10.0
#: A long job holds the lock this long, then leaves it free as long for the hooks.
TURN = 0.02
#: ...for this many seconds after anyone else has written. Alone, it pauses less.
_COMPANY = 5.0
OLDEST_SQLITE = (3, 34)
_LOG_LIMIT = 16 * 2**20

T = TypeVar("T")


class _Link:
    """One thread's connection, which is open only between its first use and `close`.

    While a `with` block uses it, no other thread can fork.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.lock, self.users = path, threading.RLock(), 0
        self._db: Database | None = None
        with _forking:
            _LINKS.add(self)

    @property
    def db(self) -> Database:
        if self._db is None:
            conn = sqlite3.connect(self.path, timeout=PATIENCE, check_same_thread=False)
            self._db, self.patience = Database(conn), PATIENCE
            conn.execute("pragma recursive_triggers = on")
            conn.execute("pragma synchronous = normal")
            # An erased address must not linger in the file's free pages.
            conn.execute("pragma secure_delete = on")
            # The log grows beside a long reader, and would otherwise stay that large.
            conn.execute(f"pragma journal_size_limit = {_LOG_LIMIT}")
        return self._db

    def __enter__(self) -> Database:
        self.lock.acquire()
        self.users += 1
        try:
            return self.db
        except BaseException as error:
            self.__exit__(None, error, None)
            raise

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        self.users -= 1
        if error and _code(error) == "READONLY":
            # A connection that was opened read-only stays so for life.
            self.close()
        self.lock.release()
        if isinstance(error, sqlite3.Error):
            raise _explain(self.path, error) from error

    def close(self) -> None:
        with self.lock:
            if self._db is not None and not self.users:
                self._db.conn.close()
                self._db = None

    def __del__(self) -> None:
        # At exit, a thread that Python has frozen may hold either lock for good.
        if not is_finalizing():
            with _forking:
                self.close()


_LINKS: WeakSet[_Link] = WeakSet()
_forking = threading.RLock()
_stopped: list[_Link] = []


def _before_fork() -> None:
    """A child that inherits a connection hangs on its locks, or loses its commits."""
    _forking.acquire()
    for link in list(_LINKS):
        if link.lock.acquire(timeout=PATIENCE):
            _stopped.append(link)
            link.close()


def _after_fork() -> None:
    while _stopped:
        _stopped.pop().lock.release()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )


class Connections:
    def __init__(self, path: Path) -> None:
        self.path, self.bell = path, Bell(path)
        self._local = threading.local()

    def read(self) -> _Link:
        """`with` gives this thread's connection, and errors in the shop's words."""
        link: _Link | None = getattr(self._local, "link", None)
        if link is None:
            link = self._local.link = _Link(self.path)
        return link

    @property
    def db(self) -> Database:
        """The connection, for code that runs inside `read` or `write`."""
        return self.read().db

    def close(self) -> None:
        """Close this thread's connection. The next use opens another."""
        self.read().close()

    def migrate(self, then: Callable[[Database], None]) -> None:
        """`then` runs in the same transaction as any migration."""
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}. "
                "shopplug needs 3.34 or later."
            )
        # SQLite would open it, and leave -wal and -shm files that nobody can write.
        if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
            raise StoreError(f"Cannot write to {self.path}. {_ADVICE['READONLY']}")
        files.create(self.path, like=self.path.parent)
        with self.read() as db:
            behind = schema.is_behind(db, self.path)
            files.keep_from_readers(self.path)
            # Also for a file that was restored from a dump, which loses the mode.
            self._enable_wal(db)
            if behind:
                with self.write() as db:
                    schema.migrate(db)
                    then(db)

    def empty_log(self) -> None:
        """The write-ahead log holds pages as they were before they were erased."""
        with self.read() as db:
            db.execute("pragma busy_timeout = 50")
            db.execute("pragma wal_checkpoint(truncate)")
        self.close()

    def _enable_wal(self, db: Database) -> None:
        # This one statement ignores the busy timeout when workers start together.
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                db.execute("pragma journal_mode = wal")
                return
            except sqlite3.OperationalError as error:
                if not _is_busy(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def write(
        self, *, patience: float = PATIENCE, durable: bool = False
    ) -> Iterator[Database]:
        """One transaction. A durable one outlives a power cut, at ten times the cost.

        The lock is taken at once: a transaction that reads first would fail
        without waiting when it came to write.
        """
        link = self.read()
        with link as db:
            conn = db.conn
            if conn.in_transaction:
                yield db
                return
            if patience != link.patience:
                conn.execute(f"pragma busy_timeout = {patience * 1000:.0f}")
                link.patience = patience
            if durable:
                conn.execute("pragma synchronous = full")
            try:
                conn.execute("begin immediate")
                with conn:
                    yield db
            finally:
                if db.has_news:
                    db.has_news = False
                    self.bell.ring()
                if durable:
                    conn.execute("pragma synchronous = normal")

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
                version = db.execute("pragma data_version").fetchone()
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


def _explain(path: Path, error: sqlite3.Error) -> StoreError:
    if _is_busy(error):
        return StoreBusyError(
            f"Another process is writing to {path}. Try again shortly."
        )
    advice = _ADVICE.get(_code(error), "Run `shopplug doctor`.")
    return StoreError(f"Cannot use {path}: {error}. {advice}")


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
