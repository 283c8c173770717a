"""GET /panel, the script and the stylesheet."""

import gzip
import multiprocessing
import threading
import time
from pathlib import Path

import pytest
from serving import ANN, app, beacon, client, ids, rows, shown, write_lock  # noqa: F401
from shops import sell

from shopplug import Product, Rule, Shop, cache
from shopplug.flask import create_app
from shopplug.hooks import Hooks
from shopplug.records import ProductsWithdrawn
from shopplug.store.bell import DOUBT
from shopplug.web import limits

# ruff: noqa: F811


def panel(client, query, **options):
    return client.get(f"/shopplug/panel?{query}", **options)


def test_the_panel_is_the_shops_own_for_a_product_or_a_basket(client, kitchen):
    assert shown(panel(client, "product=mug").text) == ids(kitchen.recommend("mug"))
    basket = ids(kitchen.recommend_for_basket(["mug", "pot"], 3))
    assert shown(panel(client, "basket=mug&basket=pot&count=3").text) == basket
    assert len(shown(panel(client, "product=unheard-of").text)) == 8


def test_a_short_panel_causes_no_write_and_no_training(client, kitchen):
    model, before = kitchen.model_path.stat(), kitchen.store.db.conn.total_changes
    with write_lock(kitchen):
        assert (
            len(shown(panel(client, f"product=mug&count=48&visitor={ANN}").text)) == 13
        )
    assert kitchen.store.db.conn.total_changes == before
    assert not kitchen.store.spool.ordered
    assert kitchen.model_path.stat().st_mtime_ns == model.st_mtime_ns


def test_a_cached_panel_loses_a_sold_out_product_at_once(client, kitchen):
    assert "tea" in shown(panel(client, "product=mug").text)
    kitchen.upsert_products([Product("tea", available=False)])
    assert "tea" not in shown(panel(client, "product=mug").text)


def test_the_cache_of_panels_is_bounded(kitchen, monkeypatch):
    monkeypatch.setattr("shopplug.widget.cache.ROOM", 20_000)
    app = create_app(kitchen)
    for n in range(30):
        panel(app.test_client(), f"product=mug&title={n}")
    assert 0 < len(app.extensions["shopplug"].hooks.builder._cache._pages) < 5


def test_baskets_do_not_push_the_panels_of_pages_out(kitchen, monkeypatch):
    monkeypatch.setattr("shopplug.widget.cache.ROOM", 20_000)
    client = create_app(kitchen).test_client()
    before = panel(client, "product=mug").text
    for n in range(30):
        panel(client, f"basket=mug&basket=pot&title={n}")
    monkeypatch.delattr("shopplug.widget.markup.section")
    assert panel(client, "product=mug").text == before


@pytest.mark.parametrize("bell", ["rings", "cannot be made"])
def test_another_workers_change_shows_on_the_next_request(kitchen, monkeypatch, bell):
    monkeypatch.setattr("shopplug.store.bell.DOUBT", 1e9)
    if bell != "rings":
        Path(f"{kitchen.path}.bell").mkdir()
    client = create_app(Shop(kitchen.path, clock=kitchen.clock)).test_client()

    def now():
        return panel(client, "product=mug").text

    assert "77.50" not in now()
    kitchen.upsert_products([Product("tea", price="77.50")])
    assert "77.50" in now()
    kitchen.record(ProductsWithdrawn(at=kitchen.clock(), ids=["tea"]))
    assert "tea" not in shown(now())
    kitchen.add_rule(Rule("pin", "apron", on_product="mug"))
    assert shown(now())[0] == "apron"
    sell(kitchen, *["mug board"] * 200)
    before = now()
    kitchen.train()
    assert now() != before


def test_a_change_that_rings_no_bell_is_soon_noticed(client, kitchen):
    before = panel(client, "product=mug").text
    kitchen.model_path.unlink()
    time.sleep(2 * DOUBT)
    assert panel(client, "product=mug").text != before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("lock", [cache._writing, limits._counting])
def test_a_child_forked_while_a_thread_holds_a_lock_can_serve(client, lock):
    held = threading.Event()

    def hold():
        with lock:
            held.set()
            time.sleep(0.2)

    def serve():
        assert shown(panel(client, "product=mug").text)
        assert beacon(client, {"type": "view", "product": "mug"}).status_code == 204

    threading.Thread(target=hold).start()
    held.wait()
    child = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_an_anonymous_panel_sets_no_cookie_and_a_personal_one_is_not_cached(
    client, kitchen
):
    experiment = kitchen.start_experiment("carousel", "list")
    for query in ("viewed=pot", f"visitor={ANN}"):
        personal = panel(client, f"product=mug&{query}")
        assert personal.headers["Cache-Control"] == "private, no-store"
    assert f"shopplug-{experiment.arm(ANN)}" in personal.text
    anonymous = panel(client, "product=mug")
    assert "shopplug-grid" in anonymous.text
    assert "Set-Cookie" not in anonymous.headers


@pytest.mark.parametrize("visitor", [ANN, "42"])
def test_naming_a_visitor_reveals_nothing_of_their_history(client, kitchen, visitor):
    query = f"kind=recently_viewed&visitor={visitor}"
    before = panel(client, query).text
    Hooks(kitchen).on_product_page(visitor, "apron")
    assert panel(client, query).text == before


@pytest.mark.parametrize(
    "hint",
    [
        "AP-S",
        "https://www.shop.example/p/apron/?utm_source=mail#top",
        "https://shop.example/fr/collections/all/products/apron?variant=1",
    ],
)
def test_a_page_is_recognised_by_its_sku_or_its_address(client, hint):
    found = client.get("/shopplug/panel", query_string={"hint": ["nothing", hint]})
    assert found.text == panel(client, "product=apron").text


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("https://shop.example", 200),
        ("https://blog.example", 200),
        ("http://localhost", 200),
        ("https://shop.example.evil.test", 403),
        ("http://shop.example", 403),
        ("null", 403),
    ],
)
def test_only_the_shops_origins_are_served(client, kitchen, origin, status):
    kitchen.configure(origins=["https://Blog.example:443/news"])
    panel(client, "product=mug")
    response = panel(client, "product=mug", headers={"Origin": origin})
    assert response.status_code == status
    allowed = response.headers.get("Access-Control-Allow-Origin")
    assert allowed == (origin if status == 200 else None)


@pytest.mark.parametrize(
    "query",
    ["count=0", "count=49", "count=²", "kind=best", "layout=pile", "total=lots",
     "title=" + "x" * 201, "product=" + "x" * 256, "basket=a&" * 201, "x" * 8001],
    ids=lambda query: query[:12],
)  # fmt: skip
def test_a_bad_query_is_refused_in_plain_words(client, query):
    response = panel(client, query)
    assert response.status_code in (400, 414)
    assert response.mimetype == "text/plain"


@pytest.mark.parametrize("platform", ["other", "shopify", "woocommerce"])
def test_the_script_with_its_styles_is_under_7_kb_gzipped(client, kitchen, platform):
    kitchen.configure(platform=platform)
    headers = {"Accept-Encoding": "gzip"}
    response = client.get("/shopplug/widget.js", headers=headers)
    assert len(response.data) < 7000
    assert b".shopplug-card" in gzip.decompress(response.data)
    headers["If-None-Match"] = response.headers["ETag"]
    assert client.get("/shopplug/widget.js", headers=headers).status_code == 304


def test_the_index_page_shows_what_to_paste_and_records_nothing(client, kitchen):
    page = client.get("/").text
    assert "http://localhost/shopplug/widget.js" in page
    assert len(shown(page)) == 4
    assert rows(kitchen, "impressions") == []
