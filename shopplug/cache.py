"""A bounded cache that threads may share, in a process that may fork."""

from collections import deque
from collections.abc import Callable
from typing import TypeVar

from shopplug.locks import fork_safe_lock

K = TypeVar("K")
V = TypeVar("V")

_writing = fork_safe_lock()


class SharedCache(dict[K, V]):
    """The oldest entry goes first, so reading is a dict's own, and takes no lock.

    A panel reads a dozen entries. With cachetools that was a tenth of its time.
    """

    def __init__(self, budget: int, size_of: Callable[[V], int] = lambda _: 1) -> None:
        self._budget, self._size_of = budget, size_of
        self._used, self._kept = 0, deque[tuple[K, int]]()

    def keep(self, key: K, value: V) -> None:
        """A key that is kept again may go early: when its first value would have."""
        if (size := self._size_of(value)) > self._budget:
            return
        with _writing:
            self._used += size
            while self._used > self._budget:
                oldest, freed = self._kept.popleft()
                self._used -= freed
                self.pop(oldest, None)
            self._kept.append((key, size))
            self[key] = value
