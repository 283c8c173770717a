"""Add buttons, the picker and the bundle, in Chromium."""

import json
from urllib.parse import parse_qsl

import pytest
from browsing import accessibility_faults, browser, live, page  # noqa: F401
from flask import Flask, render_template_string, request
from playwright.sync_api import expect
from serving import rows
from storefront import CARDS, PANEL, eventually, shown_in, site  # noqa: F401

from shopplug import Product, Rule
from shopplug.flask import ShopPlug

# ruff: noqa: F811

BUNDLE = '<shopplug-panel product="mug" layout="bundle"></shopplug-panel>'


@pytest.fixture(autouse=True)
def aprons(kitchen):
    """The apron, in two sizes at two prices, leads the mug's panel. Tea is next."""
    kitchen.upsert_products(
        [
            Product("apron-s", parent="apron", price="20.00"),
            Product("apron-l", parent="apron", price="25.00"),
            Product("apron-xl", parent="apron", price="1.00", available=False),
        ]
    )
    kitchen.add_rule(Rule("pin", "apron", on_product="mug"))
    kitchen.add_rule(Rule("pin", "tea", on_product="mug"))
    kitchen.configure(add_url="/add/{id}")


def posted(site):
    return [(path, dict(parse_qsl(body.decode()))) for path, body in site.posted]


def test_the_picker_fills_an_ordinary_form_with_the_pages_token(site, page, kitchen):
    kitchen.configure(add_url="/cart/{product}", add_fields="size={variant}&qty=1")
    site.open(PANEL + '<input type="hidden" name="csrf_token" value="abc">')
    apron = page.locator(CARDS).first
    expect(apron).to_contain_text("From €20.00")
    apron.locator("summary").click()
    expect(apron.get_by_role("button")).to_have_text(["small €20.00", "large €25.00"])
    assert accessibility_faults(page) == []
    apron.get_by_text("large").click()
    page.wait_for_url("**/cart/apron")
    fields = {
        "size": "apron-l",
        "qty": "1",
        "csrf_token": "abc",
        "_shopplug": "product",
    }
    assert posted(site) == [("/cart/apron", fields)]
    eventually(page, lambda: rows(kitchen, "clicks", "product_id") == [("apron",)])


def test_a_double_click_adds_once_counts_once_and_says_so(site, page, kitchen):
    kitchen.configure(add_stays=True)
    kitchen.upsert_products([Product("apron", url="#apron")])
    site.open(PANEL)
    page.locator("[data-product=tea] button").dblclick(delay=60)
    expect(page.get_by_role("status")).to_have_text("Added to your basket.")
    page.locator("[data-product=apron] a").dblclick()
    page.evaluate("shopplug.add('pot')")
    eventually(page, lambda: ("add",) in rows(kitchen, "events", "type"))
    assert [path for path, _ in site.posted] == ["/add/tea"]
    assert sorted(rows(kitchen, "clicks", "product_id")) == [("apron",), ("tea",)]


@pytest.mark.parametrize("status", [302, 409])
def test_an_add_that_may_have_failed_is_not_called_done(site, page, kitchen, status):
    kitchen.configure(add_stays=True)
    site.statuses["/add/tea"], site.pages["/add/tea"] = (
        status,
        ("", {"Location": "/in"}),
    )
    site.open(PANEL)
    page.locator("[data-product=tea] button").click()
    said = "This could not be added: Assam loose tea"
    expect(page.get_by_role("status")).to_have_text(said)


def test_the_shops_own_script_can_add_and_have_it_confirmed(site, page):
    site.open(
        """<shopplug-panel basket="mug"></shopplug-panel><script>
        addEventListener("shopplug:add", (e) => e.detail.waitUntil(Promise.resolve()));
        addEventListener("shopplug:added", ({detail}) => window.added = detail.cartId)
        </script>"""
    )
    page.locator("[data-product=tea] button").click()
    expect(page.locator("[data-product=tea]")).to_have_count(0)
    expect(page.get_by_role("status")).to_have_text("Added to your basket.")
    assert (page.evaluate("added"), site.posted) == ("tea", [])


@pytest.mark.parametrize("stays", [False, True])
def test_a_bundle_adds_up_and_adds_what_is_ticked(site, page, kitchen, stays):
    kitchen.configure(add_stays=stays)
    site.open(BUNDLE.replace("layout", 'count="2" layout'))
    assert shown_in(page) == ["mug", "apron", "tea"]
    total = page.locator("output")
    expect(total).to_have_text("€34.50")
    page.locator("select").select_option(label="large")
    expect(total).to_have_text("€39.50")
    page.get_by_role("checkbox", name="Assam").uncheck()
    expect(total).to_have_text("€34.50")
    assert accessibility_faults(page) == []
    page.get_by_text("Add selected").dblclick()
    if stays:
        expect(page.get_by_text("Added to your basket.")).to_be_visible()
    else:
        page.wait_for_url("**/add/apron-l")
    assert [path for path, _ in site.posted] == ["/add/mug", "/add/apron-l"]
    eventually(page, lambda: rows(kitchen, "clicks", "product_id") == [("apron",)])


def test_on_shopify_the_chosen_variant_is_added_in_the_pages_language_and_currency(
    site, page, kitchen
):
    kitchen.configure(platform="shopify")
    kitchen.upsert_products([Product("apron", url="/products/apron")])
    sizes = [{"id": 1, "sku": "", "title": "small"}, {"id": 2, "title": "large"}]
    site.json("/fr/products/apron.js", {"variants": sizes})
    site.json("/fr/cart/add.js", {})
    shopify = "Shopify = {routes: {root: '/fr/'}, currency: {active: 'CAD'}}"
    site.open(f"{PANEL}<script>{shopify}</script>")
    apron = page.locator(CARDS).first
    expect(apron.locator("a")).to_have_attribute("href", "/fr/products/apron")
    expect(apron.locator(".shopplug-price")).to_be_empty()
    apron.locator("summary").click()
    apron.get_by_text("large").click()
    expect(page.get_by_role("status")).to_contain_text("Added")
    assert json.loads(site.posted[0][1])["items"][0]["id"] == 2


def test_on_woocommerce_adding_goes_through_the_store_api(site, page, kitchen):
    kitchen.configure(platform="woocommerce")
    kitchen.upsert_products([Product("tea", cart_id="31")])
    cart = "/wp-json/wc/store/v1/cart"
    site.pages[cart] = "{}", {"Nonce": "n0nce"}
    site.json(f"{cart}/add-item", {})
    site.open(PANEL)
    with page.expect_request("**/add-item") as sent:
        page.locator("[data-product=tea] button").click()
    expect(page.get_by_role("status")).to_contain_text("Added")
    assert sent.value.headers["nonce"] == "n0nce"
    assert sent.value.post_data_json == {
        "id": 31,
        "quantity": 1,
        "_shopplug": "product",
    }


def test_a_bundle_sells_the_pages_variant_and_adds_nothing_twice(site, page, kitchen):
    kitchen.configure(add_stays=True)
    kitchen.add_rule(Rule("pin", "tea", on_product="apron"))
    statuses = iter([200, 422, 200])
    asked = []

    def answer(route):
        asked.append(route.request.url.rpartition("/")[2])
        route.fulfill(status=next(statuses), body="{}")

    page.route("**/add/*", answer)
    site.open('<shopplug-panel product="apron-l" layout="bundle" count="1">')
    expect(page.locator("output")).to_have_text("€30.00")
    for said in ("could not be added", "Added"):
        page.get_by_text("Add selected").press("Enter")
        expect(page.locator(".shopplug-status")).to_contain_text(said)
    assert asked == ["apron-l", "tea", "tea"]


@pytest.mark.parametrize("total", ["1,042.50", "1.042,50", "€42.50"])
def test_a_total_may_be_written_as_the_page_shows_it(site, page, total):
    site.open(f'<shopplug-panel basket="mug" total="{total}"></shopplug-panel>')
    assert "tea" in shown_in(page)


def test_a_rendered_panel_leaves_the_shops_own_form_whole(page, kitchen):
    app, sent = Flask(__name__), []
    ShopPlug(app, kitchen)
    html = """<form method="post" action="/order"><input name="note" value="hi">
        <div>{{ shopplug_panel("mug") }}</div><button>Order</button></form>"""
    app.get("/", endpoint="page")(lambda: render_template_string(html))

    @app.post("/<path:to>")
    def take(to):
        sent.append((to, request.form.to_dict()))
        return "", 204

    with live(app) as url:
        page.goto(url)
        page.get_by_role("button", name="Order").click()
        page.locator("[data-product=tea] button").click()
        eventually(page, lambda: len(sent) == 2)
    assert sent == [("order", {"note": "hi"}), ("add/tea", {"_shopplug": "product"})]
