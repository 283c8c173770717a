"""A shop's file and spool as each format wrote them, which every version must open."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from decimal import Decimal
from hashlib import sha256
from pathlib import Path

import pytest
from browsing import live
from faults.workers import query
from shops import ids, ordered

from shopplug import Line, Product, Shop
from shopplug.flask import create_app
from shopplug.hooks import RemoteHooks
from shopplug.reminders import export_personal_data
from shopplug.store import addresses, baskets, notes, reminders

FIXTURES = Path(__file__).parent.parent / "fixtures"
BLUE = Line("mug", 2, "mug-blue", "9.50", {"engraving": "Zoë"})
TABLES = "select name from sqlite_master where type = 'table'"


def opened(name, tmp_path, clock):
    clock.advance(hours=6)
    folder = shutil.copytree(FIXTURES / name, tmp_path / "old")
    shop = Shop(folder / "shop.db", clock=clock)
    shop.store.spool.drain()
    return shop


@pytest.fixture
def old(tmp_path, clock):
    return opened("store-1", tmp_path, clock)


@pytest.mark.parametrize("name", ["store-1", "store-2"])
def test_each_comes_to_the_schema_of_a_new_shop(name, tmp_path, clock, shop):
    old = opened(name, tmp_path, clock)
    sql = "select name, sql from sqlite_master order by name"
    assert query(old.path, sql) == query(shop.path, sql), (
        "A migration has been edited. Add a new one instead."
    )
    assert query(old.path, "pragma integrity_check") == [("ok",)]
    assert not old.store.spool.ordered.folder.exists()


def test_the_newest_fixture_has_a_row_in_every_table(tmp_path, shop):
    path = shutil.copy(max(FIXTURES.glob("store-*")) / "shop.db", tmp_path)
    for (table,) in query(shop.path, TABLES):
        assert query(path, f"select * from {table}"), table


def test_format_2_opens_whole(tmp_path, clock):
    shop = opened("store-2", tmp_path, clock)
    db = shop.store.db
    on_sale = {product.id for product in shop.products() if product.available}
    assert on_sale == {"mug", "tea", "pot", "cup", "jug"}
    assert (shop.train().orders, shop.experiment.b) == (7, "popularity")
    assert baskets.lines(db, "eve") == [Line("pot"), BLUE]
    answers = {
        name: addresses.recipient(db, addresses.address_key(db, f"{name}@example.com"))
        for name in ("ann", "bob", "dan", "eve")
    }
    assert {name: one[1:] for name, one in answers.items()} == {
        "ann": (False, None),
        **dict.fromkeys(("bob", "dan"), (False, "unsubscribed")),
        "eve": (True, None),
    }
    assert not any(export_personal_data(shop, visitor="ivy").values())
    assert len(export_personal_data(shop, customer="account-eve")["clicks"]) == 1
    ann, bob = reminders.outcomes(db, 0, shop.clock())
    assert (ann.restored, bob.order_id, bob.total) == (True, "1001", Decimal(19))
    assert [one[:2] for one in notes.failures(db, 0)] == [("on_basket", 2)]
    assert not shop.record(ordered("again", shop.clock()), receipt="delivery-1")
    assert shop.product("tea").price == 6
    assert shop.undo_import() == ["prices.csv"]
    assert shop.product("tea").price == 5


def test_the_catalogue_and_what_the_merchant_set_are_whole(old):
    products = {product.id: product for product in old.products()}
    assert products.keys() == {"mug", "tea", "pot", "cup", "urn", "jug"}
    assert (products["mug"].price, products["urn"].available) == (Decimal("9.5"), False)
    assert old.product("MUG-B").id == "mug"
    assert (old.settings.shop_name, old.settings.locale) == ("Example Teas", "en_IE")
    assert (old.train().orders, old.experiment) == (8, None)
    assert ids(old.recommend("pot"))[0] == "cup"
    assert ids(old.recommend_for_basket(["mug-blue"]))[0] == "tea"
    assert query(old.path, "select a, b from experiments") == [("blend", "popularity")]


def test_shoppers_keep_their_baskets_orders_and_answers(old):
    db = old.store.db
    assert baskets.lines(db, "ann") == [BLUE]
    assert baskets.lines(db, "eve") == [Line("pot"), BLUE]
    assert baskets.lines(db, None, "basket-gus") == [Line("jug")]
    assert baskets.lines(db, "bob") == []
    answers = {
        name: addresses.recipient(db, addresses.address_key(db, f"{name}@example.com"))
        for name in ("ann", "bob", "cat", "dan", "eve", "gus", "hal")
    }
    assert {name: one[1:] for name, one in answers.items()} == {
        **dict.fromkeys(("ann", "eve", "gus"), (True, None)),
        **dict.fromkeys(("bob", "dan"), (False, "unsubscribed")),
        **dict.fromkeys(("cat", "hal"), (False, None)),
    }
    assert answers["ann"].email == "ann@example.com"
    sql = "select id, total from orders where live order by id"
    assert query(old.path, sql) == [("1001", "19.00"), ("1002", "5.00"), ("1003", None)]
    ann, bob = reminders.outcomes(db, 0, old.clock())
    assert (ann.sent, ann.restored, ann.order_id) == (0, True, None)
    assert (bob.sent, bob.order_id, bob.total) == (1, "1001", Decimal(19))


def test_traffic_and_bookkeeping_are_whole(old):
    db = old.store.db
    views = query(old.path, "select product_id from events where type = 'view'")
    assert sorted(views) == [("cup",), ("mug",), ("pot",), ("pot",)]
    assert query(old.path, "select visitor from impressions") == [("ann",), ("eve",)]
    assert len(export_personal_data(old, visitor="ann")["clicks"]) == 2
    assert notes.get(db, "example").value == {"sent": 2}
    assert [one[:2] for one in notes.failures(db, 0)] == [("on_basket", 2)]
    for n in (1, 2):
        assert not old.record(ordered("again", old.clock()), receipt=f"delivery-{n}")


def test_what_format_1_stored_wrongly_is_mended(tmp_path, clock):
    path = shutil.copytree(FIXTURES / "store-1", tmp_path / "old") / "shop.db"
    with closing(sqlite3.connect(path)) as conn, conn:
        for number, at in enumerate(["2030-01-02 14:00:00+02:00", "2030-01-02", "?"]):
            conn.execute(
                "update orders set at = ? where id = ?", (at, f"past-{number}")
            )
    shop = Shop(path, clock=clock)
    times = {order.id: order.at for order in shop.orders()}
    assert (times["past-0"], times["past-1"]) == (1893585600, 1893542400)
    assert shop.train().orders == 8
    shop.sync_products(shop.products())
    shop.upsert_products([Product("mug", price=3)])
    assert shop.product("mug").variants[0].price == 3


@pytest.mark.parametrize("named", [True, False])
def test_an_outbox_of_format_1_is_sent(kitchen, tmp_path, monkeypatch, named):
    monkeypatch.setenv("SHOPPLUG_SECRET", "secret")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    line = {"product": "mug", "quantity": 2, "variant": "mug-blue", "price": "9.50"}
    calls = {
        "hooks/order": {
            "visitor": "ann", "order_id": "7", "lines": [line], "total": "19.00",
            "email": None, "basket_id": None, "currency": None, "cancelled": False,
        },
        "hooks/checkout": {
            "visitor": "bob", "n": 8, "email": "bob@example.com", "consent": True,
            "basket_id": None,
        },
    }  # fmt: skip
    shop = Shop(kitchen.path, clock=kitchen.clock)
    with live(create_app(shop)) as url:
        name = sha256(f"{url}/shopplug/api/".encode()).hexdigest()[:12]
        (folder := Path("shopplug-outbox", name)).mkdir(parents=True)
        for n, (target, call) in enumerate(calls.items()):
            file = folder / f"{n}-0123456789ab.json"
            file.write_text(json.dumps([target, time.time() - 600, call]))
        options = {"outbox": "shopplug-outbox"} if named else {}
        assert RemoteHooks(url, "secret", **options).flush() == 0
    order = shop.orders()[-1]
    assert (order.id, order.lines) == ("7", [Line("mug", 2, "mug-blue", "9.50")])
    assert order.at == pytest.approx(shop.clock() - 600, abs=60)
    assert export_personal_data(shop, visitor="bob")["addresses"][0]["consent"]
