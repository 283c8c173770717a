from datetime import UTC, datetime
from decimal import Decimal

import pytest
from mailing import leave

from shopplug import Line, Order, Product
from shopplug.errors import SettingError
from shopplug.reminders import missing_settings, remind, reminder_for, survey
from shopplug.store import reminders


def reasons(shop):
    return [decision.reason for decision in survey(shop)]


def outcomes(shop):
    return reminders.outcomes(shop.store.db, 0, 10**11)


def test_each_step_goes_once_and_the_discount_with_the_last(teashop, inbox, clock):
    teashop.configure(discount_code="TEN")
    leave(teashop)
    sent, discounted = [], []
    for hours in (0.5, 1, 1, 22, 1, 24):
        clock.advance(hours=hours)
        sent.append(remind(teashop).sent)
        if sent[-1]:
            discounted.append("Use this discount code at checkout: TEN" in inbox.text)
    assert sent == [0, 1, 0, 1, 0, 0]
    assert discounted == [False, True]
    assert inbox.to == ["ann@example.com"] * 2


def test_a_job_that_was_down_sends_one_email_with_the_missed_code(
    teashop, inbox, clock
):
    teashop.configure(discount_code="TEN", discount_step=1)
    leave(teashop)
    clock.advance(hours=30)
    assert [remind(teashop).sent, remind(teashop).sent] == [1, 0]
    assert ": TEN" in inbox.text


def test_a_step_that_went_late_is_not_followed_at_once(teashop, clock):
    leave(teashop)
    clock.advance(hours=23.9)
    remind(teashop)
    clock.advance(hours=1)
    assert remind(teashop).sent == 0
    clock.advance(hours=11)
    assert remind(teashop).sent == 1


def test_a_step_at_three_days_fits_the_default_maximum_age(teashop, clock):
    teashop.configure(remind_after="72h")
    leave(teashop)
    clock.advance(hours=73)
    assert remind(teashop).sent == 1
    teashop.configure(remind_max_age="2d")
    with pytest.raises(SettingError, match="REMIND_MAX_AGE"):
        remind(teashop)


@pytest.mark.parametrize(
    "order",
    [
        {"visitor": "ann"},
        {"visitor": "registered", "email": " ANN@Example.com"},
        {"visitor": None, "basket_id": "cart", "email": "wallet@example.com"},
        {"visitor": "phone", "email": "wallet@example.com"},
        {"visitor": "phone"},
        {"visitor": "ann", "cancelled": True},
    ],
)
def test_a_shopper_who_orders_in_any_way_gets_no_reminder(teashop, inbox, clock, order):
    hooks = leave(teashop, basket_id="cart")
    clock.advance(60)
    leave(teashop, "phone", ["pot"], "ann@example.com")
    clock.advance(60)
    hooks.on_order(order_id="1", lines=[Line("tea")], **order)
    clock.advance(hours=2)
    remind(teashop)
    assert inbox.to == []


def test_an_order_from_a_file_or_one_that_came_before_the_address_counts(
    teashop, clock
):
    hooks = leave(teashop)
    hooks.on_basket("bob", [Line("mug")])
    clock.advance(60)
    teashop.add_orders(
        Order(name, [Line("tea")], clock(), email=f"{name}@example.com")
        for name in ("Ann", "Bob")
    )
    clock.advance(60)
    hooks.on_checkout("bob", email="bob@example.com", consent=True)
    clock.advance(hours=2)
    assert remind(teashop).sent == 0
    assert reasons(teashop) == ["ordered"]


def test_switching_on_mails_no_old_baskets_and_history_closes_no_new(
    teashop, inbox, clock
):
    leave(teashop, "old")
    clock.advance(days=4)
    leave(teashop, "new")
    last_month = clock() - 30 * 86400
    teashop.add_orders([Order("1", [Line("mug")], last_month, email="new@example.com")])
    clock.advance(hours=2)
    assert reasons(teashop) == ["too_old", ""]
    remind(teashop)
    assert inbox.to == ["new@example.com"]


@pytest.mark.parametrize("ordered", [True, False])
def test_an_address_cools_down_and_then_qualifies_again(teashop, inbox, clock, ordered):
    hooks = leave(teashop)
    clock.advance(hours=2)
    remind(teashop)
    if ordered:
        hooks.on_order("ann", "1", [Line("mug")])
    clock.advance(hours=1)
    hooks.on_basket("ann", [Line("pot")])
    clock.advance(hours=2)
    assert remind(teashop).skipped == {"cooling_down": 1}
    clock.advance(days=8)
    hooks.on_basket_add("ann", "towel")
    clock.advance(hours=2)
    assert remind(teashop).sent == 1
    assert "1 × Linen towel" in inbox.text


def test_of_two_baskets_with_one_address_the_newer_is_mailed(teashop, inbox, clock):
    leave(teashop)
    clock.advance(60)
    leave(teashop, "phone", ["pot"], "Ann@example.com")
    clock.advance(hours=2)
    assert remind(teashop).sent == 1
    assert "1 × Brown teapot" in inbox.text


def test_nothing_goes_without_consent_an_address_or_something_to_buy(
    teashop, inbox, clock
):
    leave(teashop, "silent", consent=None)
    leave(teashop, "declined", consent=False)
    leave(teashop, "withdrew").on_checkout("withdrew", consent=False)
    leave(teashop, "emptied").on_basket_remove("emptied", "mug")
    leave(teashop, "late", ["pot", "not-in-the-catalogue"]).on_basket(
        "browsing", ["mug"]
    )
    teashop.upsert_products([Product("pot", available=False)])
    clock.advance(hours=2)
    assert reasons(teashop) == ["no_consent"] * 3 + ["sold_out", "no_address"]
    remind(teashop)
    assert inbox.to == []
    assert "withdrew@" not in "".join(teashop.store.db.conn.iterdump())
    assert reminder_for(teashop, "late") is None
    assert reminder_for(teashop, "browsing").lines == [Line("mug")]


def test_a_run_stops_at_its_cap_and_the_next_goes_on(teashop, clock):
    teashop.configure(remind_limit=2)
    for name in "abc":
        leave(teashop, name)
    clock.advance(hours=2)
    assert reasons(teashop) == ["", "", "limit"]
    assert [remind(teashop).sent for _ in range(3)] == [2, 1, 0]


def test_quiet_hours_follow_the_shops_time_zone(teashop, clock):
    teashop.configure(quiet_hours="22-7", timezone="Asia/Tokyo")
    clock.now = datetime(2031, 1, 1, 12, tzinfo=UTC).timestamp()
    leave(teashop)
    for hours in (1, 8.9):
        clock.advance(hours=hours)
        assert remind(teashop).skipped == {"quiet_hours": 1}
    clock.advance(hours=0.2)
    assert remind(teashop).sent == 1


def test_the_holdout_gets_nothing_and_its_orders_are_counted(teashop, inbox, clock):
    teashop.configure(remind_holdout=0.5)
    names = [f"v{i}" for i in range(40)]
    for name in names:
        hooks = leave(teashop, name)
    clock.advance(hours=2)
    report = remind(teashop)
    assert report.sent + report.held_out == 40
    assert report.sent and report.held_out
    teashop.configure(remind_holdout=0)
    clock.advance(days=1)
    assert remind(teashop).sent == report.sent
    for name in names:
        hooks.on_order(name, name, [Line("mug")], total="9.50")
    hooks.on_order("v0", "v0", [], cancelled=True)
    found = outcomes(teashop)
    assert [one.total for one in found] == [None] + [Decimal("9.50")] * 39
    assert [one.sent for one in found] == [0 if one.held_out else 2 for one in found]
    assert [one.held_out for one in found] == [
        f"{name}@example.com" not in inbox.to for name in names
    ]


def test_missing_settings_are_named_and_nothing_is_sent(teashop, reopen, inbox, clock):
    leave(teashop)
    clock.advance(hours=2)
    bare = reopen(POSTAL_ADDRESS="", SECRET="")
    assert missing_settings(bare) == ["POSTAL_ADDRESS", "SECRET"]
    with pytest.raises(SettingError, match="POSTAL_ADDRESS, SHOPPLUG_SECRET"):
        remind(bare)
    assert inbox.to == []
    assert reasons(bare) == [""]


@pytest.mark.parametrize(("given", "sent"), [(None, 1), ("3d", 0)])
def test_a_maximum_age_that_is_set_is_kept_to(teashop, clock, given, sent):
    teashop.configure(remind_after="1h,4d", remind_max_age=given)
    leave(teashop)
    clock.advance(days=4, hours=1)
    assert remind(teashop).sent == sent
