"""Records that wait as files: a shop's spool, and the outbox of RemoteHooks."""

import logging
import os
import secrets
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from shopplug.locks import fork_safe_lock
from shopplug.records import Batch
from shopplug.store import files, format1
from shopplug.store.sql import plain

log = logging.getLogger("shopplug")

_waking = fork_safe_lock()


class Queue:
    """A folder with a file for each batch. Processes may share it."""

    def __init__(self, folder: Path, like: Path) -> None:
        self.folder, self._like = folder, like

    def put(self, batch: Batch) -> None:
        first = batch.records[0]
        whose = "".join(_marks(getattr(first, name, None) for name in _WHOSE))
        name = f"{time.time_ns()}-{secrets.token_hex(6)}{whose}.{type(first).__name__}"
        content = msgspec.json.encode(batch, enc_hook=plain)
        # `tidy` removes the folder once it is empty, so it may go at any moment.
        for tries_left in range(20, -1, -1):
            try:
                for folder in (self.folder.parent, self.folder):
                    if not folder.exists():
                        files.create(folder, self._like, folder=True)
                        files.flush_folder(folder.parent)
                path = self.folder / f"{name}.json"
                with files.publish(path, self._like, durable=batch.must_last) as draft:
                    draft.write_bytes(content)
                return
            except FileNotFoundError:
                if not tries_left:
                    raise

    def waiting(self, ending: str = ".json") -> list[Path]:
        """Oldest first. Those that end in `.failed` could not be understood."""
        return [self.folder / name for name in sorted(self._names(ending))]

    def __bool__(self) -> bool:
        return any(self._names(".json"))

    def _names(self, ending: str) -> Iterator[str]:
        # Every hook asks, and failing to list a missing folder takes far longer.
        if not os.access(self.folder, os.F_OK):
            return
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            os.scandir(self.folder) as all,
        ):
            yield from (one.name for one in all if one.name.endswith(ending))

    def waiting_for(self, *ids: str | None) -> Iterator[Batch]:
        """The batches of these visitors or baskets, and perhaps a few others."""
        marks = _marks(ids)
        for name in sorted(self._names(".json")):
            if any(mark in name for mark in marks):
                with suppress(OSError, ValueError):
                    yield self.read(self.folder / name)

    def read(self, path: Path) -> Batch:
        content = path.read_bytes()
        return format1.read(path, content) or msgspec.json.decode(content, type=Batch)

    def set_aside(self, path: Path, error: Exception) -> None:
        """One bad file must not hold up all that waits behind it."""
        log.error("Set aside %s, which cannot be understood: %r", path, error)
        path.rename(path.with_suffix(".failed"))

    def tidy(self) -> None:
        """A folder that has been large stays slow to list."""
        with suppress(OSError):
            files.sweep_drafts(self.folder)
            self.folder.rmdir()


_WHOSE = ("visitor", "basket_id")


def _marks(ids: Iterable[str | None]) -> list[str]:
    """Parts of a file's name, by which a hook finds its visitor's few among many."""
    return [f"-x{zlib.crc32(one.encode()) % 2**16:04x}" for one in ids if one]


class Drainer:
    """A thread that empties a queue, and lives only while there is something in it."""

    #: Seconds before each try.
    PAUSE = 0.25

    def __init__(
        self,
        work: Callable[[], object],
        waits: Callable[[], object],
        longest: float = 0,
    ) -> None:
        """The pause doubles after each try, up to `longest`."""
        self._work, self._waits, self._longest = work, waits, longest
        self._thread: threading.Thread | None = None

    def wake(self) -> None:
        # No thread starts while Python exits. The next process finds the files.
        with _waking, suppress(RuntimeError):
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(
                    None, self._run, "shopplug", daemon=True
                )
                self._thread.start()

    def _run(self) -> None:
        pause = self.PAUSE
        while True:
            time.sleep(pause)
            pause = max(self.PAUSE, min(2 * pause, self._longest))
            try:
                self._work()
            except Exception:
                log.exception("Waiting records could not be taken in.")
            with _waking:
                if not self._waits():
                    self._thread = None
                    return
