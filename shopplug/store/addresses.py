"""Email addresses and what their owners have agreed to."""

import hmac

from sqlite_utils import Database

from shopplug.store import controls


def address_key(db: Database, email: str) -> str:
    """Recognises an address without keeping it readable."""
    return hmac.digest(controls.salt(db), email.lower().encode(), "sha256")[:16].hex()


def set_consent(db: Database, *, email: str, consent: bool, at: float) -> None:
    if consent:
        db.execute("insert or replace into consents values (?, ?)", (email, at))
    else:
        db.execute("delete from consents where email = ?", (email,))
        db.execute("update baskets set email = null where email = ?", (email,))
