"""What is usable of a hook's arguments: one bad value must not lose an order."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import islice
from typing import Any, TypeVar

import orjson

from shopplug.errors import InputError
from shopplug.history import MADE_UP, MAX_LINES, Line
from shopplug.recommendation import MAX_CARDS
from shopplug.values import MAX_ID_LENGTH, as_id, as_optional_id
from shopplug.widget.panel import OnFailure

T = TypeVar("T")


class Arguments:
    """Each method gives the value, or reports what is wrong with it and gives None."""

    def __init__(self, hook: str, on_failure: OnFailure) -> None:
        self._hook = hook
        self._on_failure: OnFailure | None = on_failure

    def read(self, convert: Callable[..., T], *values: Any) -> T | None:
        try:
            value = convert(*values)
            # SQLite and JSON both refuse half of a surrogate pair.
            orjson.dumps(value, str)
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
        return self.read(as_optional_id, value, what)

    def order_id(self, value: object, *contents: object) -> str:
        """The same again for the same order, so that a repeat counts once."""
        if usable := self.read(as_id, value, "An order id"):
            return usable
        if value is None or value == "":
            return MADE_UP[0] + sha256(ascii(contents).encode()).hexdigest()[:16]
        text = str(value).encode(errors="backslashreplace")
        fits = 0 < len(text) <= MAX_ID_LENGTH
        return text.decode() if fits else sha256(text).hexdigest()

    def text(self, value: object, limit: int) -> str | None:
        text = self.read(str, value) if value else None
        if text and len(text) > limit:
            self._report(InputError(f"{text!r:.40} has more than {limit} characters."))
            return None
        return text

    def count(self, n: Any) -> int:
        if type(n) is int and 0 <= n <= MAX_CARDS:
            return n
        self._report(InputError(f"n must be a whole number from 0 to {MAX_CARDS:,}."))
        return 0

    def lines(self, given: Any) -> list[Line]:
        found: list[Any] = []
        several = [given] if isinstance(given, str | int | Line) else given
        self.read(lambda: found.extend(islice(several, MAX_LINES + 1)))
        if len(found) > MAX_LINES:
            self._report(InputError(f"Only the first {MAX_LINES:,} lines are kept."))
        return list(filter(None, map(self._line, found[:MAX_LINES])))

    def _line(self, one: Any) -> Line | None:
        if isinstance(one, Mapping):
            product = one.get("product_id", one.get("product"))
            one = product, one.get("quantity", 1), one.get("variant"), one.get("price")
        elif isinstance(one, Line):
            one = one.product_id, one.quantity, one.variant, one.price, one.options
        parts = one if isinstance(one, tuple | list) else [one]
        # Whatever comes before the first bad part is kept.
        attempts = (parts[:size] for size in range(min(len(parts), 5), 0, -1))
        read = (self.read(lambda some: storable(Line(*some)), x) for x in attempts)
        return next(filter(None, read), None)


def storable(line: Line) -> Line:
    """Options may hold anything, and must be fit for JSON."""
    text = orjson.dumps(line.packed(), str, orjson.OPT_NON_STR_KEYS)
    return replace(line, options=orjson.loads(text)[4]) if line.options else line


def as_consent(value: object) -> bool | None:
    """A form's "on" is consent; its "false", like any other text, is not."""
    return None if value is None else str(value).lower() in ("true", "1", "on", "yes")
