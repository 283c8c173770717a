"""The widget in Chromium, on a static site at another origin."""

import json
from contextlib import ExitStack

import pytest
from browsing import accessibility_faults, browser, live, page  # noqa: F401
from flask import Flask, render_template_string
from playwright.sync_api import expect
from serving import ids, rows
from storefront import CARDS, PANEL, eventually, shown_in, site  # noqa: F401

from shopplug import Line, Product
from shopplug.flask import ShopPlug, create_app
from shopplug.hooks import Hooks
from shopplug.store import baskets

# ruff: noqa: F811

STRICT = "default-src 'none'; script-src {0}; connect-src {0}; "
STRICT += "require-trusted-types-for 'script'"
STORED = "[document.cookie, localStorage.length, sessionStorage.length]"


def test_one_tag_shows_the_panel_and_fetches_nothing_else(site, page, kitchen):
    asked = []
    page.on("request", lambda request: asked.append(request.url.split("?")[0]))
    site.open(PANEL, headers={"Content-Security-Policy": STRICT.format(site.server)})
    assert shown_in(page) == ids(kitchen.recommend("mug"))
    assert (
        page.locator(".shopplug-cards").evaluate("e => getComputedStyle(e).display")
        == "grid"
    )
    assert (
        page.locator(f"{CARDS} a").first.get_attribute("href")
        == "https://shop.example/p/tea"
    )
    ours = {url.rpartition("/")[2] for url in asked if url.startswith(site.server)}
    assert ours - {"events"} == {"widget.js", "panel"}


def test_without_consent_nothing_is_stored_yet_steps_and_clicks_count(
    site, page, kitchen
):
    kitchen.upsert_products([Product("tea", url="/p/tea")])
    site.pages["/p/tea"] = site.html("<shopplug-panel></shopplug-panel>"), {}
    site.open(PANEL, path="/p/mug")
    page.locator(CARDS).first.click()
    eventually(page, lambda: len(rows(kitchen, "impressions")) == 2)
    assert rows(kitchen, "events", "visitor, previous, product_id") == [
        (None, None, "mug"),
        (None, "mug", "tea"),
    ]
    assert rows(kitchen, "clicks", "visitor, product_id, source") == [
        (None, "tea", "bought_together")
    ]
    assert page.evaluate(STORED) == ["", 0, 0]


def test_consent_links_a_visit_until_it_is_withdrawn(site, page, kitchen):
    site.open('<shopplug-panel product="pot"></shopplug-panel>', script="data-consent")
    recent = '<shopplug-panel product="mug" kind="recently_viewed"></shopplug-panel>'
    site.open(recent, script="data-consent")
    assert shown_in(page)[0] == "pot"
    eventually(page, lambda: len(rows(kitchen, "events")) == 2)
    [cookie] = page.context.cookies()
    assert rows(kitchen, "events", "visitor") == [(cookie["value"],)] * 2
    page.evaluate("shopplug.consent(false); shopplug.add('tea')")
    eventually(page, lambda: len(rows(kitchen, "events")) == 3)
    assert rows(kitchen, "events", "visitor")[2] == (None,)
    assert page.evaluate(STORED) == ["", 0, 0]


def test_global_privacy_control_outranks_consent(site, page, kitchen):
    page.add_init_script("navigator.globalPrivacyControl = true")
    site.open(PANEL, script="data-consent")
    eventually(page, lambda: rows(kitchen, "events", "visitor") == [(None,)])
    assert page.evaluate(STORED) == ["", 0, 0]


def test_a_panel_loads_when_near_and_counts_when_seen(site, page, kitchen):
    site.open(f'<div style="height: 3000px"></div>{PANEL}')
    eventually(page, lambda: rows(kitchen, "events"))
    assert page.locator(CARDS).count() == 0
    page.evaluate("scrollTo(0, 1800)")
    cards = shown_in(page)
    page.evaluate("shopplug.add('pot')")
    eventually(page, lambda: len(rows(kitchen, "events")) == 2)
    assert rows(kitchen, "impressions") == []
    page.evaluate("scrollTo(0, 3000)")
    [(seen,)] = eventually(page, lambda: rows(kitchen, "impressions", "cards"))
    assert [product for product, _ in json.loads(seen)] == cards


@pytest.mark.parametrize("width", [320, 1100])
def test_each_layout_keeps_its_room_fits_the_screen_and_is_accessible(
    site, page, kitchen, width
):
    kitchen.configure(add_url="/add/{id}")
    kitchen.upsert_products([Product("tea", "Unbreakable" * 12, image="/missing.png")])
    page.set_viewport_size({"width": width, "height": 4000})
    held = []
    page.route("**/panel?*", lambda route: held.append(route), times=1)
    site.open(
        "".join(
            f'<shopplug-panel product="mug" count="4" layout="{one}"></shopplug-panel>'
            for one in ("grid", "carousel", "list")
        )
    )
    heights = (
        "[...document.querySelectorAll('shopplug-panel')].map(e => e.offsetHeight)"
    )
    before = page.evaluate(heights)
    eventually(page, lambda: held)[0].continue_()
    expect(page.locator(CARDS)).to_have_count(12)
    assert len(set(shown_in(page))) == 12
    assert page.evaluate(heights) == before
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert accessibility_faults(page) == []


def test_hostile_styles_change_nothing_but_the_font_and_colour(site, page):
    site.open(PANEL)
    plain = page.locator(CARDS).first.bounding_box()
    site.open(
        f"""{PANEL}<style>html {{ background: #111; color: #eee }}
        * {{ letter-spacing: 9px; white-space: nowrap; line-height: 4 }}
        li, a, ul, section, .shopplug-card {{ display: none !important }}</style>"""
    )
    hostile, name = (
        page.locator(CARDS).first.bounding_box(),
        page.locator(f"{CARDS} a").first,
    )
    assert (hostile["width"], hostile["height"]) == (plain["width"], plain["height"])
    expect(name).to_have_css("color", "rgb(238, 238, 238)")
    assert accessibility_faults(page) == []


def test_the_panel_vanishes_when_its_server_has_died(site, page, kitchen):
    with ExitStack() as running:
        site.server = running.enter_context(live(create_app(kitchen)))
        site.open(PANEL)
        shown_in(page)
    page.locator("shopplug-panel").evaluate("panel => panel.refresh()")
    expect(page.locator("shopplug-panel")).to_be_hidden()


def test_an_empty_panel_takes_no_room(site, page, kitchen):
    kitchen.withdraw_products(product.id for product in kitchen.products())
    site.open(PANEL)
    expect(page.locator("shopplug-panel")).to_be_hidden()


def test_a_single_page_shop_changes_the_attribute(site, page, kitchen):
    site.open(PANEL + site.script())
    shown_in(page)
    page.locator("shopplug-panel").evaluate(
        "panel => panel.setAttribute('product', 'pot')"
    )
    expect(page.locator(CARDS).first).to_have_attribute("data-product", "strainer")
    steps = [(None, "mug"), ("mug", "pot")]
    eventually(page, lambda: rows(kitchen, "events", "previous, product_id") == steps)


def test_the_product_comes_from_json_ld_and_the_language_from_the_page(site, page):
    graph = {"@graph": [{"@type": "WebSite"}, {"@type": ["Product"], "sku": "pot"}]}
    site.open(
        f"""<script type="application/ld+json">{{broken</script>
        <script type="application/ld+json">{json.dumps(graph)}</script>
        <div lang="nl"><shopplug-panel></shopplug-panel></div>"""
    )
    expect(page.locator(CARDS).first).to_contain_text("Vaak gekocht met Brown teapot")


def test_a_data_layer_gives_consent_views_and_the_basket(site, page, kitchen):
    site.open(
        f"""{PANEL}<script>dataLayer = [];
        function gtag() {{ dataLayer.push(arguments) }}
        gtag("consent", "update", {{analytics_storage: "granted"}});
        gtag("event", "view_item", {{items: [{{item_id: "mug"}}]}});</script>""",
        script="data-layer",
    )
    page.evaluate(
        """dataLayer.push({ecommerce: null}, null);
        dataLayer.push({event: "add_to_cart",
            ecommerce: {items: [{item_id: "mug", quantity: 2}]}});
        gtag("event", "purchase", {transaction_id: "1", items: [{item_id: "mug"}]})"""
    )
    eventually(page, lambda: rows(kitchen, "events", "type") == [("view",), ("add",)])
    [cookie] = page.context.cookies()
    assert baskets.lines(kitchen.store.db, cookie["value"]) == [Line("mug", 2)]
    assert rows(kitchen, "orders") == []


def test_an_add_button_works_by_keyboard_and_the_shop_may_take_it_over(
    site, page, kitchen
):
    kitchen.configure(add_url="/add/{id}")
    site.open(PANEL)
    shown_in(page)
    page.evaluate(
        """addEventListener("shopplug:add", (event) => {
            window.added = event.detail.cartId; event.preventDefault()
        }, {once: true})"""
    )
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert (page.evaluate("added"), site.posted) == ("tea", [])
    page.keyboard.press("Enter")
    page.wait_for_url("**/add/tea")
    assert site.posted == [("/add/tea", b"_shopplug=product")]


def test_a_server_panel_under_a_strict_policy_credits_its_clicks(page, kitchen):
    kitchen.upsert_products([Product("tea", url="#tea")])
    app = Flask(__name__)
    ShopPlug(app, kitchen)

    @app.get("/")
    def product():
        panel = Hooks(kitchen).on_product_page("ann", "mug")
        html = render_template_string("{{ panel.render(nonce='abc') }}", panel=panel)
        policy = STRICT.format("'self'").replace(
            "script-src 'self'", "script-src 'nonce-abc'"
        )
        return html, {"Content-Security-Policy": policy + "; style-src 'nonce-abc'"}

    with live(app) as url:
        page.goto(url)
        expect(page.locator(".shopplug-cards")).to_have_css("display", "grid")
        page.locator(CARDS).first.click()
        eventually(page, lambda: rows(kitchen, "clicks", "visitor") == [("ann",)])
    assert rows(kitchen, "events", "visitor, origin") == [("ann", "both")]
    assert len(rows(kitchen, "impressions")) == 1


def test_on_shopify_it_follows_consent_reads_the_cart_and_adds_to_it(
    site, page, kitchen
):
    kitchen.configure(platform="shopify", add_url="/cart/add?id={id}")
    token = "Z2NwLWV1cm9wZS13ZXN0"
    cart = {"token": f"{token}?key=secret", "items": [{"handle": "pot", "quantity": 1}]}
    site.json("/fr/cart.js", cart)
    site.json("/fr/cart/add.js", {})
    site.json("/fr/products/tea.js", {"variants": [{"id": 4411, "sku": ""}]})
    site.open(
        """<shopplug-panel basket></shopplug-panel><script>allowed = false;
        Shopify = {routes: {root: "/fr/"}, loadFeatures(features, done) {
            this.customerPrivacy = {analyticsProcessingAllowed: () => allowed};
            done() }}</script>"""
    )
    expect(page.locator(CARDS).first).to_have_attribute("data-product", "strainer")
    assert page.evaluate(STORED) == ["", 0, 0]
    page.evaluate(
        "allowed = true; document.dispatchEvent(new Event('visitorConsentCollected'))"
    )
    [cookie] = page.context.cookies()
    linked = [(cookie["value"], token)]
    eventually(page, lambda: rows(kitchen, "baskets", "visitor, basket_id") == linked)

    site.json("/fr/cart.js", cart | {"items": [{"handle": "mug", "quantity": 1}]})
    page.evaluate("fetch('/fr/cart/add.js').then(response => response.json())")
    expect(page.locator(CARDS).first).to_have_attribute("data-product", "tea")
    page.locator(f"{CARDS} button").first.click()
    expect(page.get_by_role("status")).to_have_text("Added to your basket. View basket")
    expect(page.get_by_text("View basket")).to_have_attribute(
        "href", f"{site.url}/fr/cart"
    )
    item = {"id": 4411, "quantity": 1, "properties": {"_shopplug": "basket"}}
    assert [(path, json.loads(body)) for path, body in site.posted] == [
        ("/fr/cart/add.js", {"items": [item]})
    ]


def test_on_woocommerce_it_follows_consent_and_reads_the_cart(site, page, kitchen):
    kitchen.configure(platform="woocommerce")
    kitchen.upsert_products(
        [Product("pot", aliases=[31]), Product("mug", aliases=[32])]
    )
    site.json("/wp-json/wc/store/v1/cart", {"items": [{"id": 31, "quantity": 1}]})
    site.open(
        "<shopplug-panel basket></shopplug-panel>"
        "<script>wp_has_consent = () => true</script>"
    )
    expect(page.locator(CARDS).first).to_have_attribute("data-product", "strainer")
    assert page.context.cookies() == []
    site.json("/wp-json/wc/store/v1/cart", {"items": [{"id": 32, "quantity": 1}]})
    page.evaluate(
        """wp_consent_type = "optin";
        document.dispatchEvent(new Event("wp_consent_type_defined"));
        document.body.dispatchEvent(new Event("wc-blocks_added_to_cart"))"""
    )
    expect(page.locator(CARDS).first).to_have_attribute("data-product", "tea")
    assert [cookie["name"] for cookie in page.context.cookies()] == ["shopplug_visitor"]
