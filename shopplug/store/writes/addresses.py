"""Addresses, the answers given for them, and the visitors who gave them."""

from shopplug.records import BasketChanged, ConsentOnFile, Suppressed
from shopplug.store import ledger
from shopplug.store.addresses import address_key, key_of, recipient
from shopplug.store.database import Database
from shopplug.values import as_address

#: An answer that arrives within this many seconds is no replay of an old one.
_FRESH = 300


def take_answer(
    db: Database, said: BasketChanged, known: str | None, now: float
) -> str | None:
    """Gives the key of the address that was given. `known` is the basket's."""
    visitor, at = said.visitor, said.at
    if email := as_address(said.email):
        key = address_key(db, email)
        if visitor or said.basket_id:
            _keep_yes_to_this_basket(db, said, key)
        _decide(db, key, said.consent, at, now, email)
        if visitor:
            link(db, visitor, key, at, now)
            # Their no may have overtaken the address that it was about.
            sql = """select decided_at from addresses
                where key = ? and decided_at > ? and decided_at <= ?"""
            later = db.execute(sql, (_stand_in(db, visitor), at, now)).fetchone()
            if later:
                _decide(db, key, False, later[0], now)
        return key
    if visitor and said.consent is False:
        _decide(db, _stand_in(db, visitor), False, at, now)
    # A late yes was not about an address that has been given since.
    sql = "select 1 from visitors where visitor = ? and at > ? and at <= ?"
    stale = said.email is not None or db.execute(sql, (visitor, at, now)).fetchone()
    known = known or key_of(db, visitor)
    if known and said.consent is not None and not (said.consent and stale):
        _keep_yes_to_this_basket(db, said, known)
        _decide(db, known, said.consent, at, now)
    if visitor and said.email is not None:
        link(db, visitor, "", at, now)
    return None


def take_record(db: Database, said: ConsentOnFile, now: float) -> None:
    """The platform's latest word stands, also over a later tick that came first."""
    key, at = address_key(db, said.email), said.at
    _decide(db, key, None, at, now)
    sql = """update addresses set withheld = not ?2, filed_at = ?3,
        decided_at = iif(?2, decided_at, min(decided_at, ?3))
        where key = ?1 and (filed_at <= ?3 or filed_at > ?4)"""
    if db.execute(sql, (key, said.given, at, now)).rowcount:
        _decide(db, key, said.given, at, now, said.email)


def _keep_yes_to_this_basket(db: Database, said: BasketChanged, key: str) -> None:
    """Baskets that were left before their address had agreed stay without mail."""
    if said.consent and not recipient(db, key).consent:
        db.execute(
            """update baskets set declined = 1
            where address_key = ? and +closed_at is null
            and not (coalesce(visitor = ?, 0) or coalesce(basket_id = ?, 0))""",
            (key, said.visitor, said.basket_id),
        )


def _stand_in(db: Database, visitor: str) -> str:
    # No address has a space in it, so this key is no address's.
    return address_key(db, f"visitor {visitor.encode().hex()}")


def _decide(
    db: Database,
    key: str,
    consent: bool | None,
    at: float,
    now: float,
    email: str | None = None,
) -> None:
    """The latest answer stands, whenever it arrives. A refusal erases the address.

    An answer from the future gives way to any no, and to a yes that is fresh.
    """
    run, was = db.conn.execute, recipient(db, key).consent
    run(
        """insert into addresses (key, seen_at) values (?1, ?2)
        on conflict (key) do update set seen_at = min(max(seen_at, ?2), ?3)""",
        (key, at, now),
    )
    if consent is not None:
        decided = run(
            f"""update addresses set consent = ?2, decided_at = ?3 where key = ?1
            and not (?2 and withheld)
            and (decided_at is null or decided_at < ?3 or (decided_at = ?3 and not ?2)
                or (decided_at > ?4 and (not ?2 or ?3 > ?4 - {_FRESH})))""",
            (key, consent, at, now),
        )
        if decided.rowcount and was and not consent:
            ledger.append(db, at, "refused", key)
    run(
        """update addresses set email = case
            when consent is not 0 and suppressed is null then coalesce(?2, email) end
        where key = ?1""",
        (key, email),
    )


def suppress(db: Database, said: Suppressed, now: float) -> int:
    """A later consent does not undo it: platforms repeat an old answer with every
    checkout, and anyone can type an address into a form.
    """
    if not (said.why or recipient(db, said.key).suppressed):
        return 0
    what = said.why or "freed"
    refuse(db, said.key, what, said.at)
    ledger.append(db, said.at, what, said.key)
    return 1


def refuse(db: Database, key: str, what: str, at: float) -> None:
    """Withdraw consent whenever it was given. `what` is a word of the ledger."""
    db.execute(
        """insert into addresses (key, email, consent, decided_at, seen_at, suppressed)
        values (?1, null, 0, ?3, ?3, ?2)
        on conflict (key) do update set email = null, consent = 0, decided_at = ?3,
            suppressed = case when not ?4 then coalesce(suppressed, ?2) end""",
        (
            key,
            what if what in ("unsubscribed", "rejected") else None,
            at,
            what == "freed",
        ),
    )


def link(db: Database, visitor: str, key: str, at: float, now: float) -> None:
    db.execute(
        """insert into visitors values (?1, ?2, ?3) on conflict (visitor)
        do update set address_key = ?2, at = ?3 where at <= ?3 or at > ?4""",
        (visitor, key, at, now),
    )
