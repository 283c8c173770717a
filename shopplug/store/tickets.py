"""Tickets tie a click to the visitor for whom the server rendered its panel."""

import hmac

from shopplug.settings import DAY
from shopplug.store import controls
from shopplug.store.database import Database

_TICKET_LIFETIME = DAY


def ticket(db: Database, at: float, visitor: str) -> str:
    """Stands for an impression's visitor in a page, which must not hold their id."""
    digest = hmac.digest(controls.salt(db), f"{at:.3f}:{visitor}".encode(), "sha256")
    return f"{at:.3f}-{digest[:12].hex()}"


def visitor_of(db: Database, given: str, now: float) -> str | None:
    at = float(given.partition("-")[0])
    if now - at < _TICKET_LIFETIME:
        sql = """select visitor from impressions
            where at between ? and ? and visitor is not null"""
        for (visitor,) in db.execute(sql, (at - 0.001, at + 0.001)).fetchall():
            if hmac.compare_digest(ticket(db, at, visitor), given):
                return visitor
    return None
