"""A lazy sequence of recommendations that renders itself as HTML."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from shopplug.recommendation import Recommendation


class Panel(Sequence[Recommendation]):
    def __init__(self, find: Callable[[], list[Recommendation]] = list) -> None:
        self._find = find

    @cached_property
    def _cards(self) -> list[Recommendation]:
        return self._find()

    def __len__(self) -> int:
        return len(self._cards)

    def __getitem__(self, index: Any) -> Any:
        return self._cards[index]
