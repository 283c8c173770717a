from contextlib import closing

import pytest
from admin.merchant import ADMIN, PAGES, PASSWORD, password  # noqa: F401
from browsing import accessibility_faults, browser, live, page  # noqa: F401
from evaluation.visits import Shopper, run_experiment
from flask import Flask, render_template_string
from playwright.sync_api import expect

from shopplug import Line, Product
from shopplug.evaluation.report import build_report
from shopplug.flask import ShopPlug
from shopplug.hooks import Hooks


@pytest.fixture
def tab(page, kitchen):  # noqa: F811
    """At the dashboard's door, in a shop with one product page."""
    app = Flask(__name__)
    ShopPlug(app, kitchen)
    app.get("/mug")(lambda: render_template_string("{{ shopplug_panel('mug') }}"))
    with live(app) as url:
        page.goto(url + ADMIN)
        page.root = url
        yield page


def press(tab, name, role="button"):
    with tab.expect_navigation():
        tab.get_by_role(role, name=name, exact=True).first.click()


def log_in(tab, typed=PASSWORD):
    tab.get_by_label("Password").fill(typed)
    press(tab, "Log in")


def test_a_merchant_logs_in_and_out(tab):
    log_in(tab, "wrong")
    expect(tab.get_by_role("alert")).to_have_text("That is not the password.")
    log_in(tab)
    expect(tab.locator("h1")).to_have_text("Overview")
    press(tab, "Log out")
    tab.goto(tab.root + ADMIN)
    expect(tab.locator("h1")).to_have_text("Log in")


def test_a_pin_appears_on_the_storefront(tab):
    def first_card():
        tab.goto(f"{tab.root}/mug")
        return tab.get_by_role("link").first

    expect(first_card()).not_to_contain_text("Olive wood board")
    tab.goto(tab.root + ADMIN)
    log_in(tab)
    press(tab, "Products", "link")
    tab.get_by_label("Search products").fill("blue mug")
    press(tab, "Search")
    press(tab, "Blue stoneware mug", "link")
    tab.get_by_label("Find another product").fill("board")
    press(tab, "Find")
    press(tab, "Pin Olive wood board")
    expect(first_card()).to_contain_text("Olive wood board")


def test_an_experiment_runs_from_start_to_verdict(tab, kitchen, clock):
    log_in(tab)
    press(tab, "Experiments", "link")
    tab.get_by_label("Half see (A)").select_option(label="Hand-picked only")
    press(tab, "Start")
    expect(tab.locator(".verdict")).to_contain_text("Too early to tell")
    run_experiment(kitchen, clock, visitors=(400, 400), buyers=(20, 90))
    tab.reload()
    log_in(tab)
    press(tab, "Experiments", "link")
    press(tab, "Stop")
    expect(tab.locator(".verdict")).to_contain_text("“Automatic blend” wins")
    assert kitchen.experiment is None


def test_a_real_click_and_order_reach_the_overview(tab, kitchen):
    hooks, app = Hooks(kitchen), Flask(__name__)
    ShopPlug(app, kitchen, visitor=lambda request: "ann")
    kitchen.upsert_products([Product("tea", url="/tea")])

    @app.get("/<any(mug, tea):product>")
    def product_page(product):
        kitchen.clock.advance(seconds=1)
        hooks.on_product_page("ann", product)
        return render_template_string("{{ shopplug_panel(id) }}", id=product)

    shopper = tab.context.browser.new_page(user_agent="Mozilla/5.0 Firefox/140.0")
    with live(app) as url, closing(shopper):
        shopper.goto(f"{url}/mug")
        shopper.get_by_role("link", name="Assam loose tea").first.click()
        shopper.wait_for_url("**/tea")
        for _ in range(200):
            if build_report(kitchen)["panels"]["clicks"]:
                break
            shopper.wait_for_timeout(50)
    hooks.on_order("ann", 1, [Line("tea", price=5), Line("pot", price=24)])
    log_in(tab)
    expect(tab.locator(".figure").first).to_contain_text("€5.00of €29.00")
    expect(tab.get_by_role("row", name="Strict click-through")).to_contain_text("50.0%")


def test_every_page_fits_a_phone_is_accessible_and_loads_nothing_else(
    tab, kitchen, clock
):
    Shopper(kitchen, "ann").views("mug").sees(tea="similar").clicks("tea").views("tea")
    kitchen.start_experiment("none", "blend")
    run_experiment(kitchen, clock, visitors=(9, 9), buyers=(2, 3))
    fetched, complaints = set(), []
    tab.set_viewport_size({"width": 320, "height": 700})
    log_in(tab)
    tab.on("request", lambda request: fetched.add(request.url))
    for name in (*PAGES, "/product?id=mug"):
        tab.on("console", listener := lambda said: complaints.append(said.text))
        tab.goto(tab.root + ADMIN + name)
        tab.remove_listener("console", listener)
        assert tab.evaluate("document.documentElement.scrollWidth") == 320, name
        assert not accessibility_faults(tab), name
    assert not complaints
    assert all(url.startswith(tab.root + ADMIN) for url in fetched)


def test_what_is_kept_out_lines_up_under_its_heading_on_a_phone(tab, kitchen):
    kitchen.upsert_products([Product("gift", "Gift card for someone who has it all")])
    tab.set_viewport_size({"width": 340, "height": 700})
    log_in(tab)
    press(tab, "Merchandising", "link")
    expect(tab.get_by_role("cell", name="Gift card for")).to_have_css(
        "text-align", "left"
    )
    assert tab.evaluate("document.documentElement.scrollWidth") == 340
