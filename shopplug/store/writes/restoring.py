"""Telling a restored backup of the opt-outs, reminders and orders since."""

from contextlib import suppress

from shopplug.errors import StoreError
from shopplug.store import ledger, privacy
from shopplug.store.connection import Connections
from shopplug.store.writes import addresses, erasure


def catch_up(store: Connections) -> None:
    news = []
    # A file that is too damaged for this mails nobody, but must still spool orders.
    with suppress(StoreError), store.read() as db:
        news = ledger.unknown(db)
    if not news:
        return
    with store.write(durable=True) as db:
        for at, what, subject in ledger.unknown(db):
            if what == "copied":
                db.execute("update shop set copied_at = null")
            elif what == "closed":
                db.execute(
                    """update baskets set closed_at = ?1
                    where id = ?2 and started_at <= ?1 and closed_at is null""",
                    (at, subject),
                )
            elif what == "erased":
                erasure.erase(store, privacy.by_key(db, subject), at)
            elif what == "forgot":
                for person in privacy.by_account_key(db, subject):
                    erasure.erase(store, person, at)
            elif what == "left":
                for person in privacy.by_visitor_key(db, subject):
                    erasure.erase(store, person, at)
            elif what != "restored":
                addresses.refuse(db, subject, what, at)
        ledger.append(db, 0, "restored")
