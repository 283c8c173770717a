"""What holds for every panel, whatever its method or kind."""

import sqlite3
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from shops import ids, sell, stock

from shopplug import Line, Product, Shop, ShopPlugError
from shopplug.recommendation import KINDS, METHODS

EVERY_WAY = [{"method": m} for m in METHODS if m not in ("hand_picked", "lsh")] + [
    {"kind": kind} for kind in KINDS if kind not in ("recently_viewed", "buy_again")
]
#: The other kinds promise something, and are short sooner than false.
FULL = ("auto", "for_you", "replacement")
every_way = pytest.mark.parametrize(
    "way", EVERY_WAY, ids=lambda w: next(iter(w.values()))
)


@every_way
def test_a_panel_is_clean_and_a_page_is_full(kitchen, way):
    kitchen.upsert_products(
        [Product("tea", available=False), Product("cup", hidden=True)]
    )
    others = {p.id for p in kitchen.products()} - {"mug", "tea", "cup"}
    for n in (0, 1, 8, 11, 50):
        page = ids(kitchen.recommend("mug", n, **way))
        assert len(set(page)) == len(page) <= n
        assert len(page) == min(n, 11) or way.get("kind", "auto") not in FULL
        assert set(page) <= others
    basket = kitchen.recommend_for_basket(["mug", "AP-S"], 50, **way)
    assert set(ids(basket)) <= others - {"apron"}
    assert [c.score for c in basket] == sorted((c.score for c in basket), reverse=True)
    assert all(card.reason and "{" not in card.reason for card in basket)


@every_way
def test_a_hidden_product_is_gone_from_the_next_call_in_every_worker(
    kitchen, clock, way
):
    clock.advance(days=1)
    stock(kitchen, "fresh")
    sell(kitchen, *["board"] * 30, days_ago=0.1)
    kitchen.train()
    worker = Shop(kitchen.path)
    first = worker.recommend("mug", **way)[0].product.id
    kitchen.upsert_products([Product(first, available=False)])
    assert first not in ids(worker.recommend("mug", **way))
    kitchen.upsert_products([Product(first, price="1.23")])
    assert str(worker.product(first).price) == "1.23"
    assert first not in ids(worker.recommend("mug", 20, **way))
    kitchen.upsert_products([Product(first, available=True)])
    assert first in ids(worker.recommend("mug", 20, **way))


def test_any_stock_and_any_basket_give_a_clean_panel_and_a_full_page(kitchen):
    known = [product.id for product in kitchen.products()]
    some = st.lists(st.sampled_from([*known, "unknown"]), max_size=6)

    @settings(max_examples=150, derandomize=True, deadline=None, database=None,
              suppress_health_check=list(HealthCheck))  # fmt: skip
    @given(st.sets(st.sampled_from(known)), some, some, st.integers(0, 16),
           st.sampled_from(EVERY_WAY))  # fmt: skip
    def check(sold_out, seeds, excluded, n, way):
        kitchen.upsert_products(Product(p, available=p not in sold_out) for p in known)
        on_sale = set(known) - sold_out - set(excluded)
        basket = kitchen.recommend_for_basket(seeds, n, exclude=excluded, **way)
        page = kitchen.recommend("mug", n, viewed=seeds, exclude=excluded, **way)
        for panel, eligible in (
            (basket, on_sale - set(seeds)),
            (page, on_sale - {"mug"}),
        ):
            assert set(ids(panel)) <= eligible
            assert len(set(ids(panel))) == len(panel) <= n
        if way.get("kind", "auto") in FULL:
            assert len(page) == min(n, len(on_sale - {"mug"}))

    check()


def test_a_variant_stands_for_its_whole_family(kitchen):
    for some_id in (
        "apron-l",
        "AP-S",
        Line("apron-s"),
        Line("platform-id", variant="AP-S"),
    ):
        assert "apron" not in ids(kitchen.recommend_for_basket([some_id], 20))
    assert kitchen.recommend("AP-S") == kitchen.recommend("apron")
    assert [i for i in ids(kitchen.recommend("towel", 20)) if "apron" in i] == ["apron"]


@pytest.mark.parametrize("method", ["blend", "text", "weighted", "same_category"])
@pytest.mark.parametrize("size", [30, 300])
def test_ties_do_not_favour_early_products(shop, method, size):
    stock(shop, *range(size), name="Plain white candle", category="Candles")
    shop.train()
    shown = {
        i for seed in range(size) for i in ids(shop.recommend(seed, method=method))
    }
    assert len(shown) == size


@pytest.mark.parametrize("size", [0, 1, 3])
@pytest.mark.parametrize("name", ["", "the", "Blue mug"])
def test_a_tiny_or_wordless_catalogue_trains_and_serves(shop, size, name):
    stock(shop, *range(size), name=name)
    sell(shop, "0 1 2", "0 1", "9")
    shop.train(lsh=True)
    for way in [*EVERY_WAY, {"method": "lsh"}]:
        page, others = shop.recommend(0, **way), max(size - 1, 0)
        assert len(page) == others or way.get("kind", "auto") not in FULL
        assert set(ids(shop.recommend_for_basket([0, 1], **way))) <= {"2"}


def test_an_untrained_shop_offers_products_of_a_like_name_or_category(shop):
    shop.upsert_products(
        [
            Product("broom", "Broom"),
            Product("bowl", "Bowl", category="China"),
            Product("red", "Red stoneware mug"),
            Product("blue", "Blue stoneware mug", category="China"),
        ]
    )
    assert ids(shop.recommend("blue")) == ["red", "bowl", "broom"]


def test_an_unknown_product_gets_what_is_popular(kitchen):
    panel = kitchen.recommend("no-such-thing")
    assert len(panel) == 8
    assert set(ids(panel)[:2]) == {"mug", "tea"}


def test_a_panel_is_read_without_writing_even_under_a_held_lock(kitchen):
    other = sqlite3.connect(kitchen.path)
    before = other.execute("pragma data_version").fetchone(), kitchen.model_path.stat()
    other.execute("begin immediate")
    assert len(Shop(kitchen.path).recommend("mug", 100)) == 13
    other.rollback()
    assert other.execute("pragma data_version").fetchone() == before[0]
    assert kitchen.model_path.stat().st_mtime_ns == before[1].st_mtime_ns
    other.close()


def test_changing_a_returned_panel_does_not_change_the_next(kitchen):
    for _ in range(2):
        kitchen.recommend("mug").clear()
    assert len(kitchen.recommend("mug")) == 8


def test_integer_ids_become_text_and_leading_zeros_matter(shop):
    stock(shop, 7, "007", 8)
    assert sorted(ids(shop.recommend(7))) == ["007", "8"]


@pytest.mark.parametrize(
    "bad", [{"n": -1}, {"n": "8"}, {"kind": "x"}, {"method": "x"}, {"viewed": [[]]},
            {"placement": "<x>"}, {"viewed": [1.5]}, {"exclude": range(6000)}]
)  # fmt: skip
def test_a_bad_argument_gets_a_clear_error(kitchen, bad):
    with pytest.raises(ShopPlugError):
        kitchen.recommend("mug", **bad)


def test_serving_imports_nothing_heavy(kitchen):
    program = f"""
import sys, shopplug, shopplug.flask
shop = shopplug.Shop({str(kitchen.path)!r})
shop.upsert_products([shopplug.Product("new", "New mug")])
client = shopplug.flask.create_app(shop).test_client()
assert client.get("/shopplug/panel?product=new").status_code == 200
shop.recommend_for_basket(["mug", "pot"], method="basket_hybrid")
heavy = "sklearn", "scipy", "datasketch", "mlxtend", "pandas", "sqlite_utils"
print([m for m in heavy if m in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_a_bug_in_ranking_is_not_taken_for_a_damaged_model(kitchen, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("shopplug.ranking.blend.features", lambda *_: [][0])
        with pytest.raises(IndexError):
            kitchen.recommend("mug")
    assert kitchen.ranker.model_status() is None
    assert ids(kitchen.recommend("mug", 1)) == ["tea"]
