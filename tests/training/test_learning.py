import gc
import random
import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from shops import browse, ids, sell, stock

from shopplug import Line, Order, Product, Shop
from shopplug.hooks import Hooks
from shopplug.model.features import feature_names
from shopplug.records import Browser, Viewed
from shopplug.store import events
from shopplug.training import data, facts, neighbours, softmax, sparse, text


def weights(shop, task):
    model = shop.ranker.version().model
    return dict(
        zip(feature_names(model.facts, task), model.arrays[task][0], strict=True)
    )


def panels(shop):
    return {product.id: ids(shop.recommend(product.id)) for product in shop.products()}


def peak_of_training(shop):
    tracemalloc.start()
    shop.train()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most


@pytest.fixture
def busy(shop):
    """200 products in 20 families, bought and viewed within their family."""
    chance = random.Random(1)
    shop.upsert_products(Product(n, f"thing{n % 20} style{n % 7}") for n in range(200))
    groups = [
        " ".join(map(str, chance.sample(range(chance.randrange(20), 200, 20), 3)))
        for _ in range(900)
    ]
    sell(shop, *groups[:400])
    browse(shop, *groups[400:])
    return shop


def test_training_twice_gives_the_same_model(busy):
    def contents():
        busy.train()
        with closing(sqlite3.connect(busy.model_path)) as model:
            rows = model.execute("select * from neighbours").fetchall()
        return rows, weights(busy, "basket"), weights(busy, "session")

    assert contents() == contents()


def test_an_old_export_trains_as_well_as_a_fresh_one(busy, clock):
    busy.train()
    fresh = panels(busy)
    clock.advance(days=3000)
    busy.train()
    assert panels(busy) == fresh


def test_an_order_dated_in_the_future_does_not_age_the_rest(kitchen, clock):
    kitchen.add_orders([Order("typo", [Line("board")], clock() + 86400 * 36500)])
    kitchen.train()
    assert set(ids(kitchen.recommend(n=2, kind="bestsellers"))) == {"mug", "tea"}


@pytest.mark.parametrize("follows_price", [True, False])
def test_the_blend_learns_what_this_shops_visitors_go_by(shop, follows_price):
    chance = random.Random(2)
    prices = [chance.choice([5, 500]) for _ in range(400)]
    shop.upsert_products(
        Product(n, f"thing{n % 20}", price=p) for n, p in enumerate(prices)
    )
    sessions = []
    for first in chance.choices(range(400), k=1500):
        family = [n for n in range(first % 20, 400, 20) if n != first]
        wanted = [n for n in family if (prices[n] == prices[first]) == follows_price]
        sessions.append(f"{first} {chance.choice(wanted)}")
    browse(shop, *sessions)
    assert shop.train().tuned_on["product"] > 300
    assert (weights(shop, "product")["price_gap"] < 0) == follows_price


def test_weights_leave_the_prior_gradually_as_evidence_grows():
    def learnt(questions):
        # The candidate with the feature is chosen three times in four.
        asked = [(np.float32([[1, 0]]), [int(n % 4 == 0)]) for n in range(questions)]
        return softmax.fit(asked, np.zeros(1, np.float32), 60)[0]

    few, some, many = learnt(8), learnt(80), learnt(8000)
    assert 0 < few < 0.2 < some < 0.8 < many
    assert many == pytest.approx(np.log(3), abs=0.03)


def test_a_wholesale_order_changes_no_panel(busy):
    stock(busy, *range(200, 500))
    busy.train()
    before = panels(busy)
    sell(busy, " ".join(map(str, range(500))), days_ago=2)
    busy.train()
    assert panels(busy) == before


def test_the_same_large_order_again_and_again_does_not_blow_up_the_mining(shop):
    stock(shop, *range(30))
    sell(shop, *[" ".join(map(str, range(29)))] * 20)
    shop.train()
    assert shop.model_path.stat().st_size < 5_000_000
    assert len(shop.recommend_for_basket([0, 1], method="basket_hybrid")) == 8


def test_memory_grows_with_products_and_not_with_their_square(tmp_path):
    def peak(size):
        shop = Shop(tmp_path / f"{size}.db")
        shop.upsert_products(Product(n, f"white candle {n}") for n in range(size))
        sell(shop, *(f"0 {n}" for n in range(1, size, 4)))
        return peak_of_training(shop)

    peak(10)
    assert peak(6000) < 5 * peak(1500)


def test_training_never_holds_the_whole_model(shop):
    chance = random.Random(4)
    shop.upsert_products(Product(n, f"thing{n % 99} style{n % 7}") for n in range(6000))
    near = [chance.sample(range(n, 6000, 60), 5) for n in [*range(60)] * 50]
    groups = [" ".join(map(str, some)) for some in near]
    sell(shop, *groups[::2])
    browse(shop, *groups[1::2])
    assert peak_of_training(shop) < shop.model_path.stat().st_size


def test_the_size_of_a_block_changes_no_list(busy, monkeypatch):
    def lists():
        busy.train()
        model = busy.ranker.version().model
        return [rows[rows[:, 0].argsort()] for rows in model.neighbours(range(200))]

    whole = lists()
    monkeypatch.setattr(neighbours, "_BLOCK", 7)
    assert all(map(np.array_equal, lists(), whole))


@pytest.mark.parametrize("seed", range(5))
def test_tables_are_joined_as_dense_ones_would_be(seed):
    chance = np.random.default_rng(seed)
    dense = chance.random((3, 9, 400), "f") * (chance.random((3, 9, 400)) < 0.3)
    dense[:, seed] = 0
    parts = [sparse.Matrix(one) for one in dense]
    chosen = sparse.shuffled(sparse.best_of_sum(parts, 20), chance)
    best = np.sort(dense.sum(0))[:, -20:]
    assert np.allclose(np.sort(chosen.toarray())[:, -20:], best)
    for table, values in zip(dense, sparse.at(chosen, parts), strict=True):
        assert (values == table[sparse.rows_of(chosen), chosen.indices]).all()


def test_a_table_that_only_the_latest_history_has_keeps_its_prior(shop):
    stock(shop, *range(30))
    chance = random.Random(5)
    pairs = [f"{n} {(n + 1) % 30}" for n in chance.choices(range(30), k=400)]
    for days in range(20):
        sell(shop, *pairs[days::20], days_ago=30 + days)
    browse(shop, "1 5", days_ago=1)
    assert shop.train().tuned_on["product"] > 50
    assert weights(shop, "product")["sessions.next.sum"] == 1.5


@pytest.mark.parametrize("collects", [True, False])
def test_training_leaves_the_garbage_collector_as_it_was(kitchen, collects):
    (gc.enable if collects else gc.disable)()
    try:
        kitchen.train()
        assert gc.isenabled() == collects
    finally:
        gc.enable()


def test_one_visitor_cannot_push_a_product_into_panels(kitchen, clock):
    stock(kitchen, "pushed")
    kitchen.train()
    hooks = Hooks(kitchen)
    for _ in range(40):
        for product in ("mug", "pushed", "pot", "pushed"):
            hooks.on_product_page("keen", product)
            hooks.on_basket_add("keen", product)
        clock.advance(hours=1)
    kitchen.train()
    assert "pushed" not in ids(kitchen.recommend("mug") + kitchen.recommend("pot"))
    assert "pushed" not in ids(kitchen.recommend(n=5, kind="trending"))

    for visitor in range(3):
        hooks.on_product_page(visitor, "mug")
        hooks.on_product_page(visitor, "pushed")
    kitchen.train()
    assert "pushed" in ids(kitchen.recommend("mug", 3))


@pytest.mark.parametrize(("senders", "learnt"), [(1, False), (5, True)])
def test_anonymous_steps_teach_once_for_each_sender(kitchen, clock, senders, learnt):
    for n in range(30):
        by = Browser(senders={"board": n % senders}, previous="cup")
        kitchen.record(Viewed(at=clock(), product_id="board", browser=by))
    kitchen.train()
    assert ("board" in ids(kitchen.recommend("cup", 4))) == learnt


def test_history_that_came_before_its_catalogue_counts_and_the_rest_is_named(shop):
    sell(shop, *["SKU-1 b ghost"] * 3)
    shop.upsert_products([Product("a", aliases=("SKU-1",)), Product("c"), Product("b")])
    assert shop.train().unmatched == ["ghost"]
    assert shop.recommend("a")[0].source == "bought_together"


def test_the_linear_text_search_finds_nearly_all_that_the_exact_one_does(
    shop, monkeypatch
):
    chance = random.Random(3)
    shop.upsert_products(
        Product(
            n,
            f"model{n % 150} " + " ".join(chance.sample("abcdefgh", 3)),
            category=n % 3,
        )
        for n in range(1500)
    )
    products, _ = data.load(shop.store.db, shop.clock())
    vectors, place = (
        text.vectorise(products, shop.settings).vectors,
        facts.columns(products).place,
    )
    exact = text.nearest(vectors, place)
    monkeypatch.setattr(text, "_WORK", 1000)
    monkeypatch.setattr(text, "_ALWAYS_EXACT", 0)
    linear = text.nearest(vectors, place)
    assert 0.9 * exact.sum() < linear.sum() < exact.sum()


def test_only_the_latest_events_are_learnt_from(shop, monkeypatch):
    stock(shop, *"abc")
    browse(shop, "a b", days_ago=1)
    browse(shop, "a c", days_ago=9)
    monkeypatch.setattr(events, "MAX_LEARNT", 2)
    assert shop.train().sessions == 1
    assert [card.source for card in shop.recommend("a")] == ["viewed_with", "catalogue"]
