"""What knowing the customer costs, in training and in a panel, on a simulated shop."""

import random
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.shops import simulate
from benchmarks.timing import Row, in_turns, per_call, seconds, show
from shopplug import Order, Shop


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = simulate(Path(scratch, "shop"), 5_000, 500_000, "plain")
        shop, chance = Shop(folder / "shop.db"), random.Random(0)
        for name in ("products", "events"):
            shop.import_file(folder / f"{name}.csv")
        orders = shop.orders()
        for order in orders:
            # Those who buy alike are one customer, so that each has habits.
            order.customer = order.lines[0].product_id
        for order in chance.sample(orders, 500):
            order.customer = "trade"
        shop.add_orders(orders)
        show("Customers", [_training(shop), *_panels(shop, orders, chance)])


def _training(shop: Shop) -> Row:
    def train(remembered: bool) -> float:
        shop.configure(remember_customers=remembered)
        return seconds(shop.train)

    without, with_them = in_turns(partial(train, False), partial(train, True))
    return Row("train", with_them, "without customers", without)


def _panels(shop: Shop, orders: list[Order], chance: random.Random) -> list[Row]:
    ids, rows = shop.ranker.version().index.ids, []
    usual = list({order.customer for order in orders} - {"trade"})

    def basket(customer: str | None = None) -> object:
        return shop.recommend_for_basket(chance.sample(ids, 5), customer=customer)

    def afresh(customer: str) -> object:
        shop.ranker.version().customers.clear()
        return basket(customer)

    home = partial(shop.recommend, kind="for_you")
    for what, ask, customers in (
        ("basket, 500 orders", basket, ["trade"] * 1000),
        ("for_you, 500 orders", lambda one: home(customer=one), ["trade"] * 1000),
        ("basket, a usual customer's first", basket, usual[:1000]),
        ("basket, first with 500 orders", afresh, ["trade"] * 100),
    ):
        ours, theirs = per_call(ask, customers, basket)
        rows.append(Row(what, ours, "a stranger's basket", theirs, "µs"))
    return rows
