"""Joining a guest's visit to an account, and parting the two at a sign-out."""

import secrets

from shopplug import settings
from shopplug.history import SESSION_GAP
from shopplug.records import SignedIn
from shopplug.store import baskets, controls, customers
from shopplug.store.database import Database
from shopplug.store.orders import products_of
from shopplug.store.writes import identity
from shopplug.values import SIGNED_OUT

#: Traffic may have overtaken the sign-out, and is then the next user's.
_OF_A_VISITOR = {
    **dict.fromkeys(("impressions", "clicks"), "+at <= :at"),
    "events": "+at <= :at and origin not null",
    "orders": "coalesce(customer, :customer) = :customer",
    **dict.fromkeys(("baskets", "visitors", "participants", "sign_ins"), "true"),
}


def are_remembered(db: Database) -> bool:
    return settings.load(controls.settings(db)).remember_customers


def sign_in(db: Database, said: SignedIn, now: float) -> None:
    run, visitor, at = db.conn.execute, said.visitor, said.at
    sql = "select 1 from sign_ins where visitor = ? and at > ? and at <= ?"
    if not visitor or run(sql, (visitor, at, now)).fetchone():
        return
    name = said.customer and customers.stored_name(db, said.customer)
    was = customers.signed_in(db, visitor)
    if was and was != name and SIGNED_OUT not in visitor:
        behind = customers.visitor_behind(db, visitor) or visitor
        for one in {visitor, behind}:
            if SIGNED_OUT not in one:
                _set_aside(db, one, was, at)
    if not (said.customer and name and are_remembered(db)):
        return
    earlier = customers.last_visitor(db, said.customer)
    if not earlier and customers.is_account(db, said.customer):
        earlier = said.customer
    run("replace into sign_ins values (?, ?, ?)", (visitor, name, at))
    if was != name:
        sql = """insert or ignore into visitors (visitor, address_key, at)
            select ?, address_key, at from visitors where visitor = ?"""
        run(sql, (visitor, earlier))
        _join_baskets(db, earlier, visitor, at)
        # An order under an address may be that of someone else who shares the browser.
        run(
            """update orders set customer = ? where visitor = ? and +at between ? and ?
            and +customer is null and +address_key is null""",
            (name, visitor, at - SESSION_GAP, now),
        )


def _set_aside(db: Database, visitor: str, customer: str, at: float) -> None:
    """What the browser has done leaves with the customer, under a visitor of its own.

    Its next user then starts with no views, no basket and no address.
    """
    theirs = f"{visitor}{SIGNED_OUT}{secrets.token_hex(4)}"
    for table, which in _OF_A_VISITOR.items():
        sql = f"update {table} set visitor = :theirs where visitor = :own and {which}"
        db.execute(
            sql, {"theirs": theirs, "own": visitor, "at": at, "customer": customer}
        )


def _join_baskets(db: Database, earlier: str | None, visitor: str, at: float) -> None:
    """What the account had left in another browser, and what the guest has here."""
    kept, other = baskets.current(db, earlier), baskets.current(db, visitor)
    if not kept or at - kept.updated_at > baskets.LAPSE:
        return
    other = other or identity.start(db, visitor, at)
    if not other or other.id == kept.id:
        return
    if other.address_key and not kept.address_key:
        kept, other = other, kept
    if other.address_key in (None, kept.address_key):
        held = products_of(db, other.lines)
        more = [line for line in kept.lines if not products_of(db, [line]) <= held]
        identity.join(db, kept, other._replace(lines=more + other.lines), at)
