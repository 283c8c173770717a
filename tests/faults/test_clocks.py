"""No time from the future blocks what follows it."""

import pytest
from mailing import MAIL_SETTINGS, leave
from shops import ids

from shopplug import Line, Order, Product, Shop
from shopplug.hooks import Hooks
from shopplug.jobs import tick
from shopplug.records import OrdersSaved
from shopplug.reminders import erase_personal_data, remind

ANN, IN_2072, IN_2100 = "ann@example.com", 3_220_000_000, 4_102_444_800


@pytest.fixture
def teashop(kitchen, clock, monkeypatch):
    for name, value in MAIL_SETTINGS.items():
        monkeypatch.setenv(f"SHOPPLUG_{name}", value)
    return Shop(kitchen.path, clock=clock)


def mailed(shop, clock, hours=3):
    sent = []
    clock.advance(hours=hours)
    remind(shop, send=sent.append)
    return [(email.to, email.reminder.lines) for email in sent]


@pytest.mark.parametrize(
    "refuse",
    [
        lambda shop: Hooks(shop).on_checkout("ann", consent=False),
        lambda shop: Hooks(shop).on_checkout("phone", ANN, False),
        lambda shop: erase_personal_data(shop, email=ANN),
    ],
)
def test_a_refusal_outranks_consent_from_a_fast_clock(teashop, clock, refuse):
    clock.advance(hours=1)
    leave(teashop)
    clock.advance(-3500)
    refuse(teashop)
    assert ANN not in "".join(teashop.store.db.conn.iterdump())
    assert mailed(teashop, clock) == []


def test_a_shopper_carries_on_once_a_fast_clock_is_put_right(teashop, clock):
    clock.advance(days=365)
    hooks = leave(teashop, consent=False)
    hooks.on_product_page("ann", "towel")
    hooks.on_order("ann", "1", ["mug"])
    hooks.on_basket("ann", ["board"])
    clock.advance(days=-365)
    assert hooks.on_product_page("ann", "mug").query.viewed == ()
    leave(teashop, lines=["pot"])
    assert mailed(teashop, clock) == [(ANN, [Line("pot")])]


@pytest.mark.parametrize("first", [True, False], ids=["first tick", "later tick"])
def test_a_tick_a_year_ahead_loses_and_stops_nothing(teashop, clock, first):
    hooks = leave(teashop)
    if not first:
        tick(teashop, send=print)
    clock.advance(days=365)
    hooks.on_product_page("bob", "mug")
    assert "train" in tick(teashop, send=print).done
    clock.advance(days=-365, hours=7)
    hooks.on_product_page("bob", "pot")
    sent = []
    assert "train" in tick(teashop, send=sent.append).done
    assert [email.to for email in sent] == [ANN]


@pytest.mark.parametrize("file", [None, "orders.csv"])
def test_an_order_dated_2072_stops_no_reminder(teashop, clock, file):
    order = Order("1", ["tea"], IN_2072, "ann", email=ANN)
    teashop.record(OrdersSaved(at=clock(), orders=[order], file=file, live=not file))
    clock.advance(60)
    leave(teashop)
    assert mailed(teashop, clock) == [(ANN, [Line("mug")])]


def test_an_order_dated_2072_does_not_make_all_others_look_old(kitchen, clock):
    clock.advance(days=900)
    kitchen.add_orders([Order("typo", ["board"], IN_2072)])
    kitchen.train()
    assert "board" not in ids(kitchen.recommend(kind="bestsellers", n=2))


def test_a_copy_dated_2100_blocks_no_later_one(shop, clock):
    shop.upsert_products([Product("mug", "Wrong", updated_at=IN_2100)])
    shop.upsert_products([Product("mug", "Right", updated_at=clock())])
    assert shop.product("mug").name == "Right"
    shop.upsert_products([Product("mug", updated_at=IN_2100)])
    assert shop.withdraw_products(["mug"], updated_at=clock()) == 1
    for stamp, cancelled in ((IN_2100, False), (clock(), True)):
        order = Order("1", ["mug"], clock(), cancelled=cancelled, updated_at=stamp)
        shop.record(OrdersSaved(at=clock(), orders=[order], live=True))
    assert shop.orders()[0].cancelled
