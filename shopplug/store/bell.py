"""Tells a worker that the shop has changed, without a call to SQLite or the system.

Each such call lets another thread take the interpreter, which made asking for the
revision a quarter of the work of a cached panel.
"""

import mmap
import os
import time
from contextlib import suppress
from pathlib import Path

from shopplug.store import files

#: Seconds until a worker looks anyway. A model that is copied in by hand rings no bell,
#: and neither does a process that is killed just after its commit.
DOUBT = 0.05


class Bell:
    """A few bytes in a file that every worker has mapped into its memory."""

    def __init__(self, shop_path: Path) -> None:
        self._shop_path, self._path = shop_path, Path(f"{shop_path}.bell")
        self._shared: mmap.mmap | None = None

    def ring(self) -> None:
        """Call it once a change can be read. Without the file, nobody is listening."""
        with suppress(OSError), self._path.open("r+b", buffering=0) as file:
            file.write(os.urandom(8))

    def heard(self) -> object:
        """Ask before reading the shop. What was read stands while this is the same."""
        shared = self._shared = self._shared or self._listen()
        if shared is None:
            return object()
        return shared[:], time.monotonic() // DOUBT

    def _listen(self) -> mmap.mmap | None:
        files.create(self._path, like=self._shop_path)
        self.ring()
        with suppress(OSError, ValueError), self._path.open("rb") as file:
            return mmap.mmap(file.fileno(), 8, access=mmap.ACCESS_READ)
        return None
