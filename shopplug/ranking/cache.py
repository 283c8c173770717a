"""A bounded cache that threads may share, in a process that may fork."""

from typing import TypeVar

from cachetools import FIFOCache

from shopplug.locks import fork_safe_lock

K = TypeVar("K")
V = TypeVar("V")

_writing = fork_safe_lock()


class SharedCache(FIFOCache[K, V]):
    """The oldest entry goes first, so reading changes nothing and takes no lock."""

    def keep(self, key: K, value: V) -> None:
        if self.getsizeof(value) <= self.maxsize:
            with _writing:
                self[key] = value
