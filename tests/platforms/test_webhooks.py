import itertools
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
import requests
from browsing import live
from mailing import leave
from stores import (
    Webhooks,
    iso,
    number,
    on_sale,
    reminded,
    rows,
    shopify_checkout,
    shopify_order,
    shopify_product,
    woo_order,
    woo_product,
)

from shopplug import Product, Shop
from shopplug.flask.app import create_app
from shopplug.hooks.shopify import webhooks as adapter
from shopplug.privacy.export import exports_folder
from shopplug.web import webhooks

ANN = "ann@example.com"
STORE = {"shop_id": 1, "shop_domain": "tea.myshopify.com"}


def test_a_wrong_or_missing_signature_gets_401(shopify, woo, shop):
    assert shopify("products/create", shopify_product("mug"), secret="other") == 401
    assert woo("product.created", woo_product("mug"), secret="other") == 401
    assert requests.post(shopify.url, json=shopify_product("mug")).status_code == 401
    odd = {"X-Shopify-Hmac-Sha256": "é"}
    assert requests.post(shopify.url, "{}", headers=odd).status_code == 401
    assert not shop.products()


def test_without_a_secret_everything_is_refused(shop, monkeypatch):
    monkeypatch.delenv("SHOPPLUG_WEBHOOK_SECRET")
    monkeypatch.delenv("SHOPPLUG_SECRET")
    with live(create_app(Shop(shop.path))) as url:
        for platform in ("shopify", "woocommerce"):
            send = Webhooks(url, platform)
            assert send("products/create", shopify_product("mug"), secret="") == 401
            assert requests.post(send.url, {"webhook_id": 7}).status_code == 401


def test_woocommerces_unsigned_ping_gets_200(woo):
    assert requests.post(woo.url, {"webhook_id": 7}).status_code == 200


@pytest.mark.parametrize(
    ("topic", "body"),
    [
        ("products/delete", shopify_product("mug")),
        ("products/update", shopify_order(["mug"], ANN)),
        ("products/update", shopify_product("mug", variants=[7])),
        ("orders/create", shopify_checkout(["mug"], ANN, True)),
        ("checkouts/update", shopify_order(["mug"], ANN, token="t")),
        ("checkouts/update", shopify_checkout(["mug"], 7, True)),
        ("carts/update", shopify_checkout(["mug"], ANN, True)),
        ("customers/redact", {**STORE, "customer": {}, "orders_requested": []}),
        ("shop/redact", {**STORE, "customer": {"email": ANN}}),
        ("orders/create", b"<order/>"),
        ("orders/create", []),
    ],
)
def test_a_body_that_does_not_fit_its_topic_changes_nothing(shopify, shop, topic, body):
    shopify("products/create", shopify_product("mug", ago=60))
    assert shopify(topic, body) == 400
    assert on_sale(shop) == {"mug"}
    assert not rows(shop, "select 1 from orders union select 1 from baskets")
    assert rows(shop, "select kind from failures") == [("webhook",)]


def test_woocommerce_bodies_must_fit_their_topics_too(woo, shop):
    woo("product.created", woo_product("mug"))
    assert woo("product.deleted", woo_product("mug")) == 400
    assert woo("product.updated", woo_order(["mug"], ANN)) == 400
    assert woo("order.created", woo_product("mug")) == 400
    assert len(on_sale(shop)) == 1


def test_other_topics_are_accepted_so_that_the_platform_keeps_sending(shopify, woo):
    assert shopify("themes/update", {"id": 1}) == 200
    assert woo("coupon.created", {"id": 1}) == woo("order.deleted", {"id": 1}) == 200


def test_an_oversized_body_gets_413(shopify, monkeypatch):
    monkeypatch.setattr(webhooks, "MAX_BODY", 100)
    assert shopify("products/create", shopify_product("mug")) == 413


def test_what_can_be_neither_stored_nor_spooled_gets_503(shopify, shop):
    shop.store.spool.ordered.folder.write_text("in the way")
    order = shopify_order(["mug"], ANN)
    with closing(sqlite3.connect(shop.path)) as other:
        other.execute("begin immediate")
        assert shopify("orders/create", order, id="same") == 503
    shop.store.spool.ordered.folder.unlink()
    assert shopify("orders/create", order, id="same") == 200
    assert rows(shop, "select id from orders") == [("1001",)]


@pytest.mark.parametrize("deleted", [False, True])
def test_a_products_news_ends_the_same_in_any_order(tmp_path, deleted):
    news = [
        ("products/create", shopify_product("mug", "1", ago=30)),
        ("products/update", shopify_product("mug", "2", ago=20, handle="beaker")),
        ("products/update", shopify_product("mug", "3", ago=10, handle="blue-mug")),
        *[("products/delete", {"id": number("mug")})] * deleted,
    ]
    for n, shuffled in enumerate(itertools.permutations(news)):
        shop = Shop(tmp_path / f"{n}.db")
        for topic, body in shuffled * 2:
            shop.record(adapter.translate({adapter.TOPIC: topic}, body, shop))
        left = [(one.id, one.price) for one in shop.products() if one.available]
        assert left == ([] if deleted else [("blue-mug", Decimal(3))])


def test_every_name_of_a_renamed_product_still_reaches_it(shopify, shop):
    for ago, handle in ((30, "mug"), (20, "beaker"), (10, "blue-mug")):
        shopify("products/update", shopify_product("mug", ago=ago, handle=handle))
    names = ("mug", "beaker", "blue-mug", "sku-mug", number("mug"), number("mug") + 1)
    assert {shop.product(name).id for name in names} == {"blue-mug"}
    shopify("products/update", shopify_product("mug"))
    assert [one.id for one in shop.products()] == ["mug"]
    assert {shop.product(name).id for name in names} == {"mug"}


def test_a_late_deletion_spares_the_product_that_took_the_handle(shopify, shop):
    shopify("products/create", shopify_product("old", ago=20, handle="mug"))
    shopify("products/create", shopify_product("new", ago=10, handle="mug"))
    shopify("products/delete", {"id": number("old")})
    assert on_sale(shop) == {"mug"}


def test_shopifys_test_product_is_never_offered(shopify, shop):
    shopify("products/create", shopify_product("shirt"), **{"X-Shopify-Test": "true"})
    assert shop.product("shirt").hidden


def test_an_order_by_file_and_by_webhook_counts_once(shopify, shop, tmp_path):
    shopify("products/create", shopify_product("mug"))
    (file := tmp_path / "orders_export.csv").write_text(
        "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,"
        "Lineitem price,Lineitem sku\n"
        f"#1001,{ANN},paid,2025-05-11 09:55:16 -0400,1,Mug,5,\n"
    )
    shop.import_events(file)
    shopify("orders/create", shopify_order(["mug"], ANN))
    shop.import_events(file)
    assert rows(shop, "select id, json_array_length(lines) from orders") == [
        ("1001", 1)
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"completed_at": iso()},
        {"email": None},
    ],
)
def test_these_checkouts_get_no_reminder(shopify, shop, change):
    shopify("products/create", shopify_product("mug"))
    assert (
        shopify("checkouts/update", shopify_checkout(["mug"], ANN, True) | change)
        == 200
    )
    assert not reminded(shop)


def test_unsubscribing_in_shopify_outranks_an_earlier_checkout(shopify, shop):
    shopify("products/create", shopify_product("mug"))
    state = {"state": "unsubscribed", "consent_updated_at": iso(5)}
    body = {"email_address": ANN, "email_marketing_consent": state}
    assert shopify("customers_email_marketing_consent/update", body) == 200
    shopify("checkouts/update", shopify_checkout(["mug"], ANN, True, ago=60))
    assert not reminded(shop)


def test_a_reminder_leads_to_shopifys_own_recovery_page(shopify, shop, server):
    shopify("products/create", shopify_product("mug"))
    checkout = shopify_checkout(["mug"], ANN, True, customer_locale="de-DE")
    shopify("checkouts/update", checkout)
    (email,) = reminded(shop)
    link = server + email.restore_url.removeprefix(shop.settings.public_url)
    went = requests.post(link, allow_redirects=False).headers["Location"]
    assert went == checkout["abandoned_checkout_url"]
    assert email.reminder.locale.startswith("de")


def test_the_cart_token_ties_the_widgets_visitor_to_the_order(shopify, shop, server):
    shop.configure(platform="shopify")
    visitor = "sp_" + "a" * 32
    basket = {"type": "basket", "basket_id": "c" * 32, "lines": [{"product": "mug"}]}
    requests.post(
        f"{server}/shopplug/events",
        json={"visitor": visitor, "events": [basket]},
        headers={"User-Agent": "Mozilla/5.0"},
    ).raise_for_status()
    shopify(
        "orders/create", shopify_order(["mug"], ANN, cart_token="c" * 32 + "?key=k")
    )
    assert rows(shop, "select visitor from orders") == [(visitor,)]


@pytest.mark.parametrize("everyone", [False, True])
def test_privacy_requests_export_and_then_erase(shopify, shop, everyone):
    shopify("checkouts/update", shopify_checkout(["mug"], ANN, True))
    about = {**STORE, "customer": {"id": 1, "email": "Ann@Example.com"}}
    assert shopify("customers/data_request", about | {"orders_requested": []}) == 200
    (export,) = exports_folder(shop).iterdir()
    assert json.loads(export.read_text())["baskets"][0]["basket_id"] == "cart-1"
    if everyone:
        assert shopify("shop/redact", STORE) == 200
    else:
        assert shopify("customers/redact", about | {"orders_to_redact": []}) == 200
    assert not export.exists()
    assert not rows(
        shop, "select 1 from baskets union select 1 from addresses where email"
    )
    assert ANN not in "".join(shop.store.db.conn.iterdump())


def test_a_customer_without_an_address_is_erased_by_their_id(shopify, shop):
    shopify("orders/create", shopify_order(["mug"], None, customer={"id": 1}))
    about = {**STORE, "customer": {"id": 1, "email": None}}
    assert shopify("customers/data_request", about | {"orders_requested": []}) == 200
    (export,) = exports_folder(shop).iterdir()
    assert json.loads(export.read_text())["orders"][0]["customer"] == "1"
    assert shopify("customers/redact", about | {"orders_to_redact": []}) == 200
    assert shop.orders()[0].customer is None
    assert not export.exists()


def test_two_woocommerce_orders_of_one_second_are_both_kept(woo, shop):
    for id in (1, 2):
        woo("order.created", woo_order(["mug"], ANN, id), id="one second")
    assert rows(shop, "select count(*) from orders") == [(2,)]


def test_a_woocommerce_order_counts_only_once_it_is_paid(woo, shop):
    for status, count in (
        ("pending", 0),
        ("failed", 0),
        ("processing", 1),
        ("pending", 1),
    ):
        assert woo("order.updated", woo_order(["mug"], ANN, status=status)) == 200
        assert rows(shop, "select count(*) from orders where not cancelled") == [
            (count,)
        ]


def test_a_restored_product_outlives_a_repeat_of_its_deletion(woo, shop):
    woo("product.created", woo_product("mug", ago=60))
    woo("product.deleted", {"id": number("mug")}, id="first")
    woo("product.restored", woo_product("mug"))
    woo("product.deleted", {"id": number("mug")}, id="first")
    assert on_sale(shop) == {str(number("mug"))}


def test_deleting_a_variation_leaves_its_sisters_on_sale(woo, shop):
    parent = number("apron")
    woo("product.created", woo_product("apron", type="variable", variations=[1, 2]))
    for size in ("s", "l"):
        woo("product.created", woo_product(size, type="variation", parent_id=parent))
    woo("product.deleted", {"id": number("s")})
    assert on_sale(shop) == {str(parent)}
    assert [one.available for one in shop.product(parent).variants].count(True) == 1


def standing(shop):
    (order,) = shop.orders()
    return [line.quantity for line in order.lines], str(order.total), order.cancelled


def test_shopifys_edits_and_refunds_land_and_late_copies_do_not(shopify, shop):
    first = shopify_order(["mug", "tea"], ANN, updated_at=iso(60))
    mug, tea = first["line_items"]
    edited = first | {
        "updated_at": iso(30),
        "current_total_price": "5.00",
        "line_items": [mug | {"current_quantity": 1}, tea | {"current_quantity": 0}],
    }
    for payload in (first, edited, first):
        shopify("orders/updated", payload)
    assert standing(shop) == ([1], "5.00", False)


def test_woocommerces_refunds_and_reinstatements_land(woo, shop):
    order = woo_order(["mug"], ANN)

    def update(ago, **changes):
        woo("order.updated", order | {"date_modified_gmt": iso(ago, ""), **changes})
        return standing(shop)

    assert update(50, refunds=[{"total": "-4.00"}]) == ([1], "6.00", False)
    assert update(40, status="cancelled")[2]
    assert update(45, status="processing")[2]
    assert update(30, status="processing") == ([1], "10.00", False)


@pytest.mark.parametrize(
    ("changes", "ends"),
    [
        ({"status": "cancelled", "date_paid": None}, False),
        ({"created_via": "subscription"}, False),
        ({"status": "cancelled", "date_paid": iso(zone="")}, True),
        ({"status": "on-hold", "date_paid": None}, True),
    ],
)
def test_only_a_real_purchase_ends_a_reminder(woo, shop, changes, ends):
    shop.upsert_products([Product("mug")])
    hooks = leave(shop, email=ANN)
    woo("order.updated", woo_order(["tea"], ANN, **changes))
    assert (hooks.on_abandoned_basket("ann") is None) is ends
