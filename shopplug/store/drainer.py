"""A thread that empties the spool, and lives only while there is something in it."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress

from shopplug.errors import StoreError
from shopplug.store.connection import Connections
from shopplug.store.leases import lease
from shopplug.store.spool import Arguments, Spool, Write

log = logging.getLogger("shopplug")

#: Seconds between tries, and how long each waits for the write lock.
_PAUSE = 0.25
#: After a failed write, hooks go straight to the spool for this many seconds.
_REST = 1.0
#: A try lasts about this many seconds at most, since a fork waits for it.
_STINT = 1.0
#: How many orders and opt-outs a worker holds while the disk will take nothing.
MAX_HELD = 1_000

#: Held while a drainer has a connection open, which no child may inherit.
NO_FORK = threading.Lock()


class Drainer:
    def __init__(self, connections: Connections, spool: Spool) -> None:
        self._connections, self._spool = connections, spool
        self._lock = threading.Lock()
        self._running = False
        self._held: deque[tuple[Write, Arguments]] = deque()
        self._rest_until = 0.0
        self._next_look = 0.0

    def is_resting(self) -> bool:
        """Whether a write has just failed, so that the next need not be tried."""
        return time.monotonic() < self._rest_until

    def rest(self) -> None:
        self._rest_until = time.monotonic() + _REST

    def end_rest(self) -> None:
        self._rest_until = 0.0

    def hold(self, write: Write, arguments: Arguments) -> None:
        """Keep in memory a write that the disk refused, to spool it when it can be."""
        if len(self._held) < MAX_HELD:
            self._held.append((write, arguments))
        self.wake()

    def look(self) -> None:
        """Now and then, see whether a worker that was killed has left files behind."""
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + 5 * _REST
            if not self._spool.is_empty():
                self.wake()

    def wake(self) -> None:
        # No thread starts while Python exits. The next process finds the files.
        with self._lock, suppress(RuntimeError):
            if not self._running:
                threading.Thread(target=self._run, name="shopplug", daemon=True).start()
                self._running = True

    def _run(self) -> None:
        while True:
            time.sleep(_PAUSE)
            with NO_FORK:
                try:
                    self._try()
                except StoreError as error:
                    log.debug("The spool must wait: %s", error)
                except Exception:
                    log.exception("The spool could not be taken in.")
                finally:
                    self._connections.close()
            with self._lock:
                gone = not self._connections.path.exists()
                if gone or (not self._held and self._spool.is_empty()):
                    self._running = False
                    return

    def _try(self) -> None:
        while self._held:
            self._spool.put(*self._held[0], durable=True)
            self._held.popleft()
        try:
            # This thread waits for the lock so that no page has to.
            with self._connections.write(patience=_PAUSE):
                self.end_rest()
        except StoreError:
            self.rest()
            raise
        ends = time.monotonic() + _STINT
        with lease(self._connections, "drain") as held:
            for _ in self._spool.turns(patience=_PAUSE) if held else ():
                if time.monotonic() > ends:
                    break
