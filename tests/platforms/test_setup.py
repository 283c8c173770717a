"""The set-up page, `init`'s check, and `doctor` on the link with the platform."""

import io
import re
import time
import zipfile

import pytest
from browsing import live
from click.testing import CliRunner
from flask import Flask
from mailing import leave
from serving import signed
from stores import Store, iso, shopify_product, woo_order, woo_product

from shopplug import Shop, doctor
from shopplug.cli import main
from shopplug.flask import ShopPlug, create_app
from shopplug.hooks.sync import sync
from shopplug.jobs import tick


def dashboard(shop):
    ShopPlug(app := Flask(__name__), shop, is_admin=lambda request: True)
    return app.test_client()


def done(shop):
    html = dashboard(shop).get("/shopplug/admin/setup").text
    return re.findall(r'>Done</span>\s*<div class="grow">([^<]*)', html)


def link(shop):
    return [one for one in doctor.examine(shop) if one.check == "link"]


def greet(shop, url, **more):
    said = {"shop_url": url, "version": "1", **more}
    client = create_app(shop).test_client()
    return signed(client, "woocommerce", said, shop.settings.secret)


def test_each_step_is_ticked_by_its_first_real_event(shop, woo):
    shop.configure(platform="woocommerce")
    events = [
        ("plugin", lambda: greet(shop, "http://127.0.0.1", waiting=0)),
        ("Products", lambda: woo("product.created", woo_product("mug"))),
        ("learnt", shop.train),
        ("basket", lambda: leave(shop, consent=None)),
        ("asked for reminders", lambda: leave(shop)),
        ("viewed", lambda: leave(shop).on_product_page("ann", "sku-mug")),
        ("order", lambda: woo("order.created", woo_order(["mug"], None))),
    ]
    for word, event in events:
        before = done(shop)
        event()
        (step,) = set(done(shop)) - set(before)
        assert word in step


def test_only_the_dashboard_gives_the_plugin_and_the_code(shop, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_ADMIN_PASSWORD", "a password")
    shop.configure(platform="woocommerce")
    html = dashboard(shop).get("/shopplug/admin/setup").text
    assert "shopplug-ey" in html
    path = re.search(r'href="([^"]*\.zip)"', html)[1]
    archive = zipfile.ZipFile(io.BytesIO(dashboard(shop).get(path).data))
    assert "shopplug/shopplug.php" in archive.namelist()
    for one in (path, "/shopplug/admin/setup"):
        assert create_app(shop).test_client().get(one).status_code == 303


def test_the_page_names_the_shopify_webhooks_that_are_still_silent(shop, shopify):
    shop.configure(platform="shopify")
    shopify("products/update", shopify_product("mug"))
    html = dashboard(shop).get("/shopplug/admin/setup").text
    assert "Still to come: Product creation, Product deletion," in html
    assert "&lt;script data-shopplug-src=" in html


def test_a_wrong_webhook_secret_is_a_fault_until_a_right_one_comes(shop, woo):
    shop.configure(platform="woocommerce")
    woo("product.created", woo_product("mug"), secret="typo")
    assert "signature is wrong" in link(shop)[0].message
    woo("product.created", woo_product("mug"))
    assert link(shop)[0].level == "ok"


@pytest.fixture
def store(monkeypatch):
    monkeypatch.setenv("SHOPPLUG_WOOCOMMERCE_KEY", "ck_test")
    monkeypatch.setenv("SHOPPLUG_WOOCOMMERCE_SECRET", "cs_test")
    store = Store()
    store.products = [woo_product("mug")]
    with live(store) as store.url:
        yield store


def test_orders_that_come_by_sync_alone_show_that_webhooks_are_off(store, shop, woo):
    shop.configure(platform="woocommerce", sync_url=store.url)
    store.orders = [woo_order(["mug"], None, 1, date_created_gmt=iso(9999, ""))]
    sync(Shop(shop.path, clock=lambda: time.time() - 9000))
    assert not link(shop)
    store.orders.append(woo_order(["mug"], None, 2, date_created_gmt=iso(8000, "")))
    sync(shop)
    assert "sync alone" in link(shop)[0].message
    woo("order.created", woo_order(["mug"], None, 3))
    assert link(shop)[0].level == "ok"


def test_a_sync_that_failed_is_tried_again_once_the_plugin_connects(store, shop):
    shop.configure(platform="woocommerce", sync_url=store.url)
    products, store.products = store.products, []
    assert "sync" in tick(shop).failed
    store.products = products
    assert greet(shop, store.url, waiting=0).json["trouble"] == ""
    assert "sync" in tick(shop).done
    assert greet(shop, store.url, waiting=0).json["products"] == 1


def test_init_ends_by_trying_both_addresses(store, tmp_path, monkeypatch):
    def init(*args):
        result = CliRunner().invoke(main, ["init", "woocommerce", *args])
        return result.output.partition("The connection")[2]

    monkeypatch.chdir(tmp_path)
    printed = init("--shop-url", store.url, "--public-url", store.url)
    assert "Something else answers there, with 404" in printed
    assert "done   The store's products can be read" in printed
    with live(create_app(Shop())) as url:
        assert "without this SHOPPLUG_SECRET" in init("--public-url", url)
    secret = re.search("_SECRET=(.*)", (tmp_path / "shopplug.env").read_text())[1]
    monkeypatch.setenv("SHOPPLUG_SECRET", secret)
    with live(create_app(Shop())) as url:
        assert "done   shopplug answers" in init("--public-url", url)
    assert "Nothing answers there" in init()
