"""Panels outlive changes of price, and are never the worse for it."""

import random

import pytest
from serving import ids

from shopplug import Product, Rule, Shop
from shopplug.flask import create_app

DAY = 86400
PAGES = [
    "product=mug",
    "product=pot&count=3",
    "basket=mug",
    "product=tea&layout=bundle",
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("steer", ["nothing", "free shipping", "a rule", "a limit"])
def test_a_worker_that_keeps_panels_answers_as_a_new_one(kitchen, clock, steer, seed):
    kitchen.configure(add_url="/add/{id}", free_shipping=20 * ("free" in steer) or None)
    if "rule" in steer:
        kitchen.add_rule(Rule("exclude", min_price=15))
    if "limit" in steer:
        kitchen.add_rule(Rule("price_limit", max_ratio=1.2))
    client, chance = create_app(kitchen).test_client(), random.Random(seed)
    products = [product.id for product in kitchen.products()]
    for _ in range(25):
        sale = {"regular_price": 30, "sale_ends": clock() + 1.5 * DAY}
        other = chance.choice([{}, {}, {}, sale, {"available": chance.random() < 0.5}])
        price = chance.choice([0, 4, 11, 19])
        kitchen.upsert_products(
            [Product(chance.choice(products), price=price, **other)]
        )
        clock.advance(days=chance.choice([0, 1]))
        fresh = create_app(Shop(kitchen.path, clock=clock)).test_client()
        for page in (f"/shopplug/panel?{one}" for one in PAGES):
            assert client.get(page).text == fresh.get(page).text


def test_a_price_change_spares_the_panels_that_do_not_show_it(kitchen, clock):
    kitchen.configure(free_shipping=20)
    kitchen.add_rule(Rule("exclude", min_price=500))
    kitchen.upsert_products([Product("tea", regular_price=9, sale_ends=clock() + DAY)])
    (before,) = kitchen.recommend("mug", 1)
    kitchen.upsert_products([Product("board", price=1)])
    assert kitchen.recommend("mug", 1)[0] is before
    clock.advance(days=2)
    assert kitchen.recommend("mug", 1)[0].product.price == 9


def test_rules_and_free_shipping_take_a_sales_price_only_on_its_days(kitchen, clock):
    dates = {"sale_starts": clock() + DAY, "sale_ends": clock() + 2 * DAY}
    kitchen.upsert_products([Product("tea", price=5, regular_price=100, **dates)])
    kitchen.configure(free_shipping=14)
    seen = []
    for _ in range(3):
        cards = {c.product.id: c.source for c in kitchen.recommend_for_basket(["mug"])}
        rule = kitchen.add_rule(Rule("exclude", min_price=50))
        seen.append(
            (cards["tea"] == "free_shipping", "tea" in ids(kitchen.recommend("mug")))
        )
        kitchen.remove_rule(rule.id)
        clock.advance(days=1)
    assert seen == [(False, False), (True, True), (False, False)]
