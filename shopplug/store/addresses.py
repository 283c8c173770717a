"""Email addresses and what their owners have agreed to."""

import hmac
from typing import NamedTuple

from shopplug.store import controls
from shopplug.store.database import Database


class Recipient(NamedTuple):
    email: str | None = None
    consent: bool | None = None
    suppressed: str | None = None


def address_key(db: Database, email: str) -> str:
    """Recognises an address without keeping it readable."""
    plain = email.strip().lower().encode()
    return hmac.digest(controls.salt(db), plain, "sha256")[:16].hex()


def key_of(db: Database, visitor: str | None) -> str | None:
    """The key of the address that a visitor last gave."""
    sql = "select address_key from visitors where visitor = ?"
    row = db.execute(sql, (visitor,)).fetchone()
    return (row and row[0]) or None


def recipient(db: Database, key: str | None) -> Recipient:
    """A backup that was restored without its ledger cannot vouch for an earlier yes."""
    sql = """select email, consent and decided_at > coalesce(copied_at, 0), suppressed
        from addresses, shop where key = ?"""
    return Recipient(*db.execute(sql, (key,)).fetchone() or ())


def rejected(db: Database) -> list[str]:
    sql = "select key from addresses where suppressed = 'rejected'"
    return [key for (key,) in db.execute(sql)]
