"""Reminders: what has gone to whom, and what came of it."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from shopplug.store.baskets import Basket
from shopplug.store.database import Database


class Attempt(NamedTuple):
    step: int
    at: float
    state: str
    tries: int


class Outcome(NamedTuple):
    """A basket that was reminded, or would have been but for the holdout."""

    basket: int
    #: When its first reminder went, or would have gone.
    at: float
    held_out: bool
    #: How many emails went.
    sent: int
    restored: bool
    #: The order that followed within seven days, unless it was cancelled.
    order_id: str | None
    total: Decimal | None
    currency: str
    #: REMIND_HOLDOUT at the time. Only baskets with a share above 0 can be compared.
    holdout: float
    #: The same for all baskets of one address, until that is erased.
    shopper: str | int


def left_since(db: Database, since: float, addressed: bool) -> Iterator[int]:
    """Open baskets with something in them, longest idle first, a page at a time."""
    sql = f"""select updated_at, id from baskets
        where closed_at is null and (updated_at, id) > (?, ?) and lines != '[]'
        {"and +address_key is not null" if addressed else ""}
        order by updated_at, id limit 500"""
    after = (since, 0)
    while page := db.execute(sql, after).fetchall():
        yield from (number for _, number in page)
        after = page[-1]


def attempts(db: Database, basket: int) -> list[Attempt]:
    sql = "select step, at, state, tries from reminders where basket = ? order by step"
    return [Attempt(*row) for row in db.execute(sql, (basket,))]


def has_newer(db: Database, basket: Basket) -> bool:
    """Whether the same address has another basket that was used more lately.

    An empty one counts if the shop gave both it and the address, as after a sign-in.
    """
    sql = """select 1 from baskets where address_key = ? and +closed_at is null
        and (lines != '[]' or (snapshot_at and addressed_at))
        and (+updated_at, id) > (?, ?)"""
    values = (basket.address_key, basket.updated_at, basket.id)
    return db.execute(sql, values).fetchone() is not None


def reminded_of_another(db: Database, basket: Basket, since: float) -> bool:
    sql = """select 1 from baskets join reminders on basket = id
        where address_key = ? and id != ? and at > ? and state != 'deferred'"""
    values = (basket.address_key, basket.id, since)
    return db.execute(sql, values).fetchone() is not None


def outcomes(db: Database, since: float, until: float) -> list[Outcome]:
    """One for each basket first reminded from `since` up to, not including, `until`."""
    rows = db.execute(
        """select baskets.id, reminded_at, max(state = 'held'), sum(state = 'sent'),
            restored_at is not null, orders.id, total, orders.currency, holdout,
            coalesce(baskets.address_key, baskets.id)
        from baskets join reminders on basket = baskets.id
        left join orders on orders.id = recovered_by and not cancelled
        where reminded_at >= ? and reminded_at < ?
        group by reminded_at, baskets.id order by reminded_at, baskets.id""",
        (since, until),
    )
    return [
        Outcome(
            number, at, bool(held), sent, bool(restored), order,
            None if total is None else Decimal(total), currency or "", *rest,
        )
        for number, at, held, sent, restored, order, total, currency, *rest in rows
    ]  # fmt: skip


def waiting(db: Database, since: float) -> list[int]:
    """Baskets with an address. Refused ones come last, to hold up no other."""
    sql = """select basket, max(at) from reminders
        where state = 'deferred' and at > ? group by basket"""
    refused = dict(db.execute(sql, (since,)))
    return sorted(
        left_since(db, since, addressed=True), key=lambda n: refused.get(n, 0)
    )
