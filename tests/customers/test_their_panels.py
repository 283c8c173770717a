"""A shop where coffee runs out monthly, and a laptop is bought once."""

import random
import shutil

import pytest
from admin.merchant import Merchant, password, words  # noqa: F401
from browsing import browser, live, page  # noqa: F401
from conftest import START, Clock
from flask import Flask, render_template_string
from flask_login import LoginManager, UserMixin, login_user, logout_user
from serving import SECRET, shown
from shops import ids
from storefront import shown_in, site  # noqa: F401

from shopplug import Order, Product, Shop
from shopplug.evaluation.backtest import backtest
from shopplug.flask import ShopPlug, create_app
from shopplug.hooks import Hooks, RemoteHooks
from shopplug.privacy import erase_personal_data
from shopplug.signing import customer_token

# ruff: noqa: F811

DAY = 86400
COFFEES = ["Kenya", "Brazil", "Java", "Peru", "Sumatra", "Congo"]
SNACKS = ["almond", "ginger", "lemon", "oat", "rye", "fig", "plum", "date", "lime"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("regulars") / "shop.db", clock=Clock())
    shop.upsert_products(
        [
            *(Product(x, f"{x} coffee beans", price=9) for x in COFFEES),
            *(Product(x, f"{x} biscuits", price=3) for x in SNACKS),
            Product("laptop", "Zephyr 14 laptop", price=900),
            Product("laptop-2", "Boreal 16 laptop", price=1200),
            Product("sleeve", "Laptop sleeve", price=25),
            Product("milk", "Oat milk", price=2),
        ]
    )
    chance, orders = random.Random(0), []
    for who in range(80):
        coffee, snack = chance.choice(COFFEES), chance.choice(SNACKS)
        shift = chance.randrange(3)
        for step in range(18):
            lines = ["milk", snack] + [coffee] * (step % 3 == shift)
            lines += ["laptop"] * (step == 2 and who % 4 == 0)
            at = START - (180 - 10 * step - chance.random()) * DAY
            orders.append(Order(f"{who}-{step}", lines, at, customer=f"c{who}"))
    shop.add_orders(orders)
    shop.train()
    return shop


@pytest.fixture
def regulars(shop, trained):
    trained.store.db.conn.backup(shop.store.db.conn)
    shutil.copy(trained.model_path, shop.model_path)
    return shop


def buys(shop, customer, *lines):
    number = f"new-{len(shop.orders())}"
    assert Hooks(shop).on_order(None, number, lines, customer=customer)


def test_coffee_returns_when_it_is_due(regulars, clock):
    buys(regulars, "bob", "Java")
    clock.advance(days=29)
    buys(regulars, "bob", "Peru")
    cards = regulars.recommend(kind="buy_again", customer="bob")
    found = [(card.product.id, card.source) for card in cards]
    assert found == [("Java", "due"), ("Peru", "bought_before")]


def test_a_laptop_is_not_offered_again_and_its_sleeve_is(regulars):
    assert "laptop" in ids(regulars.recommend("laptop-2", customer="ann"))
    buys(regulars, "ann", "laptop")
    assert regulars.recommend(kind="buy_again", customer="ann") == []
    assert "laptop" not in ids(regulars.recommend("laptop-2", customer="ann"))
    cards = regulars.recommend(n=4, kind="for_you", customer="ann")
    reasons = {card.product.id: card.reason for card in cards}
    assert reasons["sleeve"] == "Because you bought Zephyr 14 laptop"
    assert not reasons.keys() & {"laptop", "laptop-2"}
    assert "has Zephyr" in regulars.why_not("laptop", "sleeve", customer="ann")


@pytest.mark.parametrize("snack", ["fig", "rye"])
def test_a_basket_remembers_their_usual(regulars, clock, snack):
    for _ in range(4):
        buys(regulars, "ann", "milk", snack)
        clock.advance(days=10)
    (card,) = regulars.recommend_for_basket(["milk"], 1, customer="ann")
    assert (card.product.id, card.source) == (snack, "due")
    regulars.upsert_products([Product(snack, available=False)])
    assert snack not in ids(regulars.recommend(kind="for_you", customer="ann"))


def test_a_reminder_draws_on_the_past_of_its_address(regulars, clock):
    hooks = Hooks(regulars)
    for number in range(4):
        hooks.on_order(None, number, ["milk", "plum"], email="ann@example.com")
        clock.advance(days=10)
    hooks.on_basket("v", ["milk"])
    hooks.on_checkout("v", "ann@example.com", True)
    assert ids(hooks.on_abandoned_basket("v").recommendations)[0] == "plum"


def test_a_stranger_gets_the_visit_and_then_bestsellers(kitchen):
    asked = {"kind": "for_you", "customer": "nobody"}
    assert ids(kitchen.recommend(n=2, **asked)) == ids(
        kitchen.recommend(n=2, kind="bestsellers")
    )
    assert ids(kitchen.recommend(viewed=["pot"], **asked))[0] == "strainer"
    assert kitchen.recommend(kind="buy_again", customer="nobody") == []


@pytest.mark.parametrize("is_trained", [False, True])
def test_an_order_counts_at_once_in_every_worker_until_it_is_erased(
    request, shop, clock, is_trained
):
    if is_trained:
        request.getfixturevalue("kitchen")
    other = Shop(shop.path, clock=clock)
    shop.upsert_products([Product("new"), Product("new-s", parent="new")])
    assert other.recommend(kind="buy_again", customer=7) == []
    buys(shop, 7, "new-s", "unknown")
    assert ids(other.recommend(kind="buy_again", customer=7)) == ["new"]
    assert ids(other.recommend(kind="for_you", customer=7))[0] == "new"
    erase_personal_data(shop, customer=7)
    assert other.recommend(kind="buy_again", customer=7) == []


def test_only_a_signed_token_names_a_customer(kitchen, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SECRET", SECRET)
    kitchen.configure(shop_name="Reloaded")
    buys(kitchen, "a.b", "tea")
    client, url = create_app(kitchen).test_client(), "/shopplug/panel?kind=buy_again"
    token = customer_token(SECRET, "a.b")
    for answer in (client.post(url, data=token), client.get(f"{url}&customer={token}")):
        assert shown(answer.text) == ["tea"]
        assert answer.headers["Cache-Control"] == "private, no-store"
    others = customer_token(SECRET, "c").replace("c.", "a.b.", 1)
    expired, foreign = customer_token(SECRET, "a.b", -1), customer_token("x", "a.b")
    for wrong in ("", "a.b", "é", others, expired, foreign):
        assert shown(client.post(url, data=wrong).text) == []


def test_the_widget_sends_the_pages_token(site, page, kitchen, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SECRET", SECRET)
    kitchen.configure(shop_name="Reloaded")
    buys(kitchen, "ann", "tea")
    meta = f'<meta name="shopplug-customer" content="{customer_token(SECRET, "ann")}">'
    site.open(f'{meta}<shopplug-panel kind="buy_again"></shopplug-panel>')
    assert shown_in(page) == ["tea"]


def test_remote_hooks_sign_in_too(kitchen, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOPPLUG_SECRET", SECRET)
    kitchen.configure(shop_name="Reloaded")
    with live(create_app(kitchen)) as url:
        hooks = RemoteHooks(url, SECRET, timeout=10, outbox=tmp_path)
        hooks.on_sign_in("v", "ann")
        hooks.on_order("v", "1", ["towel"])
        assert "You have bought this before" in hooks.on_sign_in("w", "ann").render()


def test_flask_login_needs_no_call(kitchen):
    class User(UserMixin):
        id = 7

    app = Flask(__name__)
    app.secret_key = "test"
    plug = ShopPlug(app, kitchen)
    LoginManager(app).user_loader(lambda _: User())
    actions = {
        "in": lambda: login_user(User()),
        "buy": lambda: plug.hooks.on_order(None, "1", ["tea"]),
        "out": logout_user,
    }

    @app.get("/<action>")
    def act(action):
        actions.get(action, dict)()
        return render_template_string("{{ shopplug_panel(kind='buy_again') }}")

    ann = app.test_client()
    ann.get("/in")
    bought = ann.get("/buy")
    assert (shown(bought.text), bought.headers["Cache-Control"]) == (["tea"], "private")
    assert shown(app.test_client().get("/look").text) == []
    assert shown(ann.get("/out").text) == []


def test_the_backtest_says_what_knowing_them_adds(trained):
    result = backtest(trained, n=2, quick=True)
    for task in result.tasks[-2:]:
        assert "returning customer" in task.title
        assert task.first["blend"].ahead_of == ("anonymous",)
    assert "knowing them takes the hit rate" in result.summary


def test_the_dashboard_shows_a_customers_panels(regulars):
    merchant = Merchant(regulars).logs_in()
    said = words(merchant.posts("/customers", customer="c1"))
    assert "In all 18 of this customer's orders" in said
    assert "No order of theirs" in words(merchant.posts("/customers", customer="<x>"))


def test_evidence_reads_well_for_one_order_long_ago(regulars, clock):
    def evidence():
        return words(Merchant(regulars).logs_in().posts("/customers", customer="bob"))

    buys(regulars, "bob", "milk")
    clock.advance(hours=1)
    assert "In this customer's only order. Hardly any of its usual" in evidence()
    clock.advance(days=20)
    assert "2.0 times its usual interval" in evidence()
    clock.advance(days=40)
    assert "far longer ago than its usual interval" in evidence()


@pytest.mark.parametrize("several", [False, True])
def test_a_second_machine_is_for_them_only_where_people_buy_several(shop, several):
    machines = ["Pro", "Mini"]
    shop.upsert_products(
        [
            *(Product(x, f"Espresso machine {x}", price=500) for x in machines),
            *(Product(x, f"{x} coffee beans", price=9) for x in COFFEES),
        ]
    )
    orders = []
    for who in range(60):
        for step in range(5):
            lines = [COFFEES[who % 6]]
            if step == 0 or (step == 3 and several and who % 3 == 0):
                lines.append(machines[(who + step) % 2])
            at = START - (160 - 30 * step) * DAY
            orders.append(Order(f"{who}-{step}", lines, at, customer=f"c{who}"))
    shop.add_orders(orders)
    shop.train()
    buys(shop, "ann", "Pro", "Java")
    assert ("Mini" in ids(shop.recommend(kind="for_you", customer="ann"))) == several
    assert "Mini" in ids(shop.recommend("Pro", customer="ann"))
