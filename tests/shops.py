"""Small shops with a pattern planted in them."""

from shopplug import Event, Line, Order, Product
from shopplug.records import Batch, EventsImported, Noted, OrdersSaved


def ids(panel):
    return [card.product.id for card in panel]


def row_count(shop, table):
    return shop.store.db.execute(f"select count(*) from {table}").fetchone()[0]


def stock(shop, *names, **fields):
    """Products with nothing but an id, apart from `fields`."""
    shop.upsert_products(Product(name, **fields) for name in names)


def sell(shop, *baskets, days_ago=1):
    """Each basket is ids separated by spaces."""
    first = row_count(shop, "orders")
    start = shop.clock() - 86400 * days_ago
    shop.add_orders(
        Order(f"sold-{n}", [Line(one) for one in basket.split()], start + n)
        for n, basket in enumerate(baskets, first)
    )


def browse(shop, *visits, days_ago=1):
    """Imported sessions, each as ids separated by spaces."""
    first = row_count(shop, "events")
    start = shop.clock() - 86400 * days_ago
    viewed = [
        Event(start + n + step / 100, f"session-{n}", "view", one)
        for n, visit in enumerate(visits, first)
        for step, one in enumerate(visit.split())
    ]
    shop.record(EventsImported(at=shop.clock(), events=sorted(viewed)), wait=True)


def note(shop, name, value, at=0):
    shop.record(Noted(at=at, name=name, value=value), wait=True)


def ordered(number, at, lines=(), **details):
    """The record of an order that the shop's server reports."""
    return OrdersSaved(at=at, orders=[Order(number, lines, at, **details)], live=True)


def spool(shop, *records):
    """Leave records in the spool, as a worker that was killed does."""
    shop.store.spool.put(Batch(list(records)))
