"""What every adapter does, each driven in its own platform's way."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import oscar_site
import pytest
import stores
from stores import on_sale, reminded, rows
from wordpress import Visitor

from shopplug.reminders import export_personal_data, survey

ANN = "ann@example.com"


class Shopify:
    def __init__(self, fixture):
        self.send = fixture("shopify")

    def put(self, code, **state):
        assert (
            self.send("products/update", stores.shopify_product(code, **state)) == 200
        )

    def delete(self, code):
        assert self.send("products/delete", {"id": stores.number(code)}) == 200

    def leave(self, codes, consent):
        self.codes = codes
        self.answer(consent)

    def answer(self, consent):
        self.send("checkouts/update", stores.shopify_checkout(self.codes, ANN, consent))

    def empty(self):
        cart = {"token": "cart-1", "line_items": [], "updated_at": stores.iso()}
        assert self.send("carts/update", cart) == 200

    def buy(self, email=ANN):
        self.order = stores.shopify_order(self.codes, email)
        assert self.send("orders/create", self.order) == 200

    def cancel(self):
        self.send("orders/cancelled", self.order | {"cancelled_at": stores.iso()})

    def repeat(self):
        for topic, payload in self.send.sent[::-1]:
            assert self.send(topic, payload) == 200


class WooCommerce(Shopify):
    def __init__(self, fixture):
        self.send, self.site = fixture("woo"), Visitor(fixture("wordpress"))

    def put(self, code, **state):
        assert self.send("product.updated", stores.woo_product(code, **state)) == 200

    def delete(self, code):
        assert self.send("product.deleted", {"id": stores.number(code)}) == 200

    def leave(self, codes, consent):
        self.site.fill(codes)
        super().leave(codes, consent)

    def answer(self, consent):
        self.site.check_out(ANN, consent)

    def empty(self):
        self.site.fill([])

    def buy(self, email=ANN):
        self.order = stores.woo_order(
            self.codes, email, meta_data=self.site.place_order()
        )
        assert self.send("order.created", self.order) == 200

    def cancel(self):
        self.send("order.updated", self.order | {"status": "cancelled"})


class Oscar:
    def __init__(self, fixture):
        self.shopper = fixture("oscar")

    def put(self, code, price="5.00", stock=3):
        record = oscar_site.product(code).stockrecords.get()
        record.partner_sku, record.price, record.num_in_stock = (
            f"sku-{code}",
            price,
            stock,
        )
        record.save()

    def delete(self, code):
        oscar_site.product(code).delete()

    def leave(self, codes, consent):
        for code in codes:
            self.shopper.add(code)
        self.answer(consent)

    def answer(self, consent):
        self.shopper.give_address(ANN, consent)

    def empty(self):
        self.shopper.change({"DELETE": "on"})

    def buy(self, email=ANN):
        if email != ANN:
            self.shopper.post("/checkout/", username=email, options="anonymous")
        self.shopper.pay()

    def cancel(self):
        from oscar.apps.order.models import Order

        Order.objects.get().set_status("Cancelled")

    def repeat(self):
        oscar_site.manage("sync")


@pytest.fixture(params=[Shopify, WooCommerce, Oscar])
def platform(request):
    platform = request.param(request.getfixturevalue)
    for code in ("mug", "tea", "pot"):
        platform.put(code)
    return platform


@pytest.fixture
def left(platform, shop):
    """A basket of one mug, which is about to be reminded."""
    platform.leave(["mug"], consent=True)
    assert any(one.due for one in survey(stores.later(shop)))


def offered(shop, code):
    return shop.product(f"sku-{code}").id in [
        r.product.id for r in shop.recommend(n=40)
    ]


def test_a_new_price_shows_at_once(platform, shop):
    platform.put("mug", price="7.25")
    assert shop.product("sku-mug").price == Decimal("7.25")


def test_a_sold_out_product_leaves_the_panel_until_it_is_back(platform, shop):
    platform.put("mug", stock=0)
    assert not offered(shop, "mug")
    platform.put("mug", stock=2)
    assert offered(shop, "mug")


def test_a_deleted_product_stays_gone_when_old_news_is_repeated(platform, shop):
    mug = shop.product("sku-mug").id
    platform.delete("mug")
    assert mug not in on_sale(shop)
    platform.repeat()
    assert mug not in on_sale(shop)
    assert offered(shop, "tea")


def test_a_shopper_who_agreed_is_reminded_of_their_basket(platform, shop):
    platform.leave(["mug", "tea"], consent=True)
    (email,) = reminded(shop)
    assert email.to == ANN
    assert all(shop.product(sku).name in email.text for sku in ("sku-mug", "sku-tea"))


def test_a_shopper_who_did_not_agree_is_neither_mailed_nor_stored(platform, shop):
    platform.leave(["mug"], consent=False)
    assert not reminded(shop)
    assert not rows(shop, "select * from addresses where email not null")


def test_taking_consent_back_erases_the_address_for_good(platform, left, shop):
    platform.answer(False)
    platform.repeat()
    assert not reminded(shop)
    assert ANN not in str(export_personal_data(shop, email=ANN))


def test_an_emptied_basket_gets_no_reminder(platform, left, shop):
    platform.empty()
    assert not reminded(shop)


@pytest.mark.parametrize("email", [ANN, "ann@work.example"])
def test_an_order_counts_once_and_ends_the_reminders(platform, left, shop, email):
    platform.buy(email)
    platform.repeat()
    assert rows(
        shop, "select live, cancelled, json_array_length(lines) from orders"
    ) == [(1, 0, 1)]
    assert not reminded(shop)


def test_no_replay_undoes_a_cancellation(platform, left, shop):
    platform.buy()
    platform.cancel()
    assert rows(shop, "select cancelled from orders") == [(1,)]
    platform.repeat()
    assert rows(shop, "select cancelled from orders") == [(1,)]


def test_nothing_is_lost_while_the_shops_file_is_locked(platform, left, shop):
    with closing(sqlite3.connect(shop.path)) as other:
        other.execute("begin immediate")
        platform.buy()
        platform.put("pot", stock=0)
    shop.store.spool.drain()
    assert rows(shop, "select count(*) from orders") == [(1,)]
    assert not offered(shop, "pot")
