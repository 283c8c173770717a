"""What is usable of a hook's arguments: one bad value must not lose an order."""

import secrets
from collections.abc import Callable, Mapping
from hashlib import sha256
from itertools import islice
from typing import Any, TypeVar

from shopplug.errors import InputError
from shopplug.history import MAX_LINES, Line
from shopplug.hooks.wire import amount_as_json, line_as_json
from shopplug.recommendation import MAX_CARDS
from shopplug.values import MAX_ID_LENGTH, as_address, as_amount, as_id, as_optional_id
from shopplug.widget.panel import OnFailure

T = TypeVar("T")


class Salvage:
    """Each method gives the value as JSON takes it, or reports it and gives None."""

    def __init__(self, hook: str, on_failure: OnFailure) -> None:
        self._hook = hook
        self._on_failure: OnFailure | None = on_failure

    def _try(self, convert: Callable[[], T]) -> T | None:
        try:
            value = convert()
            # SQLite and JSON both refuse half of a surrogate pair.
            if isinstance(value, str):
                value.encode()
            return value
        except Exception as error:
            self._report(error)
            return None

    def _report(self, error: Exception) -> None:
        # Once a call: a failure costs a write, and an order may have many lines.
        if self._on_failure:
            self._on_failure(self._hook, error)
            self._on_failure = None

    def id(self, value: object, what: str) -> str | None:
        return self._try(lambda: as_optional_id(value, what))

    def order_id(self, value: object) -> str:
        if usable := self._try(lambda: as_id(value, "An order id")):
            return usable
        if value is None or value == "":
            return f"unnumbered-{secrets.token_hex(8)}"
        # The same again for the same order, so that a repeat still counts once.
        text = str(value).encode(errors="backslashreplace")
        return (
            text.decode()
            if 0 < len(text) <= MAX_ID_LENGTH
            else sha256(text).hexdigest()
        )

    def amount(self, value: Any) -> str | None:
        amount = self._try(lambda: as_amount(value, "An amount"))
        return amount_as_json(amount)

    def address(self, value: Any) -> str | None:
        return self._try(lambda: as_address(value))

    def text(self, value: object, limit: int) -> str | None:
        text = self._try(lambda: str(value)) if value else None
        if text and len(text) > limit:
            self._report(InputError(f"{text!r:.40} has more than {limit} characters."))
            return None
        return text

    def count(self, n: Any) -> int:
        if type(n) is int and 0 <= n <= MAX_CARDS:
            return n
        self._report(InputError(f"n must be a whole number from 0 to {MAX_CARDS:,}."))
        return 0

    def lines(self, given: Any) -> list[dict[str, Any]]:
        found: list[Any] = []
        several = not isinstance(given, str | int | Line)
        self._try(
            lambda: found.extend(islice(given if several else [given], MAX_LINES + 1))
        )
        if len(found) > MAX_LINES:
            self._report(
                InputError(f"Only an order's first {MAX_LINES:,} lines are kept.")
            )
        lines = (self._line(one) for one in found[:MAX_LINES])
        return [line for line in lines if line and line["quantity"]]

    def _line(self, one: Any) -> dict[str, Any] | None:
        if isinstance(one, Mapping):
            product = one.get("product_id", one.get("product"))
            one = (
                product,
                one.get("quantity", 1),
                one.get("variant"),
                one.get("price"),
            )
        if not isinstance(one, Line):
            parts = one if isinstance(one, tuple | list) else [one]
            # Whatever comes before the first bad part is kept.
            attempts = (parts[:size] for size in range(min(len(parts), 5), 0, -1))
            one = next(filter(None, map(self._as_line, attempts)), None)
        if one is None or not self.id(one.product_id, "A product id"):
            return None
        return self._try(lambda: line_as_json(one)) or {
            "product": one.product_id,
            "quantity": one.quantity,
        }

    def _as_line(self, parts: Any) -> Line | None:
        return self._try(lambda: Line(*parts))


def as_consent(value: object) -> bool | None:
    """A form's "on" is consent; its "false", like any other text, is not."""
    return None if value is None else str(value).lower() in ("true", "1", "on", "yes")
