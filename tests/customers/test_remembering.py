"""A worker remembers customers between requests, and is never the worse for it."""

import random

import pytest
from conftest import START
from shops import ids

from shopplug import Order, Product, Shop
from shopplug.store import customers

ACCOUNTS, ADDRESSES = ["ann", "bob"], ["ann@example.com", "guest@example.com"]


def again(shop, customer):
    return ids(shop.recommend(kind="buy_again", customer=customer, n=50))


@pytest.mark.parametrize("seed", range(4))
def test_a_worker_that_remembers_agrees_with_a_new_one(shop, clock, seed):
    chance = random.Random(seed)
    shop.upsert_products(Product(n, f"Tea {n}", price=3) for n in range(30))
    for step in range(40):
        # An id that comes again corrects its order.
        order = Order(
            chance.randrange(25),
            chance.sample(range(30), 2),
            START - 60,
            customer=chance.choice([*ACCOUNTS, None]),
            email=chance.choice([*ADDRESSES, None]),
            email_verified=chance.random() < 0.2,
            cancelled=chance.random() < 0.1,
        )
        shop.add_orders([order])
        shop.upsert_products([Product(0, price=step + 1)])
        fresh = Shop(shop.path, clock=clock)
        for customer in chance.sample(ACCOUNTS + ADDRESSES, 3):
            assert again(shop, customer) == again(fresh, customer)
    assert any(again(shop, customer) for customer in ACCOUNTS)


def test_anothers_order_makes_no_worker_read_a_customer_again(shop, monkeypatch):
    shop.upsert_products([Product("tea", "Tea"), Product("jam", "Jam")])
    shop.add_orders([Order(1, ["tea"], START - 60, customer="ann")])
    assert again(shop, "ann") == ["tea"]
    shop.add_orders([Order(2, ["jam"], START - 30, customer="bob")])
    monkeypatch.delattr(customers, "bought")
    assert again(shop, "ann") == ["tea"]
