import re

from admin.merchant import PAGES, Merchant, finished, password, words  # noqa: F401
from click.testing import CliRunner
from evaluation.visits import Shopper, run_experiment
from shops import note

from shopplug import Product, Rule, Shop
from shopplug.cli import main
from shopplug.cli.init import PLATFORMS
from shopplug.hooks import Hooks
from shopplug.store.leases import lease
from shopplug.web.admin import figures, tasks

HOSTILE = '<script>alert("x")</script>'


def test_every_page_of_a_new_shop_works_and_owns_up_to_simulated_traffic(shop):
    merchant = Merchant(shop).logs_in()
    assert not any("simulated" in merchant.reads(page) for page in PAGES)
    note(shop, "simulated", True, 0)
    assert all(
        "is simulated" in merchant.reads(page) for page in (*PAGES, "/report.csv")
    )


def test_shop_text_stays_text(kitchen):
    kitchen.upsert_products(
        [Product("a/b?&", HOSTILE, url="javascript:1", image="javascript:1")]
    )
    kitchen.configure(shop_name=HOSTILE)
    Shopper(kitchen, "v").views(HOSTILE).sees(HOSTILE, tea=HOSTILE).views("tea")
    merchant, page = Merchant(kitchen).logs_in(), "/product?id=a/b%3F%26"
    responses = [merchant.posts(page, pin="mug"), *map(merchant.get, (*PAGES, page))]
    for response in responses:
        assert response.status_code == 200
        assert not re.search("<script|javascript:", response.text)


def test_the_explorer_finds_a_product_by_sku_and_gives_the_evidence(kitchen):
    merchant = Merchant(kitchen).logs_in()
    assert "Linen apron" in merchant.reads("/products?q=AP-S")
    assert "8 orders" in merchant.reads("/product?id=mug&panel=bought_together")
    kitchen.upsert_products([Product("board", available=False)])
    assert "board is sold out" in merchant.reads("/product?id=mug&q=board")


def test_one_click_excludes_a_product_and_another_undoes_it(kitchen):
    def is_shown(page):
        return "tea" in [card.product.id for card in kitchen.recommend(page, 20)]

    merchant = Merchant(kitchen).logs_in()
    merchant.posts("/product?id=mug", pin="tea")
    merchant.posts("/product?id=mug", exclude="tea")
    assert (is_shown("mug"), is_shown("pot")) == (False, True)
    merchant.posts("/product?id=mug", remove=kitchen.rules()[-1].id)
    assert is_shown("mug")
    merchant.posts("/product?id=tea", everywhere="1")
    assert not is_shown("pot")


def test_a_rule_takes_a_products_name_and_days_in_the_shops_time_zone(kitchen):
    kitchen.configure(timezone="Asia/Tokyo")
    merchant = Merchant(kitchen).logs_in()
    page = merchant.posts(
        "/merchandising", action="pin", product="brown TEAPOT", ends="2040-01-01"
    )
    assert "Pin “Brown teapot”" in words(page)
    (rule,) = kitchen.rules()
    assert (rule.product, rule.ends % 86400) == ("pot", 15 * 3600)


def test_the_merchant_teaches_pairs_and_matches_and_sees_what_is_kept_out(kitchen):
    kitchen.upsert_products([Product("card", "<b>Gift card</b>")])
    merchant = Merchant(kitchen).logs_in()
    merchant.posts("/merchandising", action="offer", category="Tea", on_category="Cups")
    said = words(merchant.posts("/merchandising", action="match", attribute="brand"))
    assert "Offer category Tea with category Cups" in said
    assert "Match cards to the page" in said
    assert "Gift card" in said
    assert "It is a gift card." in said


def test_a_mistake_in_a_form_is_explained_and_loses_nothing(kitchen):
    merchant = Merchant(kitchen).logs_in()
    for said, form in {
        "Several products match": {"action": "boost", "product": "teapot"},
        "Write a date": {"action": "boost", "starts": "9999-99-99"},
        "must be a number": {"action": "boost", "amount": "lots"},
    }.items():
        response = merchant.posts("/merchandising", brand="Clay", **form)
        assert (response.status_code, said in words(response)) == (400, True)
        assert 'value="Clay"' in response.text
    for form in (
        {"diversity": "7"},
        {"remove": "9" * 30},
        {"remove": "x"},
        {"action": "?"},
    ):
        assert merchant.posts("/merchandising", **form).status_code == 400
    assert not kitchen.rules()


def test_weights_are_saved_and_say_when_the_server_overrides_them(kitchen, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_CATEGORY_WEIGHT", "2")
    merchant = Merchant(Shop(kitchen.path)).logs_in()
    page = merchant.posts("/merchandising", diversity="0.5", free_shipping="12345.67")
    assert "Fixed by SHOPPLUG_CATEGORY_WEIGHT" in words(page)
    assert 'value="12345.67"' in page.text
    assert (kitchen.settings.diversity, tasks.latest(kitchen)) == (0.5, None)
    with lease(kitchen.store, tasks.WORK):
        assert "next training" in words(
            merchant.posts("/merchandising", brand_weight="3")
        )


def test_opportunities_count_only_what_was_missed(kitchen, clock):
    hooks = Hooks(kitchen)
    hooks.on_product_page("early", "apron")
    kitchen.upsert_products(
        [Product("apron", available=False), Product("cup", hidden=True)]
    )
    for visitor, product in ("a", "apron"), (None, "AP-S"), ("b", "cup"), ("c", "mug"):
        hooks.on_product_page(visitor, product)
    for visitor in "abc":
        hooks.on_basket(visitor, ["board"])
    hooks.on_order("c", 1, ["board"])
    clock.advance(hours=2)
    hooks.on_basket("still shopping", ["board"])
    page = Merchant(kitchen).logs_in().reads("/opportunities")
    assert re.findall(r"(\w+) €[^€]*? (\d+) (views?|baskets?)", page) == [
        ("apron", "2", "views"),
        ("board", "2", "baskets"),
    ]


def test_a_reminder_can_be_previewed_and_skips_are_explained(kitchen, clock):
    hooks = Hooks(kitchen)
    for visitor, consent in ("ann", True), ("bo", False):
        hooks.on_basket(visitor, ["mug"])
        hooks.on_checkout(visitor, f"{visitor}@example.com", consent)
    clock.advance(hours=2)
    merchant = Merchant(kitchen).logs_in()
    page = merchant.reads("/reminders")
    assert all(said in page for said in ("ann@example.com", "No consent", "SMTP_URL"))
    assert "Blue stoneware mug" in merchant.reads("/reminders/1")
    email = merchant.get("/reminders/1/email")
    assert email.headers["Content-Security-Policy"].startswith("sandbox;")
    assert {
        merchant.get(f"/reminders/{n}").status_code for n in ("7", "x", "9" * 30)
    } == {404}


def test_the_latest_backtest_is_drawn(shop):
    methods = [{"method": "blend", "rate": 0.4, "low": 0.3, "high": 0.5}]
    found = {
        "summary": "Ahead.",
        "tasks": [{"task": "Next", "cases": 9, "methods": methods}],
    }
    note(shop, "backtest", found, 0)
    assert "Automatic blend 40.0%" in Merchant(shop).logs_in().reads("/backtest")


def test_a_task_cut_off_by_a_restart_says_so(shop):
    note(shop, tasks.WORK, ["Training", "running", ""], 0)
    assert "The server restarted" in Merchant(shop).logs_in().reads("/data")


def test_a_backlog_is_owned_up_to_and_no_partial_figure_is_given(shop, monkeypatch):
    merchant = Merchant(shop).logs_in()
    Shopper(shop, "ann").views("mug").clicks("tea").buys(tea=77)
    with monkeypatch.context() as patched:
        patched.setattr(figures, "_PATIENCE", -1)
        first = merchant.get("")
        assert "Counting your figures" in first.text and "Refresh" in first.headers
        assert "€77.00" not in first.text
        assert merchant.get("/report.csv").status_code == 303
    later = merchant.get("")
    assert ("€77.00" in later.text, "Refresh" in later.headers) == (True, False)


def test_stop_from_an_old_tab_leaves_a_later_experiment_and_says_so(shop):
    first = shop.start_experiment("none", "blend")
    shop.stop_experiment()
    later = shop.start_experiment("grid", "list")
    page = Merchant(shop).logs_in().posts("/experiments", stop=first.id)
    assert ("had already stopped" in page.text, shop.experiment) == (True, later)


def test_a_winner_is_adopted_with_a_click(shop, clock):
    shop.start_experiment("blend", "text")
    assert Merchant(shop).logs_in().posts("/experiments", adopt=1).status_code == 400
    run_experiment(shop, clock, visitors=(300, 300), buyers=(10, 80))
    merchant = Merchant(shop).logs_in()
    assert "Use “Similar wording” for everyone" in merchant.reads("/experiments")
    merchant.posts("/experiments", adopt=1)
    assert (shop.settings.method, shop.experiment) == ("text", None)


def test_search_minds_neither_case_nor_accents_and_reads_subcategories(kitchen):
    kitchen.upsert_products(
        [Product("c1", "Crème brûlée dish", subcategory="Ramekins")]
    )
    merchant = Merchant(kitchen).logs_in()
    for asked in ("creme BRULEE", "crème", "ramekin"):
        assert "Crème brûlée dish" in merchant.reads(f"/products?q={asked}")
    assert "Linen apron" in merchant.reads("/products?q=ap-s")


def test_settings_are_edited_and_a_mistake_is_named_by_its_label(shop):
    merchant = Merchant(shop).logs_in()
    form = {"shop_name": "Teas", "currency": "eur", "timezone": "Dublin"}
    refused = merchant.posts("/settings", **form)
    assert "Time zone cannot be 'Dublin'" in words(refused)
    assert ('value="Teas"' in refused.text, shop.settings.shop_name) == (True, "")
    form |= {"timezone": "Europe/Dublin", "public_url": "https://other.example"}
    merchant.posts("/settings", **form)
    saved = shop.settings
    assert (saved.shop_name, saved.currency, saved.public_url) == ("Teas", "EUR", "")


def test_a_pin_shows_on_the_tab_that_it_was_made_on_or_is_not_offered(kitchen):
    kitchen.upsert_products([Product("towel", available=False)])
    merchant, page = Merchant(kitchen).logs_in(), "/product?id=mug&panel="
    before = kitchen.recommend("mug")
    merchant.posts(f"{page}replacement", pin="board")
    first = kitchen.recommend("mug", kind="replacement", placement="replacement")[0]
    assert (first.product.id, kitchen.recommend("mug")) == ("board", before)
    assert 'name="pin"' not in merchant.get(f"{page}similar&q=board").text
    assert 'name="pin" value="towel"' not in merchant.get(f"{page}auto&q=towel").text
    assert merchant.posts(f"{page}similar", pin="board").status_code == 400
    assert merchant.posts(f"{page}auto", pin="towel").status_code == 400


def test_a_rule_says_what_it_really_acts_on(kitchen):
    merchant = Merchant(kitchen).logs_in()

    def adding(**form):
        return words(merchant.posts("/merchandising", action="exclude", **form))

    assert "is one variant of “Linen apron”" in adding(product="AP-S")
    assert "at least 20 and at most 5" in adding(min_price="20", max_price="5")
    assert not kitchen.rules()
    assert "matches 3 products" in adding(brand="clay")
    assert "matches nothing" in adding(brand="Clai")
    assert "matches nothing" in adding(brand="Leaf", on_brand="Clai")
    kitchen.add_rule(Rule("exclude", "AP-S"))
    assert "Exclude “Linen apron” (" in merchant.reads("/product?id=apron")


def test_the_command_and_the_dashboard_mean_the_same_days(kitchen):
    kitchen.configure(timezone="Asia/Tokyo")
    rule = ["rules", "boost", "--brand=Clay", "--ends=2040-01-01"]
    said = CliRunner().invoke(main, [*rule, "--db", str(kitchen.path)]).output
    assert "until 2040-01-02 00:00 JST" in said
    form = {"action": "boost", "brand": "Clay", "ends": "2040-01-01"}
    Merchant(kitchen).logs_in().posts("/merchandising", **form)
    assert len(kitchen.rules()) == 1


def test_an_unknown_currency_and_a_sender_without_an_address_are_refused(shop):
    merchant = Merchant(shop).logs_in()
    assert "Currency cannot be" in words(merchant.posts("/settings", currency="XYZ"))
    assert "Sender cannot be" in words(merchant.posts("/settings", mail_from="bob"))
    assert (shop.settings.currency, shop.settings.mail_from) == ("", "")


def test_part_of_a_word_chooses_no_product_for_a_rule(shop):
    names = {"bass": "Player Jazz Bass", "horn": "Bassoon", "cafe": "Café stool"}
    shop.upsert_products([Product(*one) for one in names.items()])
    merchant = Merchant(shop).logs_in()

    def pinning(**form):
        return words(merchant.posts("/merchandising", action="pin", **form))

    assert "part of a word, as in Player Jazz Bass (bass)" in pinning(product="zz")
    assert "part of a word" in pinning(product="horn", on_product="zz")
    assert not shop.rules()
    pinning(product="BASS player")
    pinning(product="stool cafe")
    assert [rule.product for rule in shop.rules()] == ["bass", "cafe"]


def test_a_new_shop_is_told_how_to_connect_in_the_dashboards_words(shop):
    merchant = Merchant(shop).logs_in()
    said = merchant.reads("/setup")
    assert all(f"shopplug init {platform}" in said for platform in PLATFORMS)
    assert '<script data-shopplug-src="http://localhost/shopplug/widget.js"' in said
    assert '<shopplug-panel product="ID">' in said
    for page in ("/setup", "/reminders"):
        html = merchant.get(page).text
        link = '<a href="/shopplug/admin/settings">'
        assert f"“Sender” and “Postal address” under {link}" in html
        assert "SHOPPLUG_SMTP_URL" in html
        assert "MAIL_FROM" not in html
