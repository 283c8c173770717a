"""Writing without stalling a page: now if the lock is free, else by way of a file.

Traffic (views, panels shown, clicks) is most of it and may land in any order, so it
has a queue of its own. The rest is taken in first, in the order it was written.
"""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from shopplug.errors import StoreError
from shopplug.records import Batch
from shopplug.store.connection import TURN, Connections, is_the_files_fault
from shopplug.store.database import Database
from shopplug.store.leases import lease
from shopplug.store.queue import Drainer, Queue

log = logging.getLogger("shopplug")

#: Seconds that a hook waits for the write lock. A page may write two or three times.
_HOOK_PATIENCE = 0.02
#: After a failed write, hooks go straight to the spool for this many seconds.
_REST = 1.0
#: How many orders and opt-outs a worker holds while the disk will take nothing.
MAX_HELD = 1_000


class Spool:
    def __init__(
        self, store: Connections, apply: Callable[[Database, Batch], int]
    ) -> None:
        self._store, self._apply = store, apply
        self.ordered = Queue(Path(f"{store.path}.spool"), store.path)
        self.traffic = Queue(self.ordered.folder / "traffic", store.path)
        self._drainer = Drainer(self._try, self._waits)
        self._begin()
        _SPOOLS.add(self)

    def _begin(self) -> None:
        self._held: deque[Batch] = deque()
        self._rest_until = self._next_look = 0.0
        self._look()

    def write(self, batch: Batch) -> int:
        """Gives how much changed, or 0 if the batch must wait.

        Raises StoreError only if both ways fail. What must last is then tried again
        for as long as this process lives.
        """
        resting = time.monotonic() < self._rest_until
        direct = not resting and (batch.is_traffic or not self.ordered)
        if direct:
            try:
                return self._at_once(batch)
            except StoreError as error:
                log.info("Spooling writes: %s", error)
                self._rest_until = time.monotonic() + _REST
        try:
            self.put(batch)
        except StoreError:
            self._rest_until = 0
            if not direct:
                with suppress(StoreError):
                    return self._at_once(batch)
            if batch.must_last and len(self._held) < MAX_HELD:
                self._held.append(batch)
                self._drainer.wake()
            raise
        self._drainer.wake()
        return 0

    def put(self, batch: Batch) -> None:
        try:
            (self.traffic if batch.is_traffic else self.ordered).put(batch)
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self._store.path} or its spool: "
                f"{error.strerror}. Check the folder's rights and free space."
            ) from error

    def _at_once(self, batch: Batch) -> int:
        with self._store.write(patience=_HOOK_PATIENCE, durable=batch.must_last) as db:
            changed = self._apply(db, batch)
        self._look()
        return changed

    def _look(self) -> None:
        """Now and then, see whether a worker that was killed has left files behind."""
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + 5
            with suppress(OSError):
                if self._waits():
                    self._drainer.wake()

    def _waits(self) -> bool:
        waiting = self._held or self.ordered or self.traffic
        return bool(waiting) and self._store.path.exists()

    def _try(self) -> None:
        try:
            while self._held:
                self.put(self._held[0])
                self._held.popleft()
            # This thread waits for the lock so that no page has to.
            with self._store.write(patience=Drainer.PAUSE):
                self._rest_until = 0
            with lease(self._store, "drain") as held:
                if held:
                    self.drain(patience=Drainer.PAUSE)
        except StoreError as error:
            log.debug("The spool must wait: %s", error)
            self._rest_until = time.monotonic() + _REST
        finally:
            self._store.close()

    def drain(self, **options: float) -> int:
        """Take in everything waiting. Raises StoreError if that cannot be done."""
        try:
            count = sum(self._turns(self.ordered, **options))
            for taken in self._turns(self.traffic, **options):
                count += taken + sum(self._turns(self.ordered, **options))
        except OSError as error:
            raise StoreError(f"Cannot read the spool: {error}.") from error
        self.traffic.tidy()
        self.ordered.tidy()
        return count

    def _turns(self, queue: Queue, **options: float) -> Iterator[int]:
        """Short transactions, each giving how many files it has taken in."""
        paths = queue.waiting()[::-1]
        while paths:
            taken = list[Path]()
            with self._store.write(durable=True, **options) as db:
                ends = time.monotonic() + TURN
                while paths and not (taken and time.monotonic() > ends):
                    taken.append(paths.pop())
                    self._take(db, queue, taken[-1])
            for path in taken:
                path.unlink(missing_ok=True)
            yield len(taken)
            time.sleep(TURN if paths else 0)

    def _take(self, db: Database, queue: Queue, path: Path) -> None:
        try:
            batch = queue.read(path)
            # The receipt covers a kill between the commit and the unlink.
            batch.receipt = batch.receipt or f"spool:{path.name}"
            with db.atomic():
                self._apply(db, batch)
        except FileNotFoundError:
            return
        except Exception as error:
            at_fault = is_the_files_fault(error) or isinstance(
                error, OSError | StoreError
            )
            if at_fault or not db.conn.in_transaction:
                raise
            queue.set_aside(path, error)


_SPOOLS: WeakSet[Spool] = WeakSet()


def _begin_again() -> None:
    """A forked worker may be taking the place of one that was killed."""
    for spool in list(_SPOOLS):
        spool._begin()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_begin_again)
