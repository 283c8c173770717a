"""The widget among the rest of a shop's page: its scripts, layout and keyboard."""

import re
import socket
from pathlib import Path

import pytest
from browsing import browser, page  # noqa: F401
from playwright.sync_api import expect
from serving import rows
from storefront import CARDS, PANEL, eventually, shown_in, site  # noqa: F401

from shopplug import Product, Rule
from shopplug.hooks import Hooks
from shopplug.widget.assets import script_tags

# ruff: noqa: F811

ROOT = Path(__file__).parents[2]
RECENT = '<shopplug-panel kind="recently_viewed"></shopplug-panel>'
GTAG = (
    "<script>dataLayer = []; function gtag() { dataLayer.push(arguments) }; %s</script>"
)


def views(shop):
    found = rows(shop, "events", "type, product_id")
    return [product for type, product in found if type == "view"]


def cards_of(page, selector):
    page.wait_for_selector(f"{selector} {CARDS}")
    found = page.locator(f"{selector} {CARDS}")
    return found.evaluate_all("cards => cards.map(c => c.dataset.product)")


@pytest.mark.parametrize(
    "page_of_docs", ["README.md", "docs/widget.md", "docs/shopify.md"]
)
def test_the_manual_shows_the_tags_that_the_server_writes(page_of_docs):
    text = (ROOT / page_of_docs).read_text("utf-8")
    for line in script_tags("https://recs.example.com/shopplug").splitlines():
        assert line in text


@pytest.mark.parametrize("rendered", [False, True])
def test_a_hung_server_holds_up_nothing(site, page, kitchen, rendered):
    with socket.create_server(("127.0.0.1", 0)) as hung:
        url = f"http://127.0.0.1:{hung.getsockname()[1]}"
        kitchen.configure(public_url=url)
        ours = script_tags(f"{url}/shopplug") + PANEL
        if rendered:
            ours = str(Hooks(kitchen).on_product_page(None, "mug"))
        own = """<p id="shopplug"><button>Buy</button><script>
            addEventListener("DOMContentLoaded", () => onclick = ({target}) => {
                shopplug.add("mug"); target.textContent = "Bought" })</script>"""
        site.pages["/"] = f"<!doctype html><i id=shopplug></i>{ours}{own}", {}
        page.goto(site.url, wait_until="load")
        page.get_by_text("Buy", exact=True).click()
        expect(page.get_by_text("Bought", exact=True)).to_be_visible()


@pytest.mark.parametrize("policy", ["", "script-src 'nonce-abc'"])
def test_the_pasted_tag_loads_the_widget_with_its_attributes(site, page, policy):
    tag = script_tags(f"{site.server}/shopplug", "abc")
    body = tag.replace("<script", "<script data-consent") + PANEL
    site.pages["/"] = body, {"Content-Security-Policy": policy}
    page.goto(site.url)
    assert shown_in(page)[0] == "tea"
    assert "shopplug_visitor=sp_" in page.evaluate("document.cookie")


@pytest.mark.parametrize(
    ("calls", "is_held"),
    [
        ("add('apron-s'); remove('apron')", False),
        ("add('apron-s'); add('apron-l'); remove('apron')", False),
        ("add('apron-s', 2); remove('apron', 1)", True),
        ("add('apron-s'); remove('apron-l')", True),
        ("remove('apron'); add('apron-s')", True),
    ],
)
def test_a_baskets_panel_follows_variants(site, page, kitchen, calls, is_held):
    kitchen.add_rule(Rule("pin", "apron"))
    site.open('<shopplug-panel basket="mug"></shopplug-panel>')
    assert "apron" in shown_in(page)
    page.evaluate(f"""new Promise((done) => {{
        addEventListener("shopplug:load", done);
        const {{add, remove}} = shopplug; {calls} }})""")
    assert ("apron" not in shown_in(page)) == is_held


def test_an_element_named_shopplug_does_no_harm(site, page):
    site.pages["/"] = f'<div id="shopplug">{PANEL}</div>{site.script()}', {}
    page.goto(site.url)
    assert shown_in(page)[0] == "tea"


def test_a_decimal_comma_is_understood_and_a_refusal_is_explained(site, page, kitchen):
    kitchen.configure(free_shipping=16)
    said = []
    page.on("console", lambda message: said.append(message.text))
    site.open(
        '<shopplug-panel basket="mug" total="12,50"></shopplug-panel>'
        '<shopplug-panel basket="mug" total="lots"></shopplug-panel>'
    )
    expect(page.locator(CARDS).first).to_contain_text("free shipping")
    eventually(page, lambda: any("total must be a number" in one for one in said))
    assert not any("CORS" in one for one in said)


def test_a_basket_panel_follows_lines_quantities_and_events(site, page, kitchen):
    kitchen.configure(free_shipping=50)
    site.open(GTAG % "" + "<shopplug-panel basket></shopplug-panel>", "data-layer")
    first, nudges = page.locator(CARDS).first, page.get_by_text("free shipping")
    page.evaluate(
        "shopplug.basket([{product: 'mug', variant: 'unheard-of', quantity: 6}])"
    )
    expect(first).to_have_attribute("data-product", "tea")
    assert "mug" not in shown_in(page)
    expect(nudges).to_have_count(0)
    page.evaluate(
        "gtag('event', 'remove_from_cart', {items: [{item_id: 'mug', quantity: 2}]})"
    )
    expect(nudges.first).to_be_visible()
    page.evaluate("shopplug.remove('mug'); shopplug.add('pot', 3)")
    expect(first).to_have_attribute("data-product", "strainer")


def test_recently_viewed_survives_other_panels_and_other_pages(site, page, kitchen):
    kitchen.upsert_products([Product("tea", url="/p/tea")])
    site.open(RECENT, "data-consent", path="/p/tea")
    eventually(page, lambda: page.evaluate("sessionStorage.length"))
    for number in range(13):
        site.open(RECENT, "data-consent", path=f"/category/{number}")
    best = '<shopplug-panel kind="bestsellers" count="20"></shopplug-panel>'
    site.open(best + RECENT + PANEL, "data-consent")
    assert not {"mug", "tea"} & set(cards_of(page, "[kind=bestsellers]"))
    page.locator("[kind=recently_viewed]").scroll_into_view_if_needed()
    assert cards_of(page, "[kind=recently_viewed]") == ["tea"]
    eventually(page, lambda: views(kitchen) == ["tea", "mug"])


def test_recently_viewed_keeps_no_room_for_a_stranger(site, page):
    page.route("**/panel?*", lambda route: None)
    site.open(RECENT)
    assert page.evaluate("document.querySelector('shopplug-panel').offsetHeight") == 0


def test_going_back_in_a_single_page_shop_is_a_view(site, page, kitchen):
    site.open(
        f"""<div id="app"></div><script>
        draw = () => app.innerHTML = location.pathname == "/" ? '{PANEL}' : "Mugs";
        onpopstate = draw; draw()</script>"""
    )
    shown_in(page)
    page.evaluate("draw(); location.hash = 'reviews'")
    page.evaluate("history.pushState(0, '', '/mugs'); draw(); history.back()")
    page.wait_for_selector(CARDS)
    page.evaluate("shopplug.add('pot')")
    eventually(page, lambda: ("add",) in rows(kitchen, "events", "type"))
    assert views(kitchen) == ["mug", "mug"]


@pytest.mark.parametrize(
    ("defaults", "cookies"),
    [
        ([("granted", "['US']"), ("denied", "undefined")], 0),
        ([("granted", "undefined"), ("denied", "['DE']")], 0),
        ([("granted", "['US']")], 0),
        ([("granted", "undefined")], 1),
    ],
)
def test_a_default_consent_counts_only_if_it_holds_everywhere(
    site, page, kitchen, defaults, cookies
):
    calls = [
        f"gtag('consent', 'default', {{analytics_storage: '{given}', region: {to}}})"
        for given, to in defaults
    ]
    calls.append("gtag('event', 'view_item', {items: [{item_id: 'mug'}]})")
    site.open(GTAG % ";".join(calls), "data-layer")
    eventually(page, lambda: views(kitchen))
    assert len(page.context.cookies()) == cookies


def test_a_refusal_on_the_tag_removes_an_old_cookie(site, page):
    site.open(PANEL, "data-consent")
    assert page.context.cookies()
    site.open(PANEL, 'data-consent="false"')
    assert page.context.cookies() == []


def test_tab_reaches_a_panel_that_has_not_loaded_and_focus_stays(site, page):
    site.open(
        f'<a href="#">Top</a><p style="height: 4000px"></p>{PANEL}<a href="#">End</a>'
    )
    links = page.locator(f"{CARDS} a")
    for _ in range(2):
        page.keyboard.press("Tab")
    expect(links.first).to_be_focused()
    page.keyboard.press("Tab")
    page.evaluate("document.querySelector('shopplug-panel').setAttribute('count', 3)")
    expect(links).to_have_count(3)
    expect(links.nth(1)).to_be_focused()


def test_focus_shows_on_a_dark_page(site, page, kitchen):
    kitchen.configure(add_url="/add/{id}")
    site.open(PANEL + "<style>html { background: #111; color: #eee }</style>")
    shown_in(page)
    for _ in range(2):
        page.keyboard.press("Tab")
    outline = re.compile(r"rgb\(238, 238, 238\) solid 2px")
    expect(page.locator("button").first).to_have_css("outline", outline)


@pytest.mark.parametrize("width", [320, 600, 760, 1100, 1400])
def test_cards_fit_in_any_parent_at_any_width(site, page, kitchen, width):
    kitchen.configure(add_url="/add/{id}")
    kitchen.upsert_products([Product("tea", price="123456789.50", currency="IDR")])
    page.set_viewport_size({"width": width, "height": 900})
    site.open(
        """<div style="display: flex; flex-direction: column; align-items: center">
        <div><shopplug-panel product="mug" layout="carousel"></shopplug-panel>"""
    )
    shown_in(page)
    row = page.locator(".shopplug-cards").bounding_box()
    assert min(width - 20, 1100) < row["width"] <= width
    edge = row["x"] + row["width"]
    boxes = [card.bounding_box() for card in page.locator(CARDS).all()]
    assert any(box["x"] + 25 < edge < box["x"] + box["width"] - 25 for box in boxes)
    button = page.locator("button").first.bounding_box()
    assert button["x"] + button["width"] < boxes[0]["x"] + boxes[0]["width"]
    size = "e => parseFloat(getComputedStyle(e).fontSize)"
    assert page.locator(".shopplug-reason").first.evaluate(size) >= 12
