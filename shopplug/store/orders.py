"""Reading orders, and which baskets they account for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import orjson
from sqlite_utils import Database

from shopplug.history import MADE_UP, Line, Order
from shopplug.settings import DAY
from shopplug.store import catalogue
from shopplug.store.addresses import address_key
from shopplug.store.baskets import unpacked

#: For this long after an order, a basket of the same products is taken for that order.
ECHO = DAY
#: A date without a time, in any zone, is at most this far from the moment itself.
SAME_DAY = 2 * DAY


def orders(db: Database) -> Iterator[Order]:
    sql = """select coalesce(number, id), lines, at, visitor, total, currency,
        basket_id, cancelled from orders order by at, rowid"""
    for number, lines, *known, basket_id, cancelled in db.conn.execute(sql):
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
        )


def everything(db: Database) -> Iterator[tuple[float, str | None, list[str]]]:
    """The time, visitor and product ids of each order that stands."""
    sql = "select at, visitor, lines from orders where not cancelled"
    for at, visitor, lines in db.conn.execute(sql):
        yield at, visitor, [line[0] for line in orjson.loads(lines)]


def without_copies(db: Database, given: Sequence[Order]) -> list[Order]:
    """Orders without a number lose each line that a numbered order of that day has."""
    times = [order.at for order in given if order.id.startswith(MADE_UP)]
    sql = """select id, at, address_key, lines from orders where at between ? and ?
        order by at"""
    span = min(times, default=0) - SAME_DAY, max(times, default=0) + SAME_DAY
    sold = defaultdict[tuple[str, float], list[tuple[float, str | None]]](list)
    for order_id, at, key, lines in db.conn.execute(sql, span) if times else ():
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
    return catalogue.product_id(db, line.product_id) or line.product_id


def products_of(db: Database, lines: Sequence[Line]) -> set[str]:
    return {_product(db, line) for line in lines}


def covers(
    db: Database,
    since: float,
    now: float,
    visitor: str | None,
    basket_id: str | None,
    key: str | None,
    lines: Sequence[Line],
) -> bool:
    """Whether a basket that began at `since` has been ordered.

    A cancelled order counts too: its shopper did not forget the basket.
    """
    rows = db.conn.execute(
        """select at, basket_id = ?3, lines from orders where +at <= ?5
        and (basket_id = ?3 or (visitor = ?2 and +at > ?1)
            or (address_key = ?4 and +at > ?1))""",
        (since - ECHO, visitor, basket_id, key, now),
    )
    for at, same_id, ordered in rows.fetchall():
        if at > since or (same_id and at > since - ECHO):
            return True
        # Past that, only news counts: some shops keep one basket id for each customer.
        bought = {
            one for x in unpacked(ordered) for one in (x.product_id, x.variant) if one
        }
        if lines and all(x.product_id in bought or x.variant in bought for x in lines):
            return True
    return False
