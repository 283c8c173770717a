"""Rendered panels, kept until anything that a panel shows has changed."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

#: Bytes that one cache may hold: the panels of some 4,000 products.
ROOM = 20_000_000


class Fragments(Generic[T]):
    """The fragments of one version of the shop. It starts afresh when it is full."""

    def __init__(self, version: object = None) -> None:
        self.version = version
        self._kept: dict[Hashable, T] = {}
        self._size = 0
        self.get = self._kept.get

    def put(self, key: Hashable, fragment: T, size: int) -> T:
        self._size += size
        if self._size > ROOM:
            self._kept.clear()
            self._size = size
        self._kept[key] = fragment
        return fragment
