"""Write a log by hand, one shopper at a time."""

from itertools import count

from shopplug import Line, Order
from shopplug.store import events, orders, panels

_order_ids = count()


class Shopper:
    """Each step takes a second, and gives the shopper back for the next."""

    def __init__(self, shop, visitor, at=None):
        self.shop, self.visitor = shop, visitor
        self.at = shop.clock() - 3600 if at is None else at

    def _write(self, write, **arguments):
        self.at += 1
        with self.shop.store.write() as db:
            write(db, at=self.at, visitor=self.visitor, **arguments)
        return self

    def waits(self, seconds):
        self.at += seconds
        return self

    def views(self, product, origin="server"):
        return self._write(
            events.record, type="view", product_id=product, origin=origin
        )

    def adds(self, product):
        return self._write(events.record, type="add", product_id=product)

    def sees(self, placement="product", **cards):
        cards = list(cards.items())
        return self._write(panels.record_impression, placement=placement, cards=cards)

    def clicks(self, product, placement="product"):
        click = {"placement": placement, "product_id": product, "source": "similar"}
        return self._write(panels.record_click, **click)

    def buys(self, total=None, currency="EUR", cancelled=False, **prices):
        lines = [Line(product, price=price) for product, price in prices.items()]
        order = Order(f"o{next(_order_ids)}", lines, 0, None, total, currency)
        fields = {**orders.packed(order), "cancelled": cancelled}
        del fields["at"], fields["visitor"]
        return self._write(orders.record, **fields)


def visitors_in(experiment, arm):
    return (v for n in count() if experiment.arm(v := f"visitor-{n}") == arm)


def run_experiment(shop, clock, visitors, buyers):
    """Ten days of the running experiment, with these counts for arms A and B."""
    experiment, start = shop.experiment, clock()
    with shop.store.write():
        for side, arm in enumerate((experiment.a, experiment.b)):
            for n, visitor in zip(
                range(visitors[side]), visitors_in(experiment, arm), strict=False
            ):
                shopper = Shopper(shop, visitor, start + n).views("mug")
                if n < buyers[side]:
                    shopper.buys(mug=10)
    clock.advance(days=10)
