"""Write a log by hand, one shopper at a time."""

from itertools import count

from shops import ordered

from shopplug import Line
from shopplug.records import Added, Batch, Browser, Clicked, Shown, Viewed
from shopplug.store import writes

_order_ids = count()


class Shopper:
    """Each step takes a second, and gives the shopper back for the next."""

    def __init__(self, shop, visitor, at=None):
        self.shop, self.visitor = shop, visitor
        self.at = shop.clock() - 3600 if at is None else at

    def _write(self, kind, **fields):
        self.at += 1
        record = kind(at=self.at, visitor=self.visitor, **fields)
        with self.shop.store.write() as db:
            writes.apply(db, Batch([record]), now=max(self.at, self.shop.clock()))
        return self

    def waits(self, seconds):
        self.at += seconds
        return self

    def views(self, product, origin="server"):
        browser = Browser() if origin == "browser" else None
        return self._write(Viewed, product_id=product, browser=browser)

    def adds(self, product):
        return self._write(Added, line=Line(product))

    def sees(self, placement="product", **cards):
        cards = list(cards.items())
        return self._write(Shown, placement=placement, cards=cards)

    def clicks(self, product, placement="product"):
        click = {"placement": placement, "product_id": product, "source": "similar"}
        return self._write(Clicked, **click)

    def buys(self, total=None, currency="EUR", cancelled=False, **prices):
        lines = [Line(product, price=price) for product, price in prices.items()]
        details = {"total": total, "currency": currency, "cancelled": cancelled}
        return self._write(
            ordered, number=f"o{next(_order_ids)}", lines=lines, **details
        )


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
