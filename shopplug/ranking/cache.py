"""A bounded cache that threads may share, in a process that may fork."""

import os
import threading
from typing import TypeVar

from cachetools import FIFOCache

K = TypeVar("K")
V = TypeVar("V")

# A fork waits for this lock, so a child never inherits a half-changed cache.
_writing = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_writing.acquire,
        after_in_parent=_writing.release,
        after_in_child=_writing.release,
    )


class SharedCache(FIFOCache[K, V]):
    """The oldest entry goes first, so reading changes nothing and takes no lock."""

    def keep(self, key: K, value: V) -> None:
        if self.getsizeof(value) <= self.maxsize:
            with _writing:
                self[key] = value
