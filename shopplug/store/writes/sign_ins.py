"""Joining a guest's visit to an account."""

from sqlite_utils import Database

from shopplug import settings
from shopplug.history import SESSION_GAP
from shopplug.records import SignedIn
from shopplug.store import baskets, controls, customers
from shopplug.store.orders import products_of
from shopplug.store.writes import identity


def are_remembered(db: Database) -> bool:
    return settings.load(controls.settings(db)).remember_customers


def sign_in(db: Database, said: SignedIn, now: float) -> None:
    run, visitor, at = db.conn.execute, said.visitor, said.at
    sql = "select 1 from sign_ins where visitor = ? and at > ? and at <= ?"
    if not visitor or run(sql, (visitor, at, now)).fetchone():
        return
    if not (said.customer and are_remembered(db)):
        run("delete from sign_ins where visitor = ?", (visitor,))
        return
    name = customers.stored_name(db, said.customer)
    was = customers.signed_in(db, visitor)
    earlier = customers.visitor_behind(db, said.customer)
    run("replace into sign_ins values (?, ?, ?)", (visitor, name, at))
    if was is None:
        _join_baskets(db, earlier, visitor, at)
        # An order under an address may be that of someone else who shares the browser.
        run(
            """update orders set customer = ? where visitor = ? and +at between ? and ?
            and +customer is null and +address_key is null""",
            (name, visitor, at - SESSION_GAP, now),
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
