"""Keep a panel from being the same thing eight times."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from typing import Any, TypeVar

from shopplug.model import Ints

T = TypeVar("T")

#: What an add-on loses for a better one of its type, until orders say otherwise.
TYPE_COST = 0.55


def repeats(before: Any) -> Any:
    """How many times a cost is paid. A second is often welcome, and a third seldom."""
    return before * (before + 1) / 2


def spread(
    ranked: Iterable[tuple[int, float, T]], alike: Sequence[tuple[Ints, float]]
) -> Iterator[tuple[int, float, T]]:
    """Re-rank lazily: a product pays a cost for each better one that shares a code."""
    counted = [(codes.item, cost, dict[int, int]()) for codes, cost in alike]
    held: list[tuple[float, int, T]] = []
    for number, score, rest in ranked:
        while held and -held[0][0] >= score:
            lowered, waiting, its_rest = heappop(held)
            yield waiting, -lowered, its_rest
        penalty = 0.0
        for code_of, cost, seen in counted:
            code = code_of(number)
            before = seen.get(code, 0)
            seen[code] = before + 1
            if before:
                penalty += cost * repeats(before)
        if penalty:
            heappush(held, (penalty - score, number, rest))
        else:
            yield number, score, rest
    for lowered, waiting, its_rest in sorted(held, key=lambda one: one[:2]):
        yield waiting, -lowered, its_rest
