"""People who share a browser or a cache learn nothing of one another."""

import pytest
from flask import Flask, render_template_string, request
from flask_caching import Cache
from flask_login import LoginManager, UserMixin, login_user, logout_user
from serving import shown
from shops import ids

from shopplug.flask import ShopPlug
from shopplug.hooks import Hooks
from shopplug.privacy import erase_personal_data, export_personal_data
from shopplug.reminders import survey
from shopplug.store import baskets
from shopplug.widget.page import Page

ANN = "ann@example.com"


@pytest.fixture
def hooks(kitchen):
    """Ann is signed in at the browser "pc", and has left a mug and her address."""
    hooks = Hooks(kitchen)
    hooks.on_sign_in("pc", "ann")
    str(hooks.on_product_page("pc", "mug"))
    hooks.on_basket("pc", ["mug"])
    hooks.on_checkout("pc", ANN, True)
    return hooks


def held(shop, visitor):
    return [line.product_id for line in baskets.lines(shop.store.db, visitor)]


def touched(shop, **who):
    found = export_personal_data(shop, **who)
    lines = [line for basket in found["baskets"] for line in basket["lines"]]
    return {row["product_id"] for row in found["events"] + lines}


@pytest.mark.parametrize("next_users", [[None], [None, "bob"], ["bob"]])
def test_the_next_user_starts_afresh(hooks, shop, clock, next_users):
    for customer in next_users:
        hooks.on_sign_in("pc", customer)
    assert hooks.on_product_page("pc", "pot").query.viewed == ()
    hooks.on_basket_add("pc", "tea")
    clock.advance(hours=2)
    assert held(shop, "pc") == ["tea"]
    (due,) = [one.basket for one in survey(shop) if one.due]
    assert [line.product_id for line in due.lines] == ["mug"]


def test_her_basket_and_address_are_back_at_her_next_sign_in(hooks, shop, clock):
    hooks.on_sign_in("pc", None)
    hooks.on_sign_in("pc", "ann")
    assert held(shop, "pc") == ["mug"]
    hooks.on_order("pc", "1", ["mug"])
    clock.advance(days=2)
    hooks.on_basket("pc", ["tea"])
    clock.advance(hours=2)
    (due,) = [one.basket for one in survey(shop) if one.due]
    assert [line.product_id for line in due.lines] == ["tea"]


def test_export_and_erasure_tell_them_apart(hooks, shop):
    hooks.on_sign_in("pc", "bob")
    hooks.on_product_page("pc", "pot")
    hooks.on_sign_in("pc", None)
    assert touched(shop, customer="ann") == touched(shop, email=ANN) == {"mug"}
    assert touched(shop, visitor="pc") == {"mug", "pot"}
    erase_personal_data(shop, customer="ann")
    assert touched(shop, customer="bob") == touched(shop, visitor="pc") == {"pot"}


def test_a_visit_keeps_its_arm_after_the_sign_out(shop):
    test, hooks = shop.start_experiment("blend", "none"), Hooks(shop)
    for n in range(20):
        hooks.on_sign_in(f"pc{n}", n)
        hooks.on_order(f"pc{n}", n, ["tea"])
        hooks.on_sign_in(f"pc{n}", None)
    for order in shop.orders():
        assert test.arm(order.visitor) == test.arm(f"pc{order.id}")


class User(UserMixin):
    id = "ann"


def flask_shop(shop, **callbacks):
    app = Flask(__name__)
    app.secret_key = "test"
    plug = ShopPlug(app, shop, **callbacks)
    LoginManager(app).user_loader(lambda _: User())
    actions = {
        "in": lambda: login_user(User()),
        "look": lambda: plug.hooks.on_product_page("pc", "mug"),
        "out": logout_user,
        "buy": lambda: plug.hooks.on_order("pc", "1", ["tea"]),
    }
    app.get("/<action>")(lambda action: str(bool(actions[action]())))
    ann = app.test_client()
    ann.set_cookie("visitor", "pc")
    ann.get("/in")
    return app, ann


def cookie(_):
    return request.cookies.get("visitor")


@pytest.mark.parametrize("callbacks", [{}, {"visitor": cookie}])
@pytest.mark.parametrize("is_hers", [True, False])
def test_an_order_after_a_logout_is_not_hers_but_a_payments_is(
    kitchen, callbacks, is_hers
):
    app, ann = flask_shop(kitchen, **callbacks)
    ann.get("/look")
    if is_hers:
        app.test_client().get("/buy")
    else:
        ann.get("/out")
        ann.get("/buy")
    bought = ids(kitchen.recommend(kind="buy_again", customer="ann"))
    assert bought == (["tea"] if is_hers else [])


def test_a_view_that_flask_caching_keeps_shows_nobodys_orders(kitchen):
    app = Flask(__name__)
    ShopPlug(app, kitchen, customer=lambda request: request.args.get("who"))
    Hooks(kitchen).on_order(None, "1", ["tea"], customer="ann")

    def page(options=""):
        tag = "{{ shopplug_panel(kind='buy_again'" + options + ") }}"
        return render_template_string(tag)

    cache = Cache(app, config={"CACHE_TYPE": "SimpleCache"})
    app.add_url_rule("/own", "own", page)
    app.add_url_rule("/kept", "kept", cache.cached()(page))
    app.add_url_rule("/shared", "shared", lambda: page(", shared=true"))
    get = app.test_client().get
    found = [shown(get(f"/{to}?who=ann").text) for to in ("own", "kept", "shared")]
    assert found == [["tea"], [], []]


def test_an_opt_out_is_kept_when_the_shops_accounts_fail(hooks, shop, monkeypatch):
    page = Page(None, customer=lambda: 1 / 0)
    monkeypatch.setattr("shopplug.widget.page.FINDERS", [lambda: page])
    hooks.on_checkout("pc", ANN, False)
    (address,) = export_personal_data(shop, email=ANN)["addresses"]
    assert not address["consent"]
