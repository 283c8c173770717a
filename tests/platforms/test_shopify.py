"""Every route to a Shopify catalogue, with bodies in the shape of API 2026-04."""

import json
from decimal import Decimal

import pytest
from browsing import live
from stores import (
    Store,
    iso,
    number,
    on_sale,
    reminded,
    rows,
    shopify_checkout,
    shopify_order,
    shopify_product,
)
from werkzeug import Request, Response

from shopplug import Product, Shop, ShopPlugError, doctor
from shopplug.hooks.shopify.webhooks import NEEDED
from shopplug.hooks.sync import sync

ANN = "ann@example.com"
#: Each product's variants, as an option, a price and a stock. None is not tracked.
RANGE = {
    "mug": [("Default Title", "9.00", None)],
    "apron": [("S", "20.00", 4), ("L", "22.00", 2)],
    "pot": [("Default Title", "30.00", 1)],
}


def gid(kind, id):
    return f"gid://shopify/{kind}/{id}"


def webhook_body(code, variants=None):
    listed = [
        {
            "id": number(code) + 1 + place,
            "sku": None,
            "title": option,
            "option1": option,
            "price": price,
            "inventory_policy": "deny",
            "inventory_quantity": stock or 0,
        }
        for place, (option, price, stock) in enumerate(variants or RANGE[code])
    ]
    gids = [{"admin_graphql_api_id": gid("ProductVariant", v["id"])} for v in listed]
    return shopify_product(code, variants=listed[:100], variant_gids=gids)


def page(nodes, size, after):
    start = int(after or 0)
    info = {"hasNextPage": start + size < len(nodes), "endCursor": str(start + size)}
    return {"nodes": nodes[start : start + size], "pageInfo": info}


def money(amount):
    return {"shopMoney": {"amount": amount}}


class AdminApi:
    """Answers the operations of admin.graphql, with the fields of schema 2026-01."""

    def __init__(self):
        self.range, self.orders, self.topics = dict(RANGE), [], []
        self.errors, self.asked = [], []

    @Request.application
    def __call__(self, request):
        if request.path == "/admin/oauth/access_token":
            is_right = request.form["client_secret"] == "app secret"
            return Response('{"access_token": "today"}', 200 if is_right else 400)
        if request.headers.get("X-Shopify-Access-Token") != "today":
            return Response(status=401)
        name, variables = request.json["operationName"], request.json["variables"]
        assert f" {name}" in request.json["query"]
        self.asked.append(variables)
        if self.errors:
            return Response(json.dumps(self.errors.pop()))
        return Response(json.dumps({"data": getattr(self, name)(**variables)}))

    def Shop(self):
        return {"shop": {"name": "Tea", "currencyCode": "SEK", "ianaTimezone": "UTC"}}

    def Products(self, after=None):
        nodes = [
            {
                **dict.fromkeys(("descriptionHtml", "vendor", "productType"), ""),
                "handle": code,
                "title": code.title(),
                "status": "ACTIVE",
                "publishedAt": iso(999),
                "updatedAt": iso(99),
                "tags": [],
                "id": gid("Product", number(code)),
                "featuredMedia": None,
                "variants": page(self._variants(code), 5, None),
            }
            for code in self.range
        ]
        return {"products": page(nodes, 2, after)}

    def MoreVariants(self, id, after):
        (code,) = (one for one in self.range if gid("Product", number(one)) == id)
        return {"product": {"variants": page(self._variants(code), 80, after)}}

    def _variants(self, code):
        return [
            {
                **dict.fromkeys(("sku", "barcode", "compareAtPrice")),
                "id": gid("ProductVariant", number(code) + 1 + place),
                "price": price,
                "availableForSale": stock != 0,
                "inventoryQuantity": stock or 0,
                "inventoryPolicy": "DENY",
                "inventoryItem": {"tracked": stock is not None},
                "selectedOptions": [{"name": "Size", "value": option}],
                "media": {"nodes": []},
            }
            for place, (option, price, stock) in enumerate(self.range[code])
        ]

    def Orders(self, changed, after=None):
        return {"orders": page(self.orders, 2, after)}

    def MoreLines(self, id, after):
        return {"order": {"lineItems": page(self.lines, 100, after)}}

    def Webhooks(self, uri):
        nodes = [{"topic": topic} for topic in self.topics]
        return {"webhookSubscriptions": page(nodes, 50, None)}

    def Subscribe(self, topic, uri):
        assert uri == "https://recs.shop.example/shopplug/webhooks/shopify"
        self.topics.append(topic)
        return {"webhookSubscriptionCreate": {"userErrors": []}}


@pytest.fixture
def api(shop, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SHOPIFY_CLIENT_ID", "app")
    monkeypatch.setenv("SHOPPLUG_SHOPIFY_CLIENT_SECRET", "app secret")
    with live(api := AdminApi()) as url:
        shop.configure(platform="shopify", sync_url=url)
        yield api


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


def test_the_api_brings_orders_but_no_trials(api, shop):
    line = {"name": "Mug", "sku": None, "quantity": 2, "currentQuantity": 1}
    line |= {"originalUnitPriceSet": money("9.00"), "customAttributes": []}
    line |= {"product": {"id": gid("Product", number("mug"))}, "variant": None}
    api.lines = [line] * 7
    api.orders = [
        {
            "id": gid("Order", n),
            "name": f"#{n}",
            "email": None,
            "test": n == 2,
            "createdAt": iso(99),
            "updatedAt": iso(9),
            "cancelledAt": None,
            "totalPriceSet": money("126"),
            "currentTotalPriceSet": money("63"),
            "currencyCode": "SEK",
            "sourceName": "web",
            "customer": {"id": gid("Customer", 7)},
            "displayFinancialStatus": "REFUNDED" if n == 3 else "PAID",
            "lineItems": page(api.lines, 5, None),
        }
        for n in (1, 2, 3)
    ]
    sync(shop)
    assert [(o.id, len(o.lines), o.total, o.cancelled) for o in shop.orders()] == [
        ("1", 7, 63, False),
        ("3", 7, 126, True),
    ]
    assert shop.orders()[0].customer == "7"
    sync(shop)
    assert any("updated_at:>" in str(one.get("changed")) for one in api.asked)


def test_the_api_makes_the_webhooks_and_puts_back_a_deleted_one(api, shop, shopify):
    sync(shop)
    api.topics.remove("ORDERS_CREATE")
    sync(shop)
    assert len(api.topics) == len(set(api.topics)) == len(NEEDED)
    assert shopify("products/update", webhook_body("pot"), secret="app secret") == 200


def test_throttling_is_waited_out_and_other_errors_hide_nothing(api, shop, monkeypatch):
    monkeypatch.setattr("shopplug.hooks.shopify.admin.time.sleep", (waits := []).append)
    budget = {"currentlyAvailable": 100, "restoreRate": 100}
    cost = {"requestedQueryCost": 600, "throttleStatus": budget}
    throttled = {"message": "Throttled", "extensions": {"code": "THROTTLED"}}
    api.errors = [{"errors": [throttled], "extensions": {"cost": cost}}]
    sync(shop)
    assert waits == [5]
    api.errors = [{"errors": [{"message": "Access denied for products field."}]}]
    with pytest.raises(ShopPlugError, match="Access denied"):
        sync(shop)
    assert on_sale(shop) == set(RANGE)


def test_a_wrong_app_secret_is_explained_and_never_shown(api, shop, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SHOPIFY_CLIENT_SECRET", "hush")
    with pytest.raises(ShopPlugError, match="myshopify") as raised:
        sync(Shop(shop.path))
    assert "hush" not in str(raised.value)


def test_a_trial_order_is_no_sale_and_leaves_its_number_free(shop, shopify):
    shopify("products/create", shopify_product("mug"))
    shopify("checkouts/update", shopify_checkout(["mug"], ANN, True))
    shopify("orders/create", shopify_order(["mug"], ANN, test=True))
    assert not (shop.orders() or reminded(shop))
    shopify("orders/create", shopify_order(["mug"], ANN, test=False))
    assert rows(shop, "select id, cancelled from orders") == [("1001", 0)]


def consent(shopify, state, ago):
    body = {"customer_id": 1, "email_address": ANN}
    body["email_marketing_consent"] = {"state": state, "consent_updated_at": iso(ago)}
    assert shopify("customers_email_marketing_consent/update", body) == 200


@pytest.mark.parametrize("state", ["pending", "unsubscribed"])
@pytest.mark.parametrize("is_late", [False, True])
def test_no_tick_overrules_the_customers_record(shop, shopify, state, is_late):
    shopify("products/create", shopify_product("mug"))
    steps = [
        lambda: consent(shopify, state, 60),
        lambda: shopify("checkouts/update", shopify_checkout(["mug"], ANN, True, 30)),
    ]
    for step in reversed(steps) if is_late else steps:
        step()
    assert not reminded(shop)
    consent(shopify, "subscribed", 10)
    consent(shopify, state, 50)
    assert [email.to for email in reminded(shop)] == [ANN]
