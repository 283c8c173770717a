"""Email addresses and what their owners have agreed to."""

import hmac

from sqlite_utils import Database

from shopplug.store import controls


def address_key(db: Database, email: str) -> str:
    """Recognises an address without keeping it readable."""
    plain = email.strip().lower().encode()
    return hmac.digest(controls.salt(db), plain, "sha256")[:16].hex()


def set_consent(db: Database, *, email: str, consent: bool | None, at: float) -> None:
    """Record an address and its owner's answer. None leaves the answer as it is."""
    decide(db, address_key(db, email), consent, at, email.strip().lower())


def decide(
    db: Database, key: str, consent: bool | None, at: float, email: str | None = None
) -> None:
    """The latest answer stands, whenever it arrives. A refusal erases the address."""
    db.conn.execute(
        """insert into addresses (key, seen_at) values (?1, ?2)
        on conflict do update set seen_at = max(seen_at, ?2)""",
        (key, at),
    )
    if consent is not None:
        db.conn.execute(
            """update addresses set consent = ?2, decided_at = ?3 where key = ?1
            and (decided_at is null or decided_at < ?3
                or (decided_at = ?3 and not ?2))""",
            (key, consent, at),
        )
    db.conn.execute(
        """update addresses set email = case
            when consent is not 0 and suppressed is null then coalesce(?2, email) end
        where key = ?1""",
        (key, email),
    )


def note_refusal(db: Database, visitor: str, at: float) -> None:
    """Keep a no that came without an address, which may still be on its way."""
    decide(db, _stand_in(db, visitor), False, at)


def heed_later_refusal(db: Database, visitor: str, key: str, at: float) -> None:
    """Apply to an address given at `at` a no that its visitor has said since."""
    sql = "select decided_at from addresses where key = ? and decided_at > ?"
    if row := db.conn.execute(sql, (_stand_in(db, visitor), at)).fetchone():
        decide(db, key, False, row[0])


def _stand_in(db: Database, visitor: str) -> str:
    # No address has a space in it, so this key is no address's.
    return address_key(db, f"visitor {visitor.encode().hex()}")


def suppress(db: Database, *, key: str, why: str, at: float) -> None:
    """Never mail this address again.

    A later consent does not undo it: platforms repeat an old answer with every
    checkout, and anyone can type an address into a form.
    """
    decide(db, key, False, at)
    db.conn.execute(
        """update addresses set suppressed = coalesce(suppressed, ?), email = null
        where key = ?""",
        (why, key),
    )


def unsuppress(db: Database, key: str) -> bool:
    sql = """update addresses set suppressed = null, consent = 0
        where key = ? and suppressed not null"""
    return db.conn.execute(sql, (key,)).rowcount == 1


def link(db: Database, visitor: str, key: str, at: float) -> None:
    db.conn.execute(
        """insert into visitors values (?1, ?2, ?3)
        on conflict do update set address_key = ?2, at = ?3 where at <= ?3""",
        (visitor, key, at),
    )


def linked_since(db: Database, visitor: str | None, at: float) -> bool:
    sql = "select 1 from visitors where visitor = ? and at > ?"
    return db.conn.execute(sql, (visitor, at)).fetchone() is not None


def key_of(db: Database, visitor: str | None) -> str | None:
    """The key of the address that a visitor last gave."""
    sql = "select address_key from visitors where visitor = ?"
    row = db.conn.execute(sql, (visitor,)).fetchone()
    return row[0] if row else None
