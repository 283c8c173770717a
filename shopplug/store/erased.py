"""Who has been erased, so that a later copy of their past is stored without them."""

import hmac
import secrets
from collections.abc import Sequence

from shopplug.history import Event
from shopplug.settings import DAY
from shopplug.store.addresses import address_key
from shopplug.store.database import Database

#: Begins the name that stands for a visitor who has been forgotten.
UNLINKED = "unlinked:"
#: Never stored, so a stranger's sessions stay whole but lead to nobody.
_KEY = secrets.token_bytes(32)


def stranger(visitor: str | None, key: bytes = _KEY) -> str | None:
    if visitor is None or visitor.startswith(UNLINKED):
        return visitor
    return UNLINKED + hmac.digest(key, visitor.encode(), "sha256")[:8].hex()


def account_key(db: Database, customer: str) -> str:
    """Stands for an account without naming it. No address has a space in it."""
    return address_key(db, f"account {customer.encode().hex()}")


def visitor_key(db: Database, visitor: str) -> str:
    return address_key(db, f"browser {visitor.encode().hex()}")


def has_any(db: Database) -> bool:
    return db.execute("select 1 from erased limit 1").fetchone() is not None


def until(db: Database, key: str | None) -> float:
    """What they did before this time is forgotten."""
    row = db.execute("select at from erased where key = ?", (key,)).fetchone()
    return row[0] if row else float("-inf")


def without_them(db: Database, events: Sequence[Event]) -> Sequence[Event]:
    """A file's events. It may be read in another time zone, so they get a day more."""
    if not has_any(db):
        return events
    visitors = {event.visitor for event in events}
    ends = {one: until(db, one and visitor_key(db, one)) + DAY for one in visitors}
    return [
        one._replace(visitor=stranger(one.visitor))
        if one.at < ends[one.visitor]
        else one
        for one in events
    ]
