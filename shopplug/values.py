"""Ids, amounts and addresses, checked once as they enter."""

from decimal import Decimal, InvalidOperation
from numbers import Integral
from uuid import UUID

from shopplug.errors import InputError

MAX_ID_LENGTH = 255
MAX_AMOUNT = 10**12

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


def as_address(email: str | None) -> str | None:
    """An email address in lower case, or None if it cannot be one."""
    address = (email or "").strip().lower()
    mailbox, _, domain = address.partition("@")
    plain = address.isprintable() and not set(address) & set(' ,;:<>()[]"\\')
    whole = mailbox and domain and "@" not in domain and len(address) <= 254
    return address if plain and whole else None
