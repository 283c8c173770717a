"""Every route to a Shopify catalogue."""

from decimal import Decimal

import pytest
from browsing import live
from shopify_store import RANGE, api, webhook_body  # noqa: F401
from stores import Store, number, on_sale, reminded, shopify_checkout
from werkzeug import Response

from shopplug import Product, ShopPlugError, doctor
from shopplug.hooks.sync import sync

# ruff: noqa: F811

ANN = "ann@example.com"


@pytest.fixture
def store(shop):
    store = Store()
    for code in RANGE:
        store.products.append(body := webhook_body(code))
        for variant in body["variants"]:
            variant |= {"available": True, "inventory_quantity": None}
    with live(store) as store.url:
        shop.configure(platform="shopify", sync_url=store.url)
        yield store


def google_feed(name_of=lambda product, variant: f"shopify_US_{product}_{variant}"):
    items = [
        f"<item><g:id>{name_of(body['id'], one['id'])}</g:id>"
        f"<title>{body['title']} {one['title'].replace('Default Title', '')}</title>"
        f"<link>https://tea.example/products/{body['handle']}?variant={one['id']}"
        f"&amp;utm_source=google</link><g:price>{one['price']} SEK</g:price>"
        "<g:availability>in_stock</g:availability></item>"
        for body in map(webhook_body, RANGE)
        for one in body["variants"]
    ]
    namespace = 'xmlns:g="http://base.google.com/ns/1.0"'
    return f"<rss {namespace}><channel>{''.join(items)}</channel></rss>".encode()


@pytest.fixture(params=["api", "products.json", "feed", "feed of SKUs", "csv"])
def route(request, shop, tmp_path):
    if request.param == "csv":
        lines = [
            f"{code},{code.title() * (not place)},Size,{option},,{price},"
            f"{'shopify' * (stock is not None)},{stock or 0},deny\n"
            for code, variants in RANGE.items()
            for place, (option, price, stock) in enumerate(variants)
        ]
        (file := tmp_path / "products.csv").write_text(
            "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price,"
            "Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy\n"
            + "".join(lines)
        )
        shop.import_products(file)
        return request.param
    store = request.getfixturevalue("api" if request.param == "api" else "store")
    if request.param.startswith("feed"):
        skus = [lambda product, variant: f"S{variant}"] * ("SKU" in request.param)
        store.feed = google_feed(*skus)
        shop.configure(sync_url=f"{store.url}/feed.xml")
    sync(shop)
    return request.param


def catalogue(shop):
    return {
        one.id: (one.name, one.url, [v.price for v in one.variants if v.available])
        for one in shop.products()
    }


def test_every_route_gives_one_catalogue_that_webhooks_do_not_double(
    route, shop, shopify
):
    expected = {
        code: (code.title(), f"/products/{code}", [Decimal(v[1]) for v in variants])
        for code, variants in RANGE.items()
    }
    assert catalogue(shop) == expected
    for code in ("apron", "pot"):
        assert shopify("products/update", webhook_body(code)) == 200
    assert catalogue(shop) == expected


def test_a_checkout_without_skus_is_reminded_on_every_route(route, shop, shopify):
    line = {"product_id": number("apron"), "variant_id": number("apron") + 2}
    line |= {"sku": "", "title": "Apron", "variant_title": "L", "price": "22.00"}
    shopify("checkouts/update", shopify_checkout([], ANN, True, line_items=[line]))
    (email,) = reminded(shop)
    (item,) = email.reminder.items
    assert (item.product.id, item.variant.price) == ("apron", 22)


def test_the_last_of_a_tracked_product_sells_out_at_once(route, shop, shopify):
    shopify("products/update", webhook_body("pot", [("Default Title", "30.00", 0)]))
    assert on_sale(shop) == {"mug", "apron"}


def test_an_untracked_product_stays_on_sale(route, shop, shopify):
    if route not in ("api", "csv"):
        # These do not say what is tracked, so it takes one sync to find out.
        shopify("products/update", webhook_body("mug"))
        sync(shop)
    for _ in range(2):
        shopify("products/update", webhook_body("mug"))
        assert "mug" in on_sale(shop)


def test_what_a_feed_once_stored_under_skus_joins_its_product(store, shop):
    sku = f"S{number('mug') + 1}"
    shop.upsert_products([Product(sku, "Mug")])
    store.feed = google_feed(lambda product, variant: f"S{variant}")
    shop.configure(sync_url=f"{store.url}/feed.xml")
    sync(shop)
    assert shop.product(sku).id == "mug"
    assert on_sale(shop) == set(RANGE)


def test_an_unreadable_item_of_a_feed_is_named_and_hides_nothing(store, shop):
    store.feed = google_feed()
    shop.configure(sync_url=f"{store.url}/feed.xml")
    sync(shop)
    store.feed = store.feed.replace(b"in_stock", b"perhaps", 1)
    assert "perhaps" in str(sync(shop))
    assert on_sale(shop) == set(RANGE)
    assert "perhaps" in str(doctor.examine(shop))


def test_variants_after_the_first_hundred_outlive_a_webhook(api, shop, shopify):
    sizes = api.range["rug"] = [(f"{n} cm", "5.00", 1) for n in range(150)]
    sync(shop)
    shopify("products/update", webhook_body("rug", [("0 cm", "6.00", 1), *sizes[1:-1]]))
    prices = catalogue(shop)["rug"][2]
    assert (len(prices), prices[0], prices[-1]) == (149, 6, 5)


def test_prices_are_asked_for_in_the_stores_own_currency(store, shop):
    sync(shop)
    listings = [one for one in store.requests if one.path == "/products.json"]
    assert {one.args["currency"] for one in listings} == {"SEK"}
    assert shop.product("mug").price_in("EUR") == (None, None)


def test_a_store_that_turns_robots_away_is_told_the_other_routes(store, shop):
    shop.configure(currency="SEK")
    refusal = Response(status=429, headers={"Retry-After": "0.01"})
    store.troubles = dict.fromkeys(range(9), refusal)
    with pytest.raises(ShopPlugError, match="SHOPIFY_CLIENT_ID"):
        sync(shop)
