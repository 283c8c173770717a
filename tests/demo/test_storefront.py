import re
import time
from html import unescape
from xml.etree import ElementTree

import pytest
from browsing import browser, live, page  # noqa: F401
from playwright.sync_api import expect

from shopplug.demo import prepare
from shopplug.demo.costumes import costumes
from shopplug.demo.storefront import create_app
from shopplug.evaluation.report import SIMULATED, build_report
from shopplug.store import orders

URL = "http://localhost"


def open_demo(folder, *files, db=None):
    shop = prepare(URL, folder, files, db)
    return shop, create_app(shop, folder)


@pytest.fixture
def demo(sample_copy, tmp_path):
    return open_demo(tmp_path, db=sample_copy)


def cards(response):
    return re.findall(r'data-product="([^"]+)"', response.text)


def leave(shop, client, **form):
    client.post("/checkout", data={"email": "ann@example.com", **form})
    shop.clock = lambda: time.time() + 10
    return client.get("/inbox").text


def test_a_regular_is_offered_supplies_again_but_not_their_coat(demo):
    client = demo[1].test_client()
    home = client.post("/account", follow_redirects=True)
    assert "Buy again" in home.text
    assert "time to reorder" in home.text
    assert "pirate-party-balloons" in cards(home)
    assert "pirate-captains-coat" not in cards(home)
    assert "Buy again" not in client.post("/account", follow_redirects=True).text


def test_a_pirate_coat_is_offered_with_pirate_things(demo):
    shop, app = demo
    shown = cards(app.test_client().get("/product?id=pirate-captains-coat"))
    assert [shop.product(id).attributes["theme"] for id in shown] == ["Pirate"] * len(
        shown
    )


def test_every_sample_product_has_a_picture_of_its_own(demo):
    client = demo[1].test_client()
    pictures = {client.get(one.product.image).data for one in costumes().values()}
    assert all(ElementTree.fromstring(svg).tag.endswith("svg") for svg in pictures)
    assert len(pictures) >= len(costumes()) - 2 > 100


def test_search_and_ranges_narrow_the_list(demo):
    client = demo[1].test_client()
    assert "1 found" in client.get("/?q=WIZARD+hat").text
    assert "12 found" in client.get("/?q=Fairy&page=99").text
    shown = cards(client.get("/?in=Props"))
    assert [demo[0].product(id).category for id in shown] == ["Props"] * 6
    assert "<script>x" not in client.get("/?q=<script>x&page=x").text
    assert client.get("/product?id=nothing").status_code == 404


@pytest.mark.parametrize("id", ["captains-spyglass", "vampire-cape", "elf-tunic-s"])
def test_nothing_sold_out_or_without_a_size_gets_into_the_basket(demo, id):
    client = demo[1].test_client()
    client.post(f"/basket/add?id={id}")
    assert "It is empty" in client.get("/basket").text


def test_removing_a_product_offers_replacements(demo):
    client = demo[1].test_client()
    client.post("/basket/add?id=foam-cutlass")
    gone = client.post("/basket?id=foam-cutlass", data={"quantity": 0})
    assert 'data-placement="replacement"' in client.get(gone.location).text


def test_a_left_basket_is_mailed_and_restored_in_another_browser(demo):
    shop, app = demo
    first, second = app.test_client(), app.test_client()
    for id in ("vampire-cape-m", "foam-cutlass", "foam-cutlass"):
        first.post(f"/basket/add?id={id}")
    inbox = leave(shop, first, consent="on")
    assert inbox.count("<details") == 1
    link = unescape(re.search(r'readonly value="([^"]+)"', inbox)[1])
    basket = second.post(link, follow_redirects=True).text
    assert "Vampire Cape, Medium" in basket
    assert "£39.50" in basket


def test_without_consent_the_inbox_says_why_it_is_empty(demo):
    shop, app = demo
    client = app.test_client()
    client.post("/basket/add?id=foam-cutlass")
    inbox = leave(shop, client)
    assert "no consent" in inbox
    assert "<details" not in inbox


def test_an_order_is_recorded_and_gets_no_reminder(demo):
    shop, app = demo
    client = app.test_client()
    client.post("/basket/add?id=foam-cutlass")
    assert "<details" not in leave(shop, client, consent="on", action="order")
    assert max(orders.everything(shop.store.db))[3] == ["foam-cutlass"]
    assert "foam-cutlass" not in cards(client.get("/thanks"))


def test_the_dashboard_is_full_and_says_that_it_is_simulated(demo):
    shop, app = demo
    for path in ("", "/experiments", "/reminders", "/opportunities"):
        assert SIMULATED in app.test_client().get(f"/shopplug/admin{path}").text
    assert shop.experiment is not None
    assert build_report(shop)["reminders"]["sent"] > 20


def test_own_files_get_no_simulated_traffic_and_no_links_away(tmp_path):
    products = tmp_path / "products.csv"
    products.write_text(
        "id,name,url,parent\n"
        "a/1 &b,<b>Mug</b>,https://shop.example/mug,\n"
        "007,,https://shop.example/bare,\n"
        "hat-s,Hat,https://shop.example/hat?s,hat\n"
    )
    shop, app = open_demo(tmp_path, products)
    client = app.test_client()
    assert build_report(shop)["panels"]["impressions"] == 0
    assert SIMULATED not in client.get("/shopplug/admin").text
    bare = client.get("/product?id=007")
    assert sorted(cards(bare)) == ["007", "a/1 &amp;b", "hat"]
    assert "shop.example" not in bare.text
    assert "<b>Mug" not in bare.text
    for action in re.findall(r'action="(/basket/add\?[^"]+)"', bare.text):
        client.post(unescape(action))
    assert "Basket <b>3</b>" in client.get("/checkout").text
    assert "<details" in leave(shop, client, consent="on")


def test_a_kept_demo_keeps_its_inbox_and_its_links(sample_copy, tmp_path):
    shop, app = open_demo(tmp_path, db=sample_copy)
    client = app.test_client()
    client.post("/basket/add?id=foam-cutlass")
    leave(shop, client, consent="on")
    client = open_demo(tmp_path, db=sample_copy)[1].test_client()
    link = re.search(r'readonly value="([^"]+)"', client.get("/inbox").text)[1]
    assert "Foam Cutlass" in client.post(unescape(link), follow_redirects=True).text


def test_in_a_browser_it_sells_a_bundle_a_sale_and_a_size(demo, page):  # noqa: F811
    with live(demo[1]) as url:
        page.goto(f"{url}/product?id=pirate-captains-coat")
        expect(page.locator(".price")).to_have_text("From £39.50")
        expect(page.locator("[data-product=skull-tricorn-hat] s")).to_have_text(
            "£12.50"
        )
        page.get_by_text("Add selected").click()
        expect(page.locator(".basket b")).to_have_text("3")
        page.goto(f"{url}/?in=Costumes")
        card = page.locator("[data-placement=category] [data-product]").first
        card.locator("summary").click()
        card.get_by_text("Medium").click()
        expect(page.locator(".basket b")).to_have_text("4")
