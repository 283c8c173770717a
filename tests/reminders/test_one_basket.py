"""A basket has one identity, whichever browser holds it."""

import pytest
from flask import Flask
from mailing import leave

from shopplug import Line
from shopplug.evaluation.report import build_report
from shopplug.flask import ShopPlug
from shopplug.hooks import Hooks
from shopplug.reminders import erase_personal_data, remind, restored_address, survey

CAT = "cat@example.com"
LINES = [Line("mug", 2), Line("pot")]


@pytest.fixture
def hooks(teashop, clock, inbox):
    """Cat left a basket on her laptop, and has had her first reminder."""
    teashop.configure(discount_code="TEN")
    hooks = leave(teashop, "laptop", LINES, CAT)
    clock.advance(hours=2)
    remind(teashop)
    assert inbox.to == [CAT]
    return hooks


def press(shop, inbox, restore, visitor=None):
    app = Flask(__name__)
    ShopPlug(
        app,
        shop,
        restore=lambda _, lines: (restore(lines) and "/") or "/",
        visitor=visitor,
    )
    assert app.test_client().post(inbox.link("restore")).status_code == 303


@pytest.fixture(params=["names its visitor", "reports", "adds", "reports later"])
def restored(request, teashop, hooks, inbox, clock):
    """She restores it on her phone, in each way that a shop may be written.

    Gives whether the shop has made it certain that the phone is hers.
    """
    callback = {
        "reports": lambda lines: hooks.on_basket("phone", lines),
        "adds": lambda lines: [hooks.on_basket_add("phone", one) for one in lines],
    }.get(request.param, lambda lines: None)
    named = (lambda _: "phone") if request.param == "names its visitor" else None
    press(teashop, inbox, callback, named)
    clock.advance(2)
    if request.param == "reports later":
        hooks.on_basket("phone", LINES)
    # A stranger who wants the same things is nobody's second browser.
    hooks.on_basket("stranger", LINES)
    hooks.on_order("stranger", "other", LINES, 1)
    clock.advance(60)
    return request.param != "reports later"


def second_email(shop, inbox, clock):
    for _ in range(3):
        clock.advance(hours=13)
        remind(shop)
    assert len(inbox.to) <= 2
    return inbox.text if inbox.to[1:] else None


@pytest.mark.parametrize(
    ("buyer", "email"),
    [("phone", None), ("phone", "work@example.com"), ("laptop", None)],
)
def test_an_order_in_either_browser_recovers_it(
    teashop, hooks, restored, inbox, clock, buyer, email
):
    hooks.on_order(buyer, "1", LINES, 43, email)
    assert second_email(teashop, inbox, clock) is None
    found = build_report(teashop)["reminders"]
    assert (found["recovered_orders"], found["recovered_revenue"]) == (1, 43)


def test_an_order_is_enough_where_the_shop_reports_nothing_else(
    teashop, hooks, inbox, clock
):
    press(teashop, inbox, lambda lines: None)
    clock.advance(300)
    hooks.on_order("phone", "1", LINES, 43)
    assert second_email(teashop, inbox, clock) is None


@pytest.mark.parametrize("cooldown", ["7d", "0s"])
def test_ticking_the_box_again_leads_to_the_second_step(
    teashop, hooks, restored, inbox, clock, cooldown
):
    teashop.configure(remind_cooldown=cooldown)
    assert restored_address(teashop, "phone") == (CAT if restored else None)
    assert restored_address(teashop, "stranger") is None
    hooks.on_checkout("phone", CAT, True)
    hooks.on_basket_remove("phone", "pot")
    text = second_email(teashop, inbox, clock)
    assert "TEN" in text
    assert "2 × Blue stoneware mug" in text
    assert "1 × Brown teapot" not in text


def test_emptying_it_in_the_other_browser_ends_the_reminders(
    teashop, hooks, restored, inbox, clock
):
    hooks.on_basket("phone", [])
    assert second_email(teashop, inbox, clock) is None


def test_erasure_reaches_both_browsers(teashop, hooks, restored):
    if not restored:
        hooks.on_checkout("phone", CAT)
    erase_personal_data(teashop, email=CAT)
    stored = "".join(teashop.store.db.conn.iterdump())
    assert "phone" not in stored
    assert "laptop" not in stored


def test_restoring_adds_to_what_the_browser_holds(teashop, hooks, inbox):
    hooks.on_basket("phone", ["tea"])
    press(teashop, inbox, lambda lines: None, lambda _: "phone")
    assert hooks.on_abandoned_basket("phone").lines == [Line("tea"), *LINES]


@pytest.mark.parametrize("first", ["lines", "address", "nothing"])
def test_after_signing_out_and_in_it_is_the_same_basket(
    teashop, hooks, inbox, clock, first
):
    if first == "lines":
        hooks.on_basket("again", LINES, basket_id="b2")
    hooks.on_checkout("again", CAT, basket_id="b2")
    if first == "address":
        hooks.on_basket("again", LINES, basket_id="b2")
    clock.advance(60)
    hooks.on_basket("again", [], basket_id="b2")
    assert second_email(teashop, inbox, clock) is None


@pytest.mark.parametrize("typed", ["", "cat@"])
def test_a_cleared_address_is_not_mailed(teashop, hooks, inbox, clock, typed):
    hooks.on_checkout("laptop", typed, True)
    clock.advance(60)
    hooks.on_basket("laptop", ["board"])
    assert second_email(teashop, inbox, clock) is None
    assert [decision.reason for decision in survey(teashop)] == ["no_address"]


@pytest.mark.parametrize("box", [False, None])
def test_a_tick_in_another_browser_is_not_about_this_basket(teashop, inbox, clock, box):
    leave(teashop, "laptop", ["pot"], CAT, box)
    clock.advance(60)
    Hooks(teashop).on_checkout("phone", CAT, True)
    clock.advance(hours=2)
    assert remind(teashop).skipped == {"no_consent": 1}
    Hooks(teashop).on_checkout("laptop", CAT, True)
    clock.advance(hours=2)
    assert remind(teashop).sent == 1


def test_a_renewal_neither_ends_nor_recovers_a_reminder(teashop, hooks, inbox, clock):
    hooks.on_order(None, "1", ["tea"], 5, CAT, renewal=True)
    assert second_email(teashop, inbox, clock)
    assert build_report(teashop)["reminders"]["recovered_orders"] == 0


@pytest.mark.parametrize("basket_id", [None, "one id for each customer"])
def test_the_same_product_again_says_why_it_waits(teashop, hooks, clock, basket_id):
    teashop.configure(remind_cooldown="0s")
    hooks.on_order("laptop", "1", LINES, basket_id=basket_id)
    clock.advance(hours=1)
    hooks.on_basket("laptop", ["mug"], basket_id=basket_id)
    clock.advance(hours=2)
    assert [one.why for one in survey(teashop)] == [
        "the same products were ordered just before"
    ]
    hooks.on_checkout("laptop", CAT, basket_id=basket_id)
    clock.advance(hours=2)
    assert remind(teashop).sent == 1


def test_a_stranger_who_is_taken_for_her_learns_and_adds_nothing(
    teashop, hooks, inbox, clock
):
    press(teashop, inbox, lambda lines: None)
    clock.advance(180)
    hooks.on_basket("stranger", LINES)
    hooks.on_basket_add("stranger", "board")
    assert restored_address(teashop, "stranger") is None
    assert "1 × Olive wood board" not in second_email(teashop, inbox, clock)
