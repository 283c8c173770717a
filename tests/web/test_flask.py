"""The Flask extension and its tags."""

import runpy
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from flask import Flask, render_template_string, request, session
from serving import beacon, ids, rows, shown
from shops import sell

from shopplug import Product, Rule, Shop
from shopplug.evaluation.report import build_report
from shopplug.flask import ShopPlug
from shopplug.hooks import Hooks
from shopplug.testing import due_reminders


def host(shop, template, folder=None, **options):
    """A shop's own application, whose one page asks to be cached."""
    app = Flask(__name__, template_folder=folder)
    app.secret_key = "test"
    ShopPlug(**options).init_app(app, shop)

    @app.get("/")
    def page():
        html = render_template_string(template, hooks=Hooks(shop), session=session)
        return html, {"Cache-Control": "public, max-age=60, s-maxage=600"}

    return app.test_client()


def test_each_tag_shows_the_shops_panel_and_counts_one_impression(kitchen):
    expected = {
        "panel('mug')": ("product", kitchen.recommend("mug")),
        "panel(kind='bestsellers')": ("home", kitchen.recommend(kind="bestsellers")),
        "basket_panel(['pot'])": ("basket", kitchen.recommend_for_basket(["pot"])),
        "checkout_panel(['pot'], 2)": (
            "checkout",
            kitchen.recommend_for_basket(["pot"], 2),
        ),
        "replacement_panel('mug')": (
            "replacement",
            kitchen.recommend("mug", kind="replacement"),
        ),
    }
    for tag, (_, cards) in expected.items():
        assert shown(host(kitchen, f"{{{{ shopplug_{tag} }}}}").get("/").text) == ids(
            cards
        )
    assert rows(kitchen, "impressions", "placement") == [
        (p,) for p, _ in expected.values()
    ]


def test_each_page_shows_the_variant_that_is_pinned_to_it(shop):
    sizes = [Product("s", price="10", url="/s"), Product("l", price="99", url="/l")]
    shop.upsert_products([Product("a"), Product("b"), Product("tee", variants=sizes)])
    shop.add_rule(Rule("pin", "s", on_product="a"))
    shop.add_rule(Rule("pin", "l", on_product="b"))
    client = host(shop, "{{ shopplug_panel(request.args.product, 1) }}")
    for path in ("/", "/shopplug/panel"):
        for page, price, link in [("a", "10.00", '"/s"'), ("b", "99.00", '"/l"')]:
            html = client.get(f"{path}?product={page}&count=1").text
            assert price in html
            assert link in html


@pytest.mark.parametrize("kind", ["auto", "similar", "bestsellers"])
def test_a_category_and_a_brand_narrow_any_panel(kitchen, kind):
    sell(kitchen, *["mug-red", "mug-tin"] * 2)
    kitchen.train()
    kitchen.add_rule(Rule("pin", "towel"))
    client = host(kitchen, "{{ shopplug_panel(**request.args) }}")
    for path in ("/", "/shopplug/panel"):
        mugs = client.get(f"{path}?category=mugs&kind={kind}").text
        assert sorted(shown(mugs)) == ["mug", "mug-red", "mug-tin"]
        assert 'data-placement="category"' in mugs
        both = client.get(f"{path}?product=mug&category=Mugs&brand=Clay&kind={kind}")
        assert shown(both.text) == ["mug-red"]
    assert ids(kitchen.recommend_for_basket(["cup"], brand="Fine")) == ["cup-gold"]
    assert kitchen.recommend(category="Boats") == []


def test_a_placement_of_the_shops_own_has_rules_and_a_row_in_the_report(kitchen, clock):
    kitchen.add_rule(Rule("pin", "board", placement="thank-you"))
    client = host(kitchen, "{{ shopplug_panel(placement='thank-you') }}")
    assert [shown(client.get("/").text)[0] for _ in range(2)] == ["board"] * 2
    cards = [{"product": "tea", "source": "similar"}]
    for n in range(20):
        beacon(client, {"type": "impression", "placement": f"p{n}", "cards": cards})
    clock.advance(5)
    placements = build_report(kitchen)["panels"]["placements"]
    counted = [(one["placement"], one["impressions"]) for one in placements]
    assert (counted[:2], len(counted)) == ([("all others", 6), ("thank-you", 2)], 16)


def test_a_deferred_tag_says_which_options_it_cannot_keep(kitchen, caplog):
    tag = "{{ shopplug_panel('mug', method='text', deferred=true) }}"
    assert "<shopplug-panel" in host(kitchen, tag).get("/").text
    assert "deferred tag takes no method" in caplog.text


def test_later_panels_leave_the_pages_product_and_what_was_viewed_alone(kitchen):
    page = """{{ shopplug_panel('mug', 1) }}{{ shopplug_panel(kind='bestsellers') }}
    {{ shopplug_panel(kind='recently_viewed', viewed=['tea']) }}"""
    found = shown(host(kitchen, page).get("/").text)
    assert (found[0], found[-1], "mug" in found) == ("tea", "tea", False)


def test_two_panels_on_a_page_repeat_no_product(kitchen):
    page = "{{ hooks.on_product_page(none, 'mug', 4) }}{{ shopplug_panel('mug', 4) }}"
    client = host(kitchen, page)
    assert len(set(shown(client.get("/").text))) == 8
    assert client.get("/").text == client.get("/").text


@pytest.mark.parametrize(
    "call",
    ["panel(missing)", "panel('mug', 'x')", "panel('mug', colour=1)", "panel([1])",
     "panel('mug', layout='pile')", "basket_panel(3.5)", "panel(1, 2, 3)",
     "replacement_panel()"],
)  # fmt: skip
def test_a_mistaken_tag_leaves_the_page_standing(kitchen, call):
    assert host(kitchen, f"a{{{{ shopplug_{call} }}}}b").get("/").text == "ab"
    assert len(rows(kitchen, "failures")) == 1


def test_only_a_personal_panel_keeps_its_page_out_of_shared_caches(kitchen):
    anonymous = host(kitchen, "{{ shopplug_panel('mug') }}").get("/")
    assert anonymous.headers["Cache-Control"].startswith("public")
    assert "Set-Cookie" not in anonymous.headers
    for page in ("shopplug_panel('mug', visitor=7)", "hooks.on_product_page(7, 'mug')"):
        personal = host(kitchen, f"{{{{ {page} }}}}").get("/")
        assert personal.headers["Cache-Control"] == "private, max-age=60"


def test_a_deferred_tag_is_the_same_for_everyone_and_records_nothing(kitchen):
    tag = "{{ shopplug_panel('mug', deferred=true) }}"
    response = host(
        kitchen, tag, visitor=lambda request: "ann", url_prefix="/recs"
    ).get("/")
    assert response.text.startswith('<shopplug-panel product="mug"')
    assert 'src="/recs/widget.js"' in response.text
    assert response.headers["Cache-Control"].startswith("public")
    assert rows(kitchen, "impressions") == []


def test_the_hosts_visitor_is_used_by_tags_beacons_and_deferred_panels(kitchen):
    experiment = kitchen.start_experiment("none", "list")
    by_arm = {experiment.arm(str(n)): str(n) for n in range(20)}
    client = host(
        kitchen, "{{ shopplug_panel('mug') }}", visitor=lambda r: r.cookies.get("v")
    )
    client.set_cookie("v", by_arm["list"])
    assert "shopplug-list" in client.get("/").text
    assert "shopplug-list" in client.get("/shopplug/panel?product=mug").text
    client.set_cookie("v", by_arm["none"])
    page = client.get("/").text
    assert shown(page) == []
    assert "widget.js" in page
    beacon(client, {"type": "view", "product": "mug"})
    assert rows(kitchen, "events", "visitor") == [(by_arm["none"],)]


def test_a_crawler_gets_panels_but_leaves_no_trace_through_hooks(kitchen):
    page = "{{ hooks.on_product_page('c', 'mug') }}"
    page += "{{ hooks.on_basket_add('c', 'mug', n=1) }}"
    response = host(kitchen, page).get("/", headers={"User-Agent": "bingbot/2.0"})
    assert len(shown(response.text)) == 9
    assert not any(
        rows(kitchen, table) for table in ("events", "baskets", "impressions")
    )


def test_the_applications_own_template_serves_every_door(kitchen, tmp_path):
    (tmp_path / "shopplug").mkdir()
    (tmp_path / "shopplug/panel.html").write_text(
        '{% extends "default/panel.html" %}'
        "{% block card %}[{{ card.product.brand }}]{% endblock %}"
    )
    client = host(kitchen, "{{ shopplug_panel('mug') }}", tmp_path)
    assert "[Leaf]" in client.get("/").text
    assert "[Leaf]" in client.get("/shopplug/panel?product=mug").text


def test_add_buttons_carry_each_visitors_own_csrf_token(kitchen):
    kitchen.configure(add_url="/add/{id}")
    client = host(kitchen, "{{ shopplug_panel('mug') }}")
    client.application.jinja_env.globals["csrf_token"] = lambda: request.args["t"]
    for token in ("one", "two"):
        response = client.get(f"/?t={token}")
        assert f'name="csrf_token" value="{token}"' in response.text
        assert response.cache_control.private


def test_two_applications_in_one_process_keep_to_their_own_shops(kitchen, tmp_path):
    other = Shop(tmp_path / "other.db")
    other.upsert_products([Product("hat")])
    clients = [
        host(shop, "{{ shopplug_panel('mug', 1) }}") for shop in (kitchen, other)
    ]
    assert [shown(client.get("/").text) for client in clients] == [["tea"], ["hat"]]


def test_the_example_shop_reminds_restores_and_sells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOPPLUG_SECRET", "example")
    example = runpy.run_path(Path(__file__).parents[2] / "examples/flask_shop.py")
    app, shop = example["app"], example["shop"]
    assert app.test_cli_runner().invoke(args=["shopplug", "tick"]).exit_code == 0
    laptop, phone = app.test_client(), app.test_client()
    assert shown(laptop.get("/product/mug").text)[0] == "red-mug"
    assert "tea" not in shown(laptop.post("/add/tea-250", follow_redirects=True).text)
    laptop.post("/checkout", data={"email": "ann@example.com", "remind": "on"})
    laptop.post("/sign-in", data={"name": "ann"}, follow_redirects=True)
    (email,) = due_reminders(Shop(shop.path, clock=lambda: time.time() + 90))
    example["send"](email)
    assert b"250 g" in next(Path("example-mail").iterdir()).read_bytes()
    for _ in range(2):
        restored = phone.post(urlsplit(email.restore_url).path, follow_redirects=True)
        assert "Basket: 1 × tea-250" in restored.text
    phone.post("/order")
    assert [str(order.total) for order in shop.orders()] == ["11.00"]
    assert "already been ordered" in laptop.get(urlsplit(email.restore_url).path).text


def test_endpoints_have_names_and_refuse_in_their_own_words(kitchen):
    client = host(kitchen, "{{ url_for('shopplug.admin.overview') }}", url_prefix="/r")
    client.application.register_error_handler(400, lambda _: ("The host's page", 400))
    assert client.get("/").text == "/r/admin"
    assert client.get("/r/panel?count=0").text.startswith("count must be")
