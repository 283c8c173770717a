"""People who share a browser or a cache learn nothing of one another."""

from functools import cache

import pytest
from flask import (
    Flask,
    make_response,
    render_template_string,
    request,
    stream_template_string,
)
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
    id, email = "ann", ANN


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
        "report": lambda: plug.hooks.on_order(
            request.args.get("visitor"),
            request.args.get("number", "1"),
            ["tea"],
            email=request.args.get("email"),
        ),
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


@pytest.mark.parametrize(
    ("visitor", "email", "is_hers"),
    [
        ("shopper", None, False),
        ("shopper", "bob@example.com", False),
        (None, "bob@example.com", False),
        ("pc", "bob@example.com", True),
        ("elsewhere", ANN, True),
        (None, None, True),
    ],
)
def test_an_order_is_the_sessions_only_if_it_names_no_other(
    kitchen, visitor, email, is_hers
):
    _, ann = flask_shop(kitchen)
    ann.get("/report", query_string={"visitor": visitor, "email": email})
    assert kitchen.orders()[-1].customer == ("ann" if is_hers else None)
    assert Hooks(kitchen).on_product_page("shopper", "mug").query.customer is None


def test_registering_under_an_address_shows_no_guests_orders(kitchen, monkeypatch):
    monkeypatch.setattr(User, "id", ANN)
    hooks = Hooks(kitchen)
    hooks.on_order(None, "8", ["pot"], email=ANN)
    hooks.on_order(None, "9", ["mug"], customer=ANN)
    _, eve = flask_shop(kitchen)
    eve.get("/buy")
    assert sorted(shown(eve.get("/shopplug/panel?kind=buy_again").text)) == [
        "mug",
        "tea",
    ]
    assert len(kitchen.recommend(kind="buy_again", customer=ANN)) == 3


def test_what_staff_report_is_its_buyers_or_nobodys(kitchen):
    _, staff = flask_shop(kitchen, is_admin=lambda _: True)
    staff.get("/report")
    Hooks(kitchen).on_sign_in("shopper", "bob")
    staff.get("/report?visitor=shopper&number=2")
    assert [one.customer for one in kitchen.orders()[-2:]] == [None, "bob"]


TAGS = (
    "{{ shopplug_panel(kind='buy_again') }}{{ shopplug_panel(kind='recently_viewed') }}"
)


@pytest.fixture
def app(kitchen):
    """Ann, at the browser "pc", has bought tea and looked at the pot."""
    app = Flask(__name__)
    ShopPlug(
        app,
        kitchen,
        customer=lambda request: request.args.get("who"),
        visitor=lambda request: request.args.get("who") and "pc",
    )
    hooks = Hooks(kitchen)
    hooks.on_order(None, "1", ["tea"], customer="ann")
    hooks.on_product_page("pc", "pot")
    return app


@pytest.mark.parametrize("kept", ["text", "response", "json", "flask-caching"])
def test_no_cache_around_a_tag_keeps_anyones_past(app, kept):
    def page():
        return render_template_string(TAGS)

    views = {
        "text": cache(page),
        "response": cache(lambda: make_response(page())),
        "json": cache(lambda: {"html": page()}),
        "flask-caching": Cache(app, config={"CACHE_TYPE": "SimpleCache"}).cached()(
            page
        ),
    }
    app.add_url_rule("/", "kept", views[kept])
    hers, theirs = map(app.test_client().get, ("/?who=ann", "/"))
    assert hers.headers["Cache-Control"] == "private"
    own = shown(hers.json["html"] if kept == "json" else hers.text)
    assert own == (["pot"] if kept == "flask-caching" else ["tea", "pot"])
    assert not [word for word in ("tea", "pot", "ticket") if word in theirs.text]


def test_no_cache_around_a_tag_keeps_a_shoppers_csrf_token(app, kitchen):
    kitchen.configure(add_url="/add/{id}")
    app.jinja_env.globals["csrf_token"] = lambda: request.args["token"]
    kept = cache(lambda: render_template_string("{{ shopplug_panel('mug') }}"))
    app.add_url_rule("/", "kept", kept)
    first, second = (app.test_client().get(f"/?token={x}") for x in ("t-1", "t-2"))
    assert shown(first.text) == shown(second.text) != []
    assert ("t-1" in first.text, "t-1" in second.text) == (True, False)


def test_a_streamed_page_leaves_her_panels_to_the_browser(app):
    app.get("/")(lambda: stream_template_string(TAGS))
    html = app.test_client().get("/?who=ann").text
    assert (html.count("<shopplug-panel"), shown(html)) == (2, [])


def test_an_opt_out_is_kept_when_the_shops_accounts_fail(hooks, shop, monkeypatch):
    page = Page(None, customer=lambda: 1 / 0)
    monkeypatch.setattr("shopplug.widget.page.FINDERS", [lambda: page])
    hooks.on_checkout("pc", ANN, False)
    (address,) = export_personal_data(shop, email=ANN)["addresses"]
    assert not address["consent"]
