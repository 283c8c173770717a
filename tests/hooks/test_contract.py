"""What Hooks and RemoteHooks both promise."""

import json
from decimal import Decimal
from uuid import UUID

import pytest
from browsing import live
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from serving import SECRET, app, ids, rows, shown, write_lock  # noqa: F401

from shopplug import Line, Product
from shopplug.hooks import Hooks, RemoteHooks
from shopplug.store import baskets


@pytest.fixture(params=["local", "remote"])
def hooks(request, kitchen, app, tmp_path):  # noqa: F811
    if request.param == "local":
        yield Hooks(kitchen)
    else:
        with live(app) as url:
            yield RemoteHooks(url, SECRET, timeout=20, outbox=tmp_path / "outbox")


def basket(shop, visitor):
    return baskets.lines(shop.store.db, visitor)


def test_a_product_page_records_the_view_and_gives_the_shops_panel(hooks, kitchen):
    panel = hooks.on_product_page("ann", "mug")
    assert list(panel) == kitchen.recommend("mug")
    assert len(panel) == 8
    assert rows(kitchen, "events", "visitor, type, product_id") == [
        ("ann", "view", "mug")
    ]


def test_a_product_page_knows_the_visit_so_far_but_not_an_earlier_one(
    hooks, kitchen, clock
):
    hooks.on_product_page("ann", "towel")
    clock.advance(hours=1)
    hooks.on_product_page("ann", "pot")
    panel = hooks.on_product_page("ann", "mug")
    assert ids(panel) == ids(kitchen.recommend("mug", viewed=["pot"]))
    assert panel.query.viewed == ("pot",)


def test_a_panel_counts_as_shown_once_and_only_when_rendered(hooks, kitchen):
    panel = hooks.on_product_page("ann", "mug", n=3)
    assert len(panel) == 3
    assert rows(kitchen, "impressions") == []
    assert (
        shown(panel) == shown(panel.render(title="More", layout="list")) == ids(panel)
    )
    [(visitor, placement, cards)] = rows(
        kitchen, "impressions", "visitor, placement, cards"
    )
    assert (visitor, placement) == ("ann", "product")
    assert json.loads(cards) == [[card.product.id, card.source] for card in panel]


def test_adding_offers_what_goes_with_the_whole_basket(hooks, kitchen):
    hooks.on_basket_add("ann", "mug")
    panel = hooks.on_basket_add("ann", "pot", quantity=2)
    assert set(ids(panel)[:2]) == {"tea", "strainer"}
    assert basket(kitchen, "ann") == [Line("mug"), Line("pot", 2)]


def test_removing_offers_substitutes_that_are_not_in_the_basket(hooks, kitchen):
    hooks.on_basket("ann", ["mug", "mug-tin"])
    panel = hooks.on_basket_remove("ann", "mug")
    assert ids(panel)[0] == "mug-red"
    assert not {"mug", "mug-tin"} & set(ids(panel))
    assert basket(kitchen, "ann") == [Line("mug-tin")]


def test_a_snapshot_keeps_its_lines_whole_and_records_what_changed(hooks, kitchen):
    line = Line("apron", 2, "apron-s", "22.00", {"name": "Zoë"})
    hooks.on_basket("ann", ["mug"])
    assert "apron" not in ids(hooks.on_basket("ann", [line], n=20))
    assert basket(kitchen, "ann") == [line]
    changes = [("add", "mug"), ("remove", "mug"), ("add", "apron")]
    assert rows(kitchen, "events", "type, product_id") == changes


def test_basket_panels_need_no_visitor(hooks):
    assert ids(hooks.on_basket_add(None, "mug"))[0] == "tea"
    assert ids(hooks.on_basket(None, ["pot"]))[0] == "strainer"


@pytest.mark.parametrize("visitor", [0, 42, UUID(int=7)])
def test_a_visitor_may_be_a_number_or_a_uuid(hooks, kitchen, visitor):
    hooks.on_basket_add(visitor, "mug")
    assert basket(kitchen, str(visitor)) == [Line("mug")]


@pytest.mark.parametrize(
    ("consent", "kept"), [(True, 1), ("on", 1), (False, 0), ("false", 0)]
)
def test_checkout_offers_additions_and_takes_only_a_yes_for_consent(
    hooks, kitchen, consent, kept
):
    hooks.on_basket_add("ann", "mug")
    assert ids(hooks.on_checkout("ann", "Ann@Example.com", consent))[0] == "tea"
    assert "\n".join(kitchen.store.db.conn.iterdump()).count("ann@example.com") == kept


def test_an_abandoned_basket_has_a_reminder_until_it_is_ordered(hooks, kitchen):
    assert hooks.on_abandoned_basket("ann") is hooks.on_abandoned_basket(None) is None
    hooks.on_basket("ann", [Line("mug", 2), Line("apron", variant="apron-s")])
    reminder = hooks.on_abandoned_basket("ann")
    assert reminder == Hooks(kitchen).on_abandoned_basket("ann")
    assert reminder.total == Decimal("41.00")
    for _ in range(2):
        assert hooks.on_order("ann", 1001, [Line("mug", 2)], total="19.00") is True
    assert hooks.on_abandoned_basket("ann") is None
    assert rows(kitchen, "orders", "id, visitor, total") == [("1001", "ann", "19.00")]


def test_an_order_keeps_whatever_is_usable(hooks, kitchen):
    lines = [
        Line("mug", options={"on": object, 1: Decimal(2)}),
        None,
        ("pot", 2, None, "dear"),
        {"product_id": "tea", "quantity": 3},
        "\ud800",
    ]
    assert hooks.on_order(object(), "7", lines, total="€19", email=5, currency="euros")
    [(stored,)] = rows(kitchen, "orders", "lines")
    assert [line[:2] for line in json.loads(stored)] == [
        ["mug", 1],
        ["pot", 2],
        ["tea", 3],
    ]


def test_an_order_with_no_usable_id_or_lines_is_still_an_order(hooks, kitchen):
    assert hooks.on_order("ann", None, None)
    assert hooks.on_order("ann", "x" * 300, range(6000))
    assert hooks.on_order("ann", "x" * 300, range(6000))
    assert len(rows(kitchen, "orders")) == 2


def test_panels_stay_full_and_orders_safe_while_the_write_lock_is_held(hooks, kitchen):
    with write_lock(kitchen):
        hooks.on_basket("ann", ["mug", "cup"])
        hooks.on_basket_remove("ann", "cup")
        panel = hooks.on_basket_add("ann", "pot", n=20)
        assert {"tea", "strainer"} <= set(shown(panel))
        assert not {"mug", "pot"} & set(ids(panel))
        assert hooks.on_order("bob", "9", ["mug"])
    kitchen.store.spool.drain()
    assert rows(kitchen, "orders", "id") == [("9",)]
    assert basket(kitchen, "ann") == [Line("mug"), Line("pot")]


def test_what_was_just_removed_is_not_offered_straight_back(hooks, kitchen, clock):
    assert ids(hooks.on_basket("ann", ["mug", "tea"]))
    hooks.on_basket_remove("ann", "tea")
    for panel in (
        hooks.on_basket("ann", ["mug"]),
        hooks.on_product_page("ann", "mug"),
        hooks.on_checkout("ann"),
        Hooks(kitchen).reminder("ann").recommendations,
    ):
        assert ids(panel)
        assert "tea" not in ids(panel)
    assert ids(hooks.on_basket("bob", ["mug"]))[0] == "tea"
    clock.advance(hours=1)
    assert ids(hooks.on_basket("ann", ["mug"]))[0] == "tea"


def test_a_panel_that_fails_is_empty_and_counted(hooks, kitchen, monkeypatch):
    monkeypatch.setattr(kitchen.ranker, "recommend", lambda *a, **k: 1 / 0)
    panel = hooks.on_product_page("ann", "mug")
    assert (list(panel), str(panel)) == ([], "")
    assert rows(kitchen, "failures", "kind") == [("panel",)]


def test_each_arm_of_an_experiment_gets_its_own_panel(hooks, kitchen):
    experiment = kitchen.start_experiment("none", "popularity")
    by_arm = {experiment.arm(str(n)): str(n) for n in range(20)}
    assert str(hooks.on_product_page(by_arm["none"], "cup")) == ""
    popular = ids(kitchen.recommend("cup", method="popularity"))
    assert ids(hooks.on_product_page(by_arm["popularity"], "cup")) == popular
    assert (
        ids(hooks.on_product_page(None, "cup"))
        == ids(kitchen.recommend("cup"))
        != popular
    )
    assert len(rows(kitchen, "events")) == 3


def test_a_change_of_price_shows_in_the_next_panel(hooks, kitchen):
    assert "€5.00" in str(hooks.on_product_page(None, "mug", n=1))
    kitchen.upsert_products([Product("tea", price="5.55")])
    assert "€5.55" in str(hooks.on_product_page(None, "mug", n=1))


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.decimals()
    | st.text(st.characters(), max_size=5) | st.binary(max_size=3) | st.just("mug"),
    lambda inner: st.lists(inner, max_size=5),
    max_leaves=5,
)  # fmt: skip


@settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(a=anything, b=anything, c=anything, d=anything)
def test_no_argument_makes_a_hook_raise_or_lose_an_order(hooks, tmp_path, a, b, c, d):
    for hook in (hooks.on_product_page, hooks.on_basket_remove, hooks.on_basket):
        str(hook(a, b, c))
    str(hooks.on_basket_add(a, b, c, d))
    str(hooks.on_checkout(a, b, c, basket_id=d))
    hooks.on_abandoned_basket(a)
    assert hooks.on_order(a, b, c, d, a, basket_id=b, currency=c) is True
    assert not list(tmp_path.glob("outbox/*/*"))
