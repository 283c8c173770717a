"""POST /events: what a browser may report, and what it may not."""

import io
import re

import pytest
from serving import ANN, BOB, app, beacon, client, ids, rows  # noqa: F401

from shopplug import Event, Line, Product
from shopplug.hooks import Hooks
from shopplug.records import EventsImported
from shopplug.store import baskets
from shopplug.web import beacon as endpoint
from shopplug.web import limits

# ruff: noqa: F811

VIEW = {"type": "view", "product": "mug"}
CLICK = {"type": "click", "placement": "product", "product": "tea", "source": "similar"}
PUBLIC = "203.0.113.9"


def dump(shop):
    return "\n".join(shop.store.db.conn.iterdump())


def test_an_anonymous_step_is_kept_without_its_address_or_urls(client, kitchen):
    step = {
        "type": "view",
        "hints": ["AP-S"],
        "referrer": "https://shop.example/p/pot?q=me",
    }
    assert beacon(client, step, address=PUBLIC).status_code == 204
    [(visitor, product, previous, sender)] = rows(
        kitchen, "events", "visitor, product_id, previous, sender"
    )
    assert (visitor, product, previous) == (None, "apron", "pot")
    assert 0 <= sender < 4096
    assert PUBLIC not in dump(kitchen)
    assert "q=me" not in dump(kitchen)


def test_a_page_about_no_product_records_no_view(client, kitchen):
    beacon(client, {"type": "view", "hints": ["https://shop.example/about"]})
    assert rows(kitchen, "events") == []


@pytest.mark.parametrize("hooked", [None, "ann", ANN])
@pytest.mark.parametrize("named", [{}, {"visitor": ANN}])
def test_hook_plus_beacon_count_once_and_a_cached_page_still_counts(
    client, kitchen, hooked, named
):
    Hooks(kitchen).on_product_page(hooked, "mug")
    beacon(client, VIEW, **named)
    assert len(rows(kitchen, "events")) == 1
    beacon(client, VIEW, **named)
    assert len(rows(kitchen, "events")) == 2


def test_another_visitors_view_is_no_echo(client, kitchen):
    Hooks(kitchen).on_product_page(ANN, "mug")
    beacon(client, VIEW, visitor=BOB)
    assert rows(kitchen, "events", "visitor") == [(ANN,), (BOB,)]


def test_a_ticket_ties_a_click_to_the_visitor_without_naming_them(
    client, kitchen, clock
):
    html = str(Hooks(kitchen).on_product_page("session-key", "mug"))
    assert "session-key" not in html
    ticket = re.search('ticket="(.*?)"', html)[1]
    beacon(client, CLICK, ticket=ticket)
    beacon(client, CLICK, ticket=ticket[:-24] + "0" * 24)
    clock.advance(days=2)
    beacon(client, CLICK, ticket=ticket)
    assert rows(kitchen, "clicks", "visitor") == [("session-key",), (None,), (None,)]


def test_one_shoppers_many_panels_are_not_many_visitors(client, kitchen, clock):
    for _ in range(30):
        clock.advance(10)
        html = str(Hooks(kitchen).on_product_page("ann", "mug"))
        beacon(
            client, CLICK, ticket=re.search('ticket="(.*?)"', html)[1], address=PUBLIC
        )
    assert rows(kitchen, "clicks", "visitor") == [("ann",)] * 30


def test_global_privacy_control_drops_the_identifier(client, kitchen):
    beacon(client, VIEW, visitor=ANN, headers={"Sec-GPC": "1"})
    assert rows(kitchen, "events", "visitor") == [(None,)]


@pytest.mark.parametrize(
    "headers",
    [
        {"User-Agent": "Mozilla/5.0 (compatible; Googlebot/2.1)"},
        {"User-Agent": "Mozilla/5.0 (compatible; Baiduspider/2.0)"},
        {"Sec-Purpose": "prefetch;prerender"},
    ],
)
def test_crawlers_and_prefetches_make_no_baskets_and_teach_nothing(
    client, kitchen, headers
):
    before = dump(kitchen)
    add = {"type": "add", "product": "mug"}
    assert beacon(client, VIEW, add, visitor=ANN, headers=headers).status_code == 204
    assert dump(kitchen) == before


@pytest.mark.parametrize("disguise", ["anonymous", "one id", "many ids"])
def test_one_visitor_cannot_push_a_product_into_a_panel(
    client, kitchen, clock, disguise
):
    target = ids(kitchen.recommend("mug", 13))[-1]
    pushed = {"type": "view", "product": target, "previous": "mug"}
    basket = {"type": "basket", "lines": [{"product": "mug"}, {"product": target}]}
    for n in range(100):
        clock.advance(hours=1)
        named = {"anonymous": {}, "one id": {"visitor": ANN}}.get(
            disguise, {"visitor": f"sp_{n:032x}"}
        )
        assert (
            beacon(client, VIEW, pushed, basket, address=PUBLIC, **named).status_code
            == 204
        )
    kitchen.train()
    assert target not in ids(kitchen.recommend("mug"))


def test_many_peoples_anonymous_steps_do_teach(client, kitchen, clock):
    target = ids(kitchen.recommend("mug", 13))[-1]
    for n in range(40):
        clock.advance(60)
        step = {"type": "view", "product": target, "previous": "mug"}
        beacon(client, VIEW, step, address=f"203.0.113.{n}")
    kitchen.train()
    assert target in ids(kitchen.recommend("mug", 3))


def test_a_browser_keeps_its_own_basket(client, kitchen):
    lines = [{"product": "mug", "quantity": 2}, {"product": "pot"}]
    changes = [{"type": "add", "product": "tea"}, {"type": "remove", "product": "pot"}]
    beacon(client, {"type": "basket", "lines": lines}, *changes, visitor=ANN)
    kept = baskets.lines(kitchen.store.db, ANN)
    assert kept == [Line("mug", 2), Line("tea")]


def test_a_browser_cannot_reach_a_basket_that_the_shop_reported(client, kitchen, clock):
    hooks = Hooks(kitchen)
    hooks.on_basket("ann", ["mug"], basket_id="basket-0000000017")
    hooks.on_basket(ANN, ["mug"])
    hooks.on_checkout(ANN, "ann@example.com", True)
    clock.advance(5)
    theirs = {"type": "basket", "lines": [{"product": "pot"}]}
    beacon(client, theirs | {"basket_id": "basket-0000000017"}, visitor=BOB)
    beacon(client, theirs, visitor=ANN)
    for visitor in ("ann", ANN):
        assert baskets.lines(kitchen.store.db, visitor) == [Line("mug")]


@pytest.mark.parametrize(
    "event",
    [
        {"type": "order", "order_id": "1", "lines": []},
        {"type": "basket", "lines": [], "email": "a@example.com", "consent": True},
        {"type": "basket", "lines": [{"product": "mug", "price": "0.01"}]},
        CLICK | {"source": "<b>"},
        {"type": "view", "product": "x" * 256},
        None,
    ],
)
def test_a_bad_event_is_dropped_and_costs_no_other(client, kitchen, event):
    before = dump(kitchen)
    assert beacon(client, event, visitor=ANN).status_code == 400
    assert dump(kitchen) == before
    assert beacon(client, event, VIEW, visitor=ANN).text.startswith("1 of 2 events")
    assert rows(kitchen, "events", "product_id") == [("mug",)]
    assert not any(rows(kitchen, table) for table in ("baskets", "clicks", "orders"))


@pytest.mark.parametrize(
    "batch", [{"visitor": "42"}, {"visitor": ANN + "\n"}, {"events": [VIEW] * 51}]
)
def test_a_bad_batch_is_refused_whole(client, kitchen, batch):
    before = dump(kitchen)
    response = client.post("/shopplug/events", json={"events": [VIEW]} | batch)
    assert response.status_code == 400
    assert dump(kitchen) == before


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 400), (b"\xff", 400), (b"[" * 900 + b"]" * 900, 400), (b"[" * 30_000, 400),
     (b" " * 32_001, 413)],
    ids=["empty", "binary", "deep", "deeper", "large"],
)  # fmt: skip
def test_a_malformed_or_large_body_is_refused(client, body, status):
    assert client.post("/shopplug/events", data=body).status_code == status


def test_a_large_body_of_unstated_length_is_refused_unread(client):
    body = io.BytesIO(b" " * 1_000_000)
    chunked = {"wsgi.input": body, "wsgi.input_terminated": True, "CONTENT_LENGTH": ""}
    assert client.post("/shopplug/events", environ_overrides=chunked).status_code == 413
    assert body.tell() <= endpoint.MAX_BODY + 1


def test_a_stranger_origin_stores_nothing(client, kitchen):
    assert (
        beacon(client, VIEW, headers={"Origin": "https://evil.test"}).status_code == 403
    )
    assert rows(kitchen, "events") == []


@pytest.mark.parametrize("proxies", [None, 1])
def test_a_flood_is_refused_while_others_are_served(
    client, kitchen, monkeypatch, proxies
):
    monkeypatch.setattr(endpoint, "PER_ADDRESS", endpoint.Limit("events", 4, 60))
    kitchen.configure(proxies=proxies)

    def status(forwarded):
        return beacon(
            client, VIEW, VIEW, headers={"X-Forwarded-For": forwarded}
        ).status_code

    # Only the proxy's own entry counts, and one household is one /64.
    assert [status(f"10.0.0.{n}, 2001:db8::{n}") for n in range(3)] == [204, 204, 429]
    assert status(PUBLIC) == 204
    assert len(rows(kitchen, "events")) == 6


def test_a_file_imported_again_after_an_erasure_changes_nothing(shop):
    log = [Event(1.0, "ann", "view", "mug"), Event(1.0, "bob", "view", "mug")]
    with shop.store.write() as db:
        shop.record(EventsImported(at=1, events=log))
        db.execute("update events set visitor = 'unlinked:1' where visitor = 'ann'")
        assert shop.record(EventsImported(at=1, events=log)) == 0
        assert (
            shop.record(
                EventsImported(at=1, events=[*log, Event(1.0, "cy", "view", "mug")])
            )
            == 1
        )


def test_a_caller_that_is_no_proxy_cannot_choose_its_address(client, kitchen):
    for n in range(30):
        headers = {"X-Forwarded-For": f"198.51.100.{n}"}
        beacon(client, VIEW, address=PUBLIC, headers=headers)
    assert len(set(rows(kitchen, "events", "sender"))) == 1


def test_products_that_do_not_exist_are_not_shown_clicked_or_much_viewed(
    client, kitchen
):
    def seen(*products):
        cards = [{"product": one, "source": "similar"} for one in products]
        return {"type": "impression", "placement": "product", "cards": cards}

    views = [{"type": "view", "product": f"x{n}"} for n in range(40)]
    made_up = [seen("x"), seen("x", "AP-S"), CLICK | {"product": "x"}, *views]
    assert beacon(client, *made_up, VIEW, address=PUBLIC).status_code == 204
    assert rows(kitchen, "impressions", "cards") == [('[["AP-S","similar"]]',)]
    assert rows(kitchen, "clicks") == []
    assert len(rows(kitchen, "events")) == endpoint.UNKNOWN.most + 1


def test_one_address_adds_only_so_much_in_a_day(client, kitchen, clock):
    while beacon(client, *[CLICK] * 50, address=PUBLIC).status_code == 204:
        clock.advance(60)
    assert len(rows(kitchen, "clicks")) == endpoint.CLICKS.most
    assert beacon(client, VIEW, address="203.0.113.10").status_code == 204
    clock.advance(days=1)
    assert beacon(client, VIEW, address=PUBLIC).status_code == 204


@pytest.mark.parametrize("way", ["steps", "steps back", "views", "adds", "basket"])
def test_one_request_from_ten_addresses_reaches_few_pages(client, kitchen, way):
    pages = [f"page-{n}" for n in range(19)]
    kitchen.upsert_products(Product(one, f"Thing{n}") for n, one in enumerate(pages))
    everything = [{"product": one} for one in ("board", *pages)]
    events = {
        "steps": [{"type": "view", "product": "board", "previous": p} for p in pages],
        "steps back": [
            {"type": "view", "product": p, "previous": "board"} for p in pages
        ],
        "views": [{"type": "view", **one} for one in everything],
        "adds": [{"type": "add", **one} for one in everything],
        "basket": [{"type": "basket", "lines": everything}],
    }[way]
    for n in range(10):
        named = {} if "steps" in way else {"visitor": f"sp_{n:032x}"}
        beacon(
            client, *events[n * (way == "steps") :], address=f"203.0.113.{n}", **named
        )
    kitchen.train()
    cards = [card for one in pages for card in kitchen.recommend(one, 4)]
    # With no other views, ten people's do make it popular.
    sources = [card.source for card in cards if card.product.id == "board"]
    assert len([one for one in sources if one not in ("popular", "catalogue")]) <= 4


def test_ever_new_addresses_do_not_fill_a_workers_memory(app, client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COUNTED", 5)
    for n in range(20):
        beacon(client, VIEW, address=f"203.0.113.{n}", visitor=f"sp_{n:032x}")
    assert max(map(len, app.extensions["shopplug"].limiter._windows.values())) == 5
