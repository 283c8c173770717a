"""Reading orders, and which baskets they account for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import orjson

from shopplug.history import MADE_UP, Line, Order
from shopplug.settings import DAY
from shopplug.store import catalogue
from shopplug.store.addresses import address_key
from shopplug.store.baskets import Basket, unpacked
from shopplug.store.customers import OWNER
from shopplug.store.database import Database

#: For this long after an order, a basket of the same products may be that order.
ECHO = DAY
#: For this long, pages and webhooks may still show the basket that was ordered.
THANK_YOU = 10 * 60
#: A date without a time, in any zone, is at most this far from the moment itself.
SAME_DAY = 2 * DAY


def orders(db: Database) -> Iterator[Order]:
    sql = """select coalesce(number, id), lines, at, visitor, total, currency,
        basket_id, cancelled, customer from orders order by at, rowid"""
    for number, lines, *known, basket_id, cancelled, customer in db.execute(sql):
        at, visitor, total, currency = known
        yield Order(
            number,
            unpacked(lines),
            at,
            visitor,
            total,
            currency,
            None,
            basket_id,
            cancelled,
            customer=customer,
        )


def everything(
    db: Database,
) -> Iterator[tuple[float, str | None, str | None, list[str]]]:
    """The time, visitor, customer and product ids of each order that stands."""
    sql = f"select at, visitor, {OWNER}, lines from orders where not cancelled"
    for at, visitor, customer, lines in db.execute(sql):
        yield at, visitor, customer, [line[0] for line in orjson.loads(lines)]


def is_stored(db: Database, number: str) -> bool:
    sql = "select 1 from orders where id = ?1 or number = ?1"
    return db.execute(sql, (number,)).fetchone() is not None


def without_copies(db: Database, given: Sequence[Order]) -> list[Order]:
    """Orders without a number lose each line that a numbered order of that day has."""
    times = [order.at for order in given if order.id.startswith(MADE_UP)]
    sql = """select id, at, address_key, lines from orders where at between ? and ?
        order by at"""
    span = min(times, default=0) - SAME_DAY, max(times, default=0) + SAME_DAY
    sold = defaultdict[tuple[str, float], list[tuple[float, str | None]]](list)
    for order_id, at, key, lines in db.execute(sql, span) if times else ():
        if not order_id.startswith(MADE_UP[1]):
            for line in unpacked(lines):
                sold[_product(db, line), at // DAY].append((at, key))

    def is_copy(order: Order, line: Line) -> bool:
        own, product = order.email and address_key(db, order.email), _product(db, line)
        for day in range(-2, 3):
            near = sold.get((product, order.at // DAY + day), [])
            for at, key in near:
                if abs(at - order.at) < SAME_DAY and not (own and key and own != key):
                    near.remove((at, key))
                    return True
        return False

    found = []
    for order in sorted(given, key=lambda one: one.at) if sold else given:
        if sold and order.id.startswith(MADE_UP):
            if not (new := [line for line in order.lines if not is_copy(order, line)]):
                continue
            if len(new) < len(order.lines):
                order = replace(order, lines=new, total=None)
        found.append(order)
    return found


def _product(db: Database, line: Line) -> str:
    ids = filter(None, (line.product_id, line.variant))
    return next(
        filter(None, (catalogue.product_id(db, x) for x in ids)), line.product_id
    )


def products_of(db: Database, lines: Sequence[Line]) -> set[str]:
    return {_product(db, line) for line in lines}


def _theirs(
    db: Database, since: float, now: float, *buyer: str | None
) -> list[tuple[float, bool, str]]:
    """The time, whether the basket id is the same, and the lines of a buyer's orders.

    A cancelled order counts too: its shopper did not forget the basket.
    """
    return db.execute(
        """select at, basket_id = ?4, lines from orders where +at > ?1 and +at <= ?2
        and from_basket and (visitor = ?3 or basket_id = ?4 or address_key = ?5)""",
        (since, now, *buyer),
    ).fetchall()


def is_late(db: Database, at: float, now: float, *buyer: str | None) -> bool:
    """Whether news of a basket is of one that has been ordered.

    `buyer` is its visitor, basket id and address key.
    """
    found = _theirs(db, at - THANK_YOU, now, *buyer)
    return any(placed > at or same_id for placed, same_id, _ in found)


def is_echo(db: Database, basket: Basket, now: float) -> bool:
    """Whether a basket may be only a stale page's copy of what was just ordered.

    One that the shopper has added to, or taken to the checkout again, is not.
    """
    buyer = basket.visitor, basket.basket_id, basket.address_key
    acted = max(basket.added_at, basket.addressed_at - THANK_YOU)
    return any(
        products_of(db, basket.lines) <= products_of(db, unpacked(lines))
        for placed, _, lines in _theirs(db, basket.started_at - ECHO, now, *buyer)
        if acted <= placed
    )
