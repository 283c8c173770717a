from datetime import UTC, datetime, timedelta

import pytest
from shops import ids, stock

from shopplug import Line, Product, Rule, Shop, ShopPlugError


def test_a_pin_shows_on_the_next_request_in_every_worker_until_removed(kitchen):
    worker = Shop(kitchen.path)
    before = worker.recommend("mug")
    rule = kitchen.add_rule(Rule("pin", "board", on_product="mug"))
    panel = worker.recommend("mug")
    assert (panel[0].product.id, panel[0].source, len(panel)) == ("board", "pinned", 8)
    assert worker.recommend("pot")[0].source != "pinned"
    kitchen.remove_rule(rule.id)
    assert worker.recommend("mug") == before


def test_pins_to_a_category_and_to_a_placement(kitchen):
    kitchen.add_rule(Rule("pin", "spoon", on_category="mugs"))
    kitchen.add_rule(Rule("pin", "towel", placement="checkout"))
    assert ids(kitchen.recommend("mug-tin", 1)) == ["spoon"]
    assert ids(kitchen.recommend_for_basket(["pot"], 1, placement="checkout")) == [
        "towel"
    ]
    assert ids(kitchen.recommend_for_basket(["pot"], 1)) == ["strainer"]


def test_a_pinned_variant_links_to_that_variant_while_it_is_in_stock(kitchen):
    kitchen.add_rule(Rule("pin", "AP-S", on_product="mug"))
    panel = kitchen.recommend("mug", 20)
    assert panel[0].product.url == "https://shop.example/p/apron?size=s"
    assert ids(panel).count("apron") == 1
    stock(kitchen, "apron-s", available=False)
    assert kitchen.recommend("mug")[0].product.id == "tea"


def test_a_pin_gives_way_to_stock_the_basket_and_exclusion(kitchen):
    for product in ("board", "pot", "towel"):
        kitchen.add_rule(Rule("pin", product))
    kitchen.add_rule(Rule("exclude", "towel"))
    stock(kitchen, "board", available=False)
    assert not {"board", "pot", "towel"} & set(
        ids(kitchen.recommend_for_basket(["pot"], 20))
    )


def test_hand_picked_links_act_as_pins(kitchen):
    kitchen.upsert_products([Product("mug", related=("board", "missing", "towel"))])
    assert ids(kitchen.recommend("mug", 3)) == ["board", "towel", "tea"]
    assert ids(kitchen.recommend("mug", method="hand_picked")) == ["board", "towel"]
    assert kitchen.recommend("pot", method="hand_picked") == []


@pytest.mark.parametrize(
    ("condition", "gone"),
    [
        ({"product": "AP-S"}, {"apron"}),
        ({"brand": "leaf"}, {"tea", "tea-green"}),
        ({"category": "Pots"}, {"pot", "pot-iron"}),
        ({"keyword": "OLIVE"}, {"spoon", "board"}),
        ({"min_price": 25}, {"pot-iron", "board"}),
        ({"brand": "Tinker", "max_price": 7}, {"mug-tin", "strainer"}),
    ],
)
def test_exclusion_removes_just_what_matches(kitchen, condition, gone):
    everything = set(ids(kitchen.recommend("mug", 20)))
    kitchen.add_rule(Rule("exclude", **condition))
    assert everything - set(ids(kitchen.recommend("mug", 20))) == gone


def test_a_keyword_rule_follows_the_catalogue(kitchen):
    kitchen.add_rule(Rule("exclude", keyword="olive"))
    kitchen.recommend("mug")
    kitchen.upsert_products(
        [Product("spoon", "Beech spoon"), Product("oil", "Olive oil")]
    )
    assert {"spoon", "oil", "board"} & set(ids(kitchen.recommend("mug", 20))) == {
        "spoon"
    }


@pytest.mark.parametrize("method", ["blend", "associations+text"])
def test_boost_lifts_and_bury_sinks_under_any_method(kitchen, method):
    assert "board" not in ids(kitchen.recommend("mug", 3, method=method))
    kitchen.add_rule(Rule("boost", "board"))
    kitchen.add_rule(Rule("bury", category="Tea"))
    panel = ids(kitchen.recommend("mug", method=method))
    assert "board" in panel[:2]
    assert "tea" not in panel


def test_never_pair_holds_both_ways_and_nowhere_else(kitchen):
    kitchen.add_rule(Rule("never_pair", brand="Leaf", on_product="mug"))
    assert "tea" not in ids(kitchen.recommend("mug", 20))
    assert "mug" not in ids(kitchen.recommend_for_basket(["pot", "tea"], 20))
    assert {"mug", "tea"} <= set(ids(kitchen.recommend("pot", 20)))


def test_a_price_limit_is_relative_to_the_seed(kitchen):
    kitchen.add_rule(Rule("price_limit", min_ratio=0.5, max_ratio=2))
    prices = sorted(float(card.product.price) for card in kitchen.recommend("cup", 20))
    assert prices == [6, 7, 8, 9.5, 9.5, 15, 22, 24]
    assert len(kitchen.recommend("unknown", 20)) == 14


def test_a_price_limit_keeps_out_what_has_no_price(kitchen):
    stock(kitchen, "unpriced")
    kitchen.add_rule(Rule("price_limit", max_ratio=2))
    assert "unpriced" not in ids(kitchen.recommend("cup", 20))


def test_an_offer_puts_a_category_with_another(kitchen):
    rule = kitchen.add_rule(Rule("offer", category="Linen", on_category="Tea"))
    assert str(rule) == "Offer category Linen with category Tea"
    panel = kitchen.recommend_for_basket(["pot", "tea"])
    assert set(ids(panel)[:2]) == {"towel", "apron"}
    assert len(set(ids(panel))) == len(panel)
    assert panel[0].reason == "Goes with Assam loose tea"
    assert kitchen.explain("pot", "tea")[0].evidence[0] == f"Rule {rule.id}: {rule}."
    assert ids(kitchen.recommend_for_basket(["pot"], 1)) == ["strainer"]


def test_a_match_keeps_to_the_pages_attribute_and_follows_the_catalogue(kitchen):
    stock(kitchen, "mug", "cup", attributes={"Range": "Coast"})
    stock(kitchen, "pot", attributes={"Range": "Moor"})
    stock(kitchen, "apron-l", attributes={"range": "moor, coast"})
    kitchen.add_rule(Rule("match", attribute="range"))
    assert set(ids(kitchen.recommend("mug"))) == {"cup", "apron"}
    assert "Match cards to the page's range" in kitchen.why_not("pot", "mug")
    assert len(kitchen.recommend("tea")) == 8
    stock(kitchen, "pot", attributes={"Range": "Coast"})
    assert set(ids(kitchen.recommend("mug"))) == {"cup", "apron", "pot"}


def test_a_match_may_be_on_the_brand_and_for_one_category(kitchen):
    kitchen.add_rule(Rule("match", attribute="brand", category="Pots"))
    assert {"pot", "pot-iron", "tea"} & set(ids(kitchen.recommend("mug", 20))) == {
        "pot",
        "tea",
    }


def test_a_brand_cap_leaves_the_panel_full_where_it_can(kitchen):
    kitchen.add_rule(Rule("brand_cap", amount=1))
    brands = [card.product.brand for card in kitchen.recommend("mug", 6)]
    assert len(set(brands)) == 6


def test_a_rule_starts_and_ends_by_the_clock(kitchen, clock):
    tomorrow = datetime.fromtimestamp(clock(), UTC).date() + timedelta(1)
    kitchen.add_rule(Rule("pin", "board", starts=tomorrow, ends=tomorrow.isoformat()))
    pinned = []
    for _ in range(3):
        pinned.append(kitchen.recommend("mug")[0].source == "pinned")
        clock.advance(days=1)
    assert pinned == [False, True, False]


def test_free_shipping_favours_what_closes_the_gap(kitchen):
    plain = kitchen.recommend_for_basket(["mug"])
    kitchen.configure(free_shipping="30")
    panel = kitchen.recommend_for_basket(["mug"])
    assert "pot" not in ids(plain)
    assert "pot" in ids(panel)[:3]
    closing = [card for card in panel if card.source == "free_shipping"]
    assert closing
    assert all(
        card.product.price + kitchen.product("mug").price >= 30 for card in closing
    )
    assert kitchen.recommend_for_basket([Line("mug", 4)]) == plain
    assert kitchen.recommend_for_basket(["mug"], total=31) == plain


def test_adding_a_rule_twice_keeps_one(kitchen):
    assert len({kitchen.add_rule(Rule("bury", brand="Clay")).id for _ in range(2)}) == 1
    assert kitchen.rules() == [Rule("bury", brand="Clay")]


@pytest.mark.parametrize(
    ("action", "fields", "said"),
    [
        ("promote", {}, "one of"),
        ("pin", {"brand": "Clay"}, "needs the product"),
        ("pin", {"product": "nothing"}, "no product"),
        ("offer", {"category": "Tea"}, "two sides"),
        ("offer", {"category": "Teas", "on_category": "Mugs"}, "No product is in"),
        ("match", {}, "needs an attribute"),
        ("match", {"attribute": "size"}, "No product has"),
        ("exclude", {}, "needs a product"),
        ("never_pair", {"product": "mug"}, "two sides"),
        ("boost", {"brand": "Clay", "amount": 0}, "above 1"),
        ("bury", {"brand": "Clay", "ends": "24/12/2030"}, "Write a date"),
    ],
)
def test_a_senseless_rule_is_refused(kitchen, action, fields, said):
    with pytest.raises(ShopPlugError, match=said):
        kitchen.add_rule(Rule(action, **fields))
    assert kitchen.rules() == []
