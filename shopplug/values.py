"""Ids, amounts, times and addresses, checked once as they enter."""

from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from typing import TypeVar
from uuid import UUID

from shopplug.errors import InputError

MAX_ID_LENGTH = 255
#: In the name under which a visit is set aside, this follows the browser's own.
SIGNED_OUT = " signed out "
MAX_AMOUNT = 10**12
#: The start of the year 5138. A count of milliseconds is larger.
_MAX_TIME = 10**11

T = TypeVar("T")
Id = str | int
Amount = Decimal | str | float | int


def as_id(value: object, what: str = "A product id") -> str:
    """Integers and UUIDs become text; text is kept as it is, so 007 is not 7."""
    if not isinstance(value, str):
        if isinstance(value, bool) or not isinstance(value, Integral | UUID):
            raise InputError(f"{what} must be text or an integer, not {value!r:.80}.")
        value = str(value)
    if not 0 < len(value) <= MAX_ID_LENGTH:
        raise InputError(f"{what} must have 1 to {MAX_ID_LENGTH} characters.")
    return value


def as_optional_id(value: object, what: str) -> str | None:
    return None if value is None or value == "" else as_id(value, what)


def as_amount(value: Amount | None, what: str = "A price") -> Decimal | None:
    if value is None or (isinstance(value, str) and not value):
        return None
    try:
        amount = value if isinstance(value, Decimal) else Decimal(str(value))
        if 0 <= amount < MAX_AMOUNT:
            return amount
    except InvalidOperation:
        pass
    raise InputError(f"{what} must be a number such as 19.90, not {value!r:.80}.")


def as_time(value: object, what: str) -> float:
    """Seconds since 1970. A datetime without a zone is in this host's, as in Python."""
    if isinstance(value, date):
        whole = (
            value if isinstance(value, datetime) else datetime.combine(value, time())
        )
        value = whole.timestamp()
    if isinstance(value, Real | Decimal) and abs(float(value)) < _MAX_TIME:
        return float(value)
    raise InputError(
        f"{what} must be a datetime or seconds since 1970, not {value!r:.80}."
    )


def has_passed(span: float, since: float, now: float) -> bool:
    """A time in the future came from a wrong clock, and holds nothing up."""
    return not 0 <= now - since < span


def as_address(email: str | None) -> str | None:
    """An email address in lower case, or None if it cannot be one."""
    address = (email or "").strip().lower()
    mailbox, _, domain = address.partition("@")
    plain = address.isprintable() and not set(address) & set(' ,;:<>()[]"\\')
    whole = mailbox and domain and "@" not in domain and len(address) <= 254
    return address if plain and whole else None


def list_of(given: Iterable[T], kind: type[T]) -> list[T]:
    found = list(given)
    if not all(isinstance(one, kind) for one in found):
        raise InputError(
            f"Pass {kind.__name__} objects: from shopplug import {kind.__name__}."
        )
    return found
