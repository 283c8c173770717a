"""A request for a panel, as it was made."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

from shopplug.errors import InputError
from shopplug.history import MAX_LINES
from shopplug.recommendation import KINDS, MAX_CARDS, METHODS, check_placement
from shopplug.values import Amount

if TYPE_CHECKING:
    from shopplug.ranking.customer import Customer


class Query(NamedTuple):
    #: Ids, or a basket's lines.
    seeds: tuple[Any, ...]
    viewed: tuple[Any, ...] = ()
    basket: bool = False
    n: int = 8
    kind: str = "auto"
    method: str | None = None
    exclude: tuple[Any, ...] = ()
    placement: str = "product"
    total: Amount | None = None
    #: Each narrows the panel. A category may be a subcategory.
    category: str | None = None
    brand: str | None = None
    #: An account's id or an address. Only the shop's server may name one.
    customer: str | None = None
    #: False gives only what the method itself finds, which a backtest compares.
    fill: bool = True
    #: What their orders say. The ranker fills it in.
    known: Customer | None = None

    @classmethod
    def asked(
        cls,
        seeds: tuple[Any, ...],
        basket: bool,
        viewed: tuple[Any, ...],
        exclude: Iterable[Any] = (),
        **options: Any,
    ) -> Query:
        basket = basket or len(seeds) > 1
        options.setdefault("placement", "basket" if basket else "product")
        return cls(seeds, viewed, basket, exclude=tuple(exclude), **options)

    def check(self) -> None:
        n = self.n
        if not (type(n) is int or isinstance(n, Integral)) or not 0 <= n <= MAX_CARDS:
            raise InputError(f"n must be a whole number from 0 to {MAX_CARDS:,}.")
        if self.kind not in KINDS:
            raise InputError(f"kind must be one of {', '.join(KINDS)}.")
        if self.method is not None and self.method not in METHODS:
            raise InputError(f"method must be one of {', '.join(METHODS)}.")
        check_placement(self.placement)
        if max(len(self.seeds), len(self.viewed), len(self.exclude)) > MAX_LINES:
            raise InputError(f"A list of products may have at most {MAX_LINES:,}.")
