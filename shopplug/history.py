"""What shoppers did. Times are seconds since 1970, UTC."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from shopplug.errors import InputError
from shopplug.values import as_address, as_amount, as_id, as_optional_id, as_time

MAX_LINES = 5_000
MAX_QUANTITY = 10**9
#: An option of a line that was added from a card. It holds the panel's placement.
FROM_CARD = "_shopplug"
#: A visitor's session ends after this many idle seconds.
SESSION_GAP = 30 * 60
#: How the ids begin that hooks and imports make for an order that has none.
MADE_UP = ("unnumbered-", "import-")


class Event(NamedTuple):
    """A step of browsing. Purchases are kept as an Order."""

    at: float
    visitor: str | None
    type: Literal["view", "add", "remove"]
    product_id: str


@dataclass(frozen=True, slots=True)
class Line:
    """One row of a basket or an order, with all it takes to restore it."""

    product_id: str
    quantity: int = 1
    variant: str | None = None
    #: For one unit.
    price: Decimal | None = None
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        put = object.__setattr__
        put(self, "product_id", as_id(self.product_id))
        put(self, "price", as_amount(self.price))
        if self.variant is not None:
            put(self, "variant", as_optional_id(self.variant, "A variant id"))
        if type(self.quantity) is not int or not 0 <= self.quantity <= MAX_QUANTITY:
            put(self, "quantity", _as_quantity(self.quantity))

    def packed(self) -> list[Any]:
        """The line as it is stored: a JSON array that `Line(*packed)` reads back."""
        price = None if self.price is None else str(self.price)
        packed = [self.product_id, self.quantity, self.variant, price]
        return [*packed, dict(self.options)] if self.options else packed


def _as_quantity(value: Any) -> int:
    amount = as_amount(value, "A quantity")
    if amount is None or amount > MAX_QUANTITY:
        raise InputError(f"A quantity must be from 0 to {MAX_QUANTITY:,}.")
    # Goods sold by weight still count as bought.
    return int(amount.to_integral_value("ROUND_CEILING"))


def as_lines(lines: Iterable[Line | str | int]) -> list[Line]:
    """Lines from lines or bare product ids, without those of quantity 0."""
    if isinstance(lines, str | int | Line):
        lines = [lines]
    found = [one if isinstance(one, Line) else Line(as_id(one)) for one in lines]
    if len(found) > MAX_LINES:
        raise InputError(f"A basket or order may have at most {MAX_LINES:,} lines.")
    return [line for line in found if line.quantity]


@dataclass(slots=True)
class Order:
    """A purchase. `id` is the number that the shopper sees, without a leading #."""

    id: str
    lines: list[Line]
    at: float
    visitor: str | None = None
    #: Without one, the sum of the lines' prices.
    total: Decimal | None = None
    currency: str = ""
    email: str | None = None
    basket_id: str | None = None
    #: Cancelled or refunded in full. None leaves a stored order as it is.
    cancelled: bool | None = False
    #: When the platform last changed it. An older copy never replaces a newer one.
    updated_at: float | None = None
    #: False for a renewal, or if it was never paid. It then ends no reminder.
    from_basket: bool = True
    #: The buyer's account, if they have one. A guest is known by `email`.
    customer: str | None = None
    #: The account has proved that `email` is its own, as typing it does not.
    email_verified: bool = False

    def __post_init__(self) -> None:
        self.id = as_id(self.id, "An order id").removeprefix("#") or "#"
        self.lines = as_lines(self.lines)
        self.at = as_time(self.at, "An order's time")
        if self.updated_at is not None:
            self.updated_at = as_time(self.updated_at, "An order's updated_at")
        self.currency = str(self.currency or "").upper()
        self.email = as_address(str(self.email or ""))
        self.cancelled = None if self.cancelled is None else bool(self.cancelled)
        self.visitor = as_optional_id(self.visitor, "A visitor")
        self.customer = as_optional_id(self.customer, "A customer")
        self.basket_id = as_optional_id(self.basket_id, "A basket id")
        self.total = as_amount(self.total, "An order's total")
