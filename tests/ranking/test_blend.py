"""The default method, its kinds, and what it says about its choices."""

import pytest
from shops import browse, ids, sell, stock

from shopplug import Product, Rule


def test_what_sells_with_a_product_comes_first_and_says_so(kitchen):
    first, second = kitchen.recommend("mug", 2)
    assert (first.product.id, first.reason) == (
        "tea",
        "Often bought with Blue stoneware mug",
    )
    assert (second.product.id, second.reason) == (
        "mug-red",
        "Similar to Blue stoneware mug",
    )


def test_a_basket_gets_what_goes_with_each_of_its_products(kitchen):
    reasons = {
        c.product.id: c.reason for c in kitchen.recommend_for_basket(["mug", "pot"], 2)
    }
    assert reasons == {
        "tea": "Often bought with Blue stoneware mug",
        "strainer": "Often bought with Brown teapot",
    }


def test_one_order_is_not_often(shop):
    stock(shop, "a", "b", "c")
    sell(shop, "a b")
    shop.train()
    sources = {card.product.id: card.source for card in shop.recommend("a")}
    assert sources == {"b": "bought_with", "c": "catalogue"}


def test_the_visit_so_far_steers_the_panel(shop):
    stock(shop, *"abxyz", *range(10))
    browse(shop, *["a x y"] * 10, *["b x z"] * 10)
    shop.train()
    assert ids(shop.recommend("x", 1, viewed=["a"])) == ["y"]
    assert ids(shop.recommend("x", 1, viewed=["b"])) == ["z"]
    assert "a" not in ids(shop.recommend("x", viewed=["a"]))


def test_similar_gives_substitutes_and_bought_together_complements(kitchen):
    assert ids(kitchen.recommend("pot", 1, kind="similar")) == ["pot-iron"]
    assert ids(kitchen.recommend("pot", 1, kind="bought_together")) == ["strainer"]


def test_a_replacement_is_in_stock_and_near_in_price(shop):
    prices = {"gone": 20, "sold": 20, "dear": 200, "near": 22, "cheap": 2}
    shop.upsert_products(Product(i, "Wool scarf", price=p) for i, p in prices.items())
    shop.train()
    stock(shop, "gone", "sold", available=False)
    assert ids(shop.recommend("gone", 1, kind="replacement")) == ["near"]


def test_bestsellers_trending_new_and_recently_viewed(shop, clock):
    stock(shop, "steady", "rising", "idle")
    for day in range(1, 60):
        sell(shop, "steady", "steady", days_ago=day)
    sell(shop, *["rising"] * 12, days_ago=0.5)
    shop.train()
    clock.advance(hours=1)
    stock(shop, "fresh")

    def first(kind):
        card = shop.recommend(kind=kind)[0]
        return card.product.id, card.source

    assert first("bestsellers") == ("steady", "bestseller")
    assert first("trending") == ("rising", "trending")
    assert first("new") == ("fresh", "new")
    assert ids(shop.recommend(kind="new")) == ["fresh"]
    seen = shop.recommend(
        "idle", viewed=["steady", "idle", "rising"], kind="recently_viewed"
    )
    assert ids(seen) == ["rising", "steady"]
    clock.advance(days=100)
    shop.train()
    assert shop.recommend(kind="new") == []


def test_a_product_added_since_training_gets_a_relevant_panel_at_once(kitchen):
    kitchen.upsert_products(
        [Product("new", "Green glass teapot"), Product("newer", "Blue glass teapot")]
    )
    assert set(ids(kitchen.recommend("new", 3))) == {"newer", "pot", "pot-iron"}
    assert "tea" in ids(kitchen.recommend_for_basket(["new", "mug"], 4))


@pytest.fixture
def candles(shop):
    stock(shop, *(f"copy-{n}" for n in range(12)), name="Tall white dinner candle")
    others = [
        "red pillar",
        "beeswax church",
        "lemon garden",
        "floating",
        "birthday",
        "twisted",
    ]
    shop.upsert_products(Product(other, f"{other} candle") for other in others)
    shop.upsert_products([Product("seed", "Scented white candle")])
    return shop


def copies_in(panel):
    return sum(one.startswith("copy") for one in ids(panel))


def test_a_panel_is_not_eight_near_copies_unless_diversity_is_off(candles):
    candles.train()
    by_default = copies_in(candles.recommend("seed"))
    candles.configure(diversity=0)
    assert copies_in(candles.recommend("seed")) == 8
    candles.configure(diversity=1)
    assert 1 <= copies_in(candles.recommend("seed")) <= by_default <= 2


def test_shoppers_who_do_buy_near_copies_get_them(candles):
    others = [p.id.replace(" ", "_") for p in candles.products() if "copy" not in p.id]
    baskets = [
        f"copy-{n % 12} copy-{(n % 12 + 1 + n // 12 % 11) % 12}" for n in range(600)
    ]
    sell(candles, *baskets, *others)
    candles.train()
    assert copies_in(candles.recommend("copy-0")) == 8


def test_explain_gives_the_real_counts(kitchen):
    sell(kitchen, "mug", "mug pot")
    browse(kitchen, "mug tea", "mug")
    kitchen.train()
    evidence = {card.product.id: said for card, said in kitchen.explain("mug")}
    assert evidence["tea"][:2] == [
        "In 8 of the 10 orders with Blue stoneware mug.",
        "Seen in 1 of 2 sessions with Blue stoneware mug.",
    ]
    assert "Same brand: Clay." in evidence["mug-red"]


def test_why_not_names_the_cause(kitchen):
    stock(kitchen, "cup", available=False)
    rule = kitchen.add_rule(Rule("exclude", brand="Grove"))
    for absent, said in {
        "nothing": "There is no product",
        "mug": "the product being viewed",
        "cup": "sold out",
        "spoon": f"Rule {rule.id} keeps Olive wood spoon out: Exclude brand Grove.",
        "tea": "is in the panel, in place 1",
        "mug-red": "ranks 2, and the panel ends at 1",
        "apron": "Too little ties Linen apron",
    }.items():
        assert said in kitchen.why_not(absent, "mug", n=1)
