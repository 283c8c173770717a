import ssl
import time
from email.utils import formatdate
from threading import Thread

import pytest
import trustme
from browsing import live
from click.testing import CliRunner
from stores import Store, number, on_sale, rows, shopify_product, woo_order, woo_product
from werkzeug import Response
from werkzeug.serving import make_server

from shopplug import Product, Shop, ShopPlugError
from shopplug.cli import main
from shopplug.hooks import fetching
from shopplug.hooks.shopify import source as shopify_source
from shopplug.hooks.sync import sync
from shopplug.hooks.woocommerce import source as woo_source
from shopplug.store import notes

CODES = ["mug", "tea", "pot", "cup", "jug"]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """Small pages, and the pauses between tries noted instead of taken."""
    waits = []

    class Time:
        sleep, monotonic, time = waits.append, time.monotonic, time.time

    monkeypatch.setattr("urllib3.util.retry.time", Time)
    monkeypatch.setattr(shopify_source, "PAGE", 2)
    monkeypatch.setattr(woo_source, "PAGE", 2)
    monkeypatch.setenv("SHOPPLUG_WOOCOMMERCE_KEY", "ck_test")
    monkeypatch.setenv("SHOPPLUG_WOOCOMMERCE_SECRET", "cs_test")
    return waits


@pytest.fixture(params=["shopify", "woocommerce"])
def store(request, shop):
    store = Store()
    store.make = shopify_product if request.param == "shopify" else woo_product
    store.products = [store.make(code, ago=600) for code in CODES]
    with live(store) as store.url:
        shop.configure(platform=request.param, sync_url=store.url)
        if request.param == "shopify":
            shop.configure(currency="SEK")
        yield store


only_shopify = pytest.mark.parametrize("store", ["shopify"], indirect=True)
only_woo = pytest.mark.parametrize("store", ["woocommerce"], indirect=True)


def names(shop):
    return {shop.product(one).name.lower() for one in on_sale(shop)}


def test_every_page_is_read_and_a_second_sync_changes_nothing(store, shop):
    assert sync(shop).products == 5
    assert names(shop) == set(CODES)
    assert shop.product("sku-mug") == shop.product(number("mug"))
    assert shop.settings.currency in ("SEK", "DKK")
    assert notes.get(shop.store.db, "sync").value["products"] == 5
    again = sync(shop)
    assert (again.changed, again.withdrawn) == (0, 0)


def test_what_the_store_dropped_is_hidden_until_it_returns(store, shop):
    sync(shop)
    jug = store.products.pop()
    assert sync(shop).withdrawn
    assert "jug" not in names(shop)
    store.products.append(jug)
    sync(shop)
    assert "jug" in names(shop)


def test_throttling_and_passing_errors_are_waited_out(store, shop, waits):
    store.troubles = {
        2: Response(status=429, headers={"Retry-After": "2.5"}),
        3: Response(status=502),
        4: Response(status=503, headers={"Retry-After": formatdate(0)}),
    }
    assert sync(shop).products == 5
    assert waits == [2.5, 2.0, 4.0]


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (Response(status=500), "answered 500"),
        (Response(status=403), "answered 403"),
        (Response(status=429, headers={"Retry-After": "3600"}), "wait of 3600 s"),
        (Response("<html>Opening soon</html>"), "did not answer with JSON"),
        (Response(""), "did not answer with JSON"),
        (Response('{"errors": "no"}'), "list"),
    ],
)
def test_a_sync_that_breaks_off_hides_nothing(store, shop, trouble, message):
    sync(shop)
    note, asked = notes.get(shop.store.db, "sync"), len(store.requests)
    store.troubles = dict.fromkeys(range(asked + 2, asked + 20), trouble)
    with pytest.raises(ShopPlugError, match=message):
        sync(shop)
    assert names(shop) == set(CODES)
    assert notes.get(shop.store.db, "sync") == note


def test_an_empty_store_hides_nothing(store, shop):
    sync(shop)
    store.products = []
    with pytest.raises(ShopPlugError, match="no products"):
        sync(shop)
    assert names(shop) == set(CODES)


def test_a_product_that_slips_between_two_pages_is_not_hidden(store, shop):
    sync(shop)
    store.troubles[len(store.requests) + 2] = lambda: store.products.pop(0)
    sync(shop)
    assert names(shop) >= set(CODES[1:])


@only_shopify
def test_one_empty_page_is_not_believed(store, shop):
    sync(shop)
    store.troubles[len(store.requests) + 2] = Response('{"products": []}')
    sync(shop)
    assert names(shop) == set(CODES)


def test_a_cache_that_repeats_one_page_ends_the_sync(store, shop):
    store._page = lambda request, everything, size: everything[:2]
    with pytest.raises(ShopPlugError, match="page"):
        sync(shop)


def test_a_faulty_product_is_named_and_nothing_is_hidden(store, shop):
    sync(shop)
    store.products[0] = store.make("mug", price="free")
    assert "not 'free'" in str(sync(shop))
    assert names(shop) == set(CODES)


def test_a_store_that_does_not_answer_times_out(store, shop, monkeypatch):
    monkeypatch.setattr(fetching, "TIMEOUT", 0.05)
    store.troubles = dict.fromkeys(range(9), lambda: time.sleep(0.5))
    with pytest.raises(ShopPlugError, match="Timeout"):
        sync(shop)


@only_shopify
def test_news_that_comes_during_a_sync_is_not_undone(store, shop, shopify):
    def meanwhile():
        shopify("products/update", shopify_product("mug", stock=0))
        shopify("products/create", shopify_product("spoon"))

    store.troubles[1] = meanwhile
    sync(shop)
    assert names(shop) == {"tea", "pot", "cup", "jug", "spoon"}


@only_shopify
def test_handles_that_change_hands_keep_their_products_apart(store, shop):
    sync(shop)
    store.products[0]["handle"], store.products[1]["handle"] = "beaker", "mug"
    store.products[2]["handle"] = "teapot"
    sync(shop)
    assert on_sale(shop) == {"beaker", "mug", "teapot", "cup", "jug"}
    assert shop.product("sku-mug").id == "beaker"
    assert shop.product("sku-tea").id == "mug"
    assert shop.product("pot").id == "teapot"


@only_woo
def test_a_sync_mends_a_deletion_that_was_delivered_late(store, shop, woo):
    sync(shop)
    woo("product.deleted", {"id": number("mug")})
    assert "mug" not in names(shop)
    sync(shop)
    assert "mug" in names(shop)


@only_woo
def test_variations_and_orders_come_too(store, shop, woo):
    store.products.append(woo_product("apron", type="variable", variations=[1, 2, 3]))
    store.variations[number("apron")] = [
        woo_product(size, price)
        for size, price in (("s", "9"), ("m", "8"), ("l", "10"))
    ]
    store.orders = [woo_order(["mug"], "a@example.com", id) for id in (1, 2, 3)]
    store.orders[1]["status"] = "failed"
    woo("order.created", store.orders[0])
    sync(shop)
    assert (shop.product("sku-l").name, shop.product("sku-l").price) == ("Apron", 8)
    assert rows(shop, "select id from orders order by id") == [("1",), ("3",)]
    assert "modified_after" not in store.requests[-2].args
    sync(shop)
    assert store.requests[-1].args["modified_after"]


@only_woo
def test_a_wrong_key_is_named_and_never_shown(store, shop, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_WOOCOMMERCE_SECRET", "cs_wrong")
    with pytest.raises(ShopPlugError, match="WOOCOMMERCE_KEY") as raised:
        sync(Shop(shop.path))
    sent = [(one.url, dict(one.headers)) for one in store.requests]
    assert "cs_wrong" not in f"{raised.value} {sent}"
    assert "ck_test" not in str(raised.value)


@only_woo
@pytest.mark.parametrize("answer", [Response(status=404), Response("<html>Home")])
def test_plain_permalinks_do_not_stop_a_sync(store, shop, answer):
    store.plain = answer
    assert sync(shop).products == 5


@only_woo
def test_a_product_behind_a_password_is_not_offered(store, shop):
    store.products[0]["post_password"] = "trade"
    sync(shop)
    assert names(shop) == set(CODES[1:])


def feed(*codes):
    items = "".join(
        f"<item><g:id>{c}</g:id><title>{c}</title><g:price>5.00 EUR</g:price></item>"
        for c in codes
    )
    namespace = 'xmlns:g="http://base.google.com/ns/1.0"'
    return f"<rss {namespace}><channel>{items}</channel></rss>".encode()


def test_a_feed_serves_any_platform(store, shop):
    shop.upsert_products([Product("old")])
    shop.configure(sync_url=f"{store.url}/feed.xml?key=hush")
    store.feed = feed("mug", "tea")
    result = CliRunner().invoke(main, ["sync", "--db", str(shop.path)])
    assert "Synced 2 products" in result.stdout
    for store.feed in (feed(), feed("mug", "tea")[:-90], b"", b"<html>Oops</html>"):
        result = CliRunner().invoke(main, ["sync", "--db", str(shop.path)])
        assert result.exit_code == 1
        assert "Error: " in result.stderr
        assert "hush" not in result.output
    assert on_sale(shop) == {"mug", "tea"}


@only_shopify
def test_a_reply_past_the_limit_is_refused(store, shop, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_BYTES", 100)
    with pytest.raises(ShopPlugError, match="over the limit"):
        sync(shop)


def test_without_an_address_sync_says_what_to_set(shop):
    with pytest.raises(ShopPlugError, match="SYNC_URL"):
        sync(shop)


@pytest.mark.parametrize("drops_header", [False, True])
def test_over_https_the_key_goes_in_the_query_only_if_it_must(
    shop, tmp_path, monkeypatch, drops_header
):
    store, authority = Store(), trustme.CA()
    store.products = [woo_product("mug")]
    authority.issue_cert("127.0.0.1").configure_cert(
        context := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    )

    def host(environ, start_response):
        if drops_header:
            environ.pop("HTTP_AUTHORIZATION", None)
        return store(environ, start_response)

    with make_server("127.0.0.1", 0, host, True, ssl_context=context) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        shop.configure(
            platform="woocommerce", sync_url=f"https://127.0.0.1:{server.port}"
        )
        with pytest.raises(ShopPlugError, match="certificate"):
            sync(shop)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        assert sync(shop).products == 1
        server.shutdown()
    assert ("cs_test" in store.requests[-1].url) == drops_header
