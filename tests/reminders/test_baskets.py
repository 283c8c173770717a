"""Baskets and consent, with writes that come late, twice or from a browser."""

from itertools import permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shopplug import Product
from shopplug.settings import DAY
from shopplug.store import addresses, baskets, orders, reminders

MUG, TEA, POT = (
    ["mug", 1, None, "9.50"],
    ["tea", 2, None, None],
    ["pot", 1, None, None],
)
ANN = "ann@example.com"


@pytest.fixture
def db(shop):
    with shop.store.write() as db:
        yield db


def recipient(db, email=ANN):
    return reminders.recipient(db, addresses.address_key(db, email))


@pytest.mark.parametrize(
    "answers", list(permutations([(1, True), (2, False), (3, None)]))
)
def test_a_stale_consent_never_undoes_a_later_opt_out(db, answers):
    for at, consent in answers:
        addresses.set_consent(db, email=ANN, consent=consent, at=at)
    assert recipient(db) == (None, False, None)


@pytest.mark.parametrize("answers", list(permutations([(1, False), (2, True)])))
def test_a_shopper_who_declined_may_agree_later(db, answers):
    for at, consent in answers:
        addresses.set_consent(db, email=ANN, consent=consent, at=at)
    assert recipient(db) == (ANN, True, None)


def test_an_answer_without_an_address_is_about_the_one_given_before(db):
    baskets.save(db, at=1, visitor="v", email=ANN)
    baskets.save(db, at=2, visitor="v", consent=True)
    assert recipient(db) == (ANN, True, None)
    orders.record(db, id="1", at=3, lines=[MUG], visitor="v")
    baskets.save(db, at=4, visitor="v", consent=False)
    assert recipient(db) == (None, False, None)


@pytest.mark.parametrize("arrival", list(permutations(range(3))))
def test_a_basket_goes_to_the_address_that_was_given_last(db, arrival):
    news = [{"email": "typo@example.com"}, {"email": ANN}, {"lines": [MUG]}]
    for index in arrival:
        baskets.save(db, at=index + 1, visitor="v", **news[index])
    basket = baskets.current(db, "v")
    assert (basket.address_key, basket.lines) == (addresses.address_key(db, ANN), [MUG])


def test_an_unchanged_snapshot_does_not_reset_the_idle_clock(db):
    baskets.save(db, at=1, visitor="v", lines=[MUG, TEA])
    baskets.save(db, at=50, visitor="v", lines=[TEA, [*MUG[:3], "8.00"]])
    assert baskets.current(db, "v").updated_at == 1
    baskets.save(db, at=60, visitor="v", lines=[TEA])
    assert baskets.current(db, "v").updated_at == 60


@pytest.mark.parametrize("arrival", list(permutations(range(4))))
def test_an_ordered_basket_stays_closed_in_whatever_order_the_news_comes(db, arrival):
    cart = {"visitor": None, "basket_id": "c1"}
    news = [
        lambda: baskets.save(db, at=10, lines=[MUG], **cart),
        lambda: baskets.save(
            db, at=20, lines=[MUG, TEA], email=ANN, consent=True, **cart
        ),
        lambda: orders.record(db, id="1", at=30, lines=[MUG, TEA], basket_id="c1"),
        lambda: baskets.save(db, at=31, lines=[MUG, TEA], email=ANN, **cart),
    ]
    for index in arrival * 2:
        news[index]()
    assert baskets.current(db, None, "c1") is None


def test_a_thank_you_page_that_still_shows_the_basket_does_not_reopen_it(db):
    orders.record(db, id="1", at=10, lines=[MUG], visitor="v")
    baskets.save(db, at=11, visitor="v", lines=[MUG])
    baskets.add(db, at=9, visitor="v", line=TEA)
    assert baskets.lines(db, "v") == []
    baskets.save(db, at=12, visitor="v", lines=[POT])
    assert baskets.lines(db, "v") == [POT]


def test_a_shop_may_use_one_basket_id_again(db):
    orders.record(db, id="1", at=10, lines=[MUG], basket_id="c1")
    baskets.save(db, at=3 * DAY, visitor=None, basket_id="c1", lines=[POT])
    orders.record(db, id="1", at=3 * DAY + 1, lines=[], cancelled=True)
    assert baskets.lines(db, None, "c1") == [POT]


def test_a_late_add_does_not_bring_back_what_was_removed(db):
    baskets.remove(db, at=2, visitor="v", product_id="mug")
    baskets.add(db, at=1, visitor="v", line=MUG)
    baskets.add(db, at=4, visitor="v", line=TEA)
    baskets.add(db, at=3, visitor="v", line=POT)
    assert baskets.lines(db, "v") == [TEA, POT]


def test_a_line_is_removed_by_any_of_its_ids(shop):
    small, large = Product("s", aliases=("SKU-S",)), Product("l")
    shop.upsert_products([Product("apron", variants=(small, large))])
    with shop.store.write() as db:
        baskets.save(db, at=1, visitor="v", lines=[[id, 1, None, None] for id in "sl"])
        baskets.remove(db, at=2, visitor="v", product_id="SKU-S")
        assert [line[0] for line in baskets.lines(db, "v")] == ["l"]
        baskets.remove(db, at=3, visitor="v", product_id="apron")
        assert baskets.lines(db, "v") == []


def test_a_browser_links_its_visitor_to_the_order_but_changes_nothing(db):
    baskets.save(db, at=1, visitor=None, basket_id="c1", lines=[MUG], email=ANN)
    before = baskets.current(db, None, "c1")
    browser = {"at": 2, "visitor": "v", "browser": True}
    baskets.save(db, basket_id="c1", lines=[POT], locale="de", consent=True, **browser)
    baskets.add(db, line=TEA, **browser)
    baskets.remove(db, product_id="mug", **browser)
    baskets.save(db, at=3, visitor="other", basket_id="c1", lines=[], browser=True)
    assert baskets.current(db, None, "c1") == before._replace(visitor="v")
    assert recipient(db).consent is None
    orders.record(db, id="1", at=4, lines=[MUG], basket_id="c1")
    assert [visitor for _, visitor, _ in orders.everything(db)] == ["v"]
    baskets.save(db, at=5, visitor="v", basket_id="c2", lines=[POT], browser=True)
    assert baskets.current(db, "v").address_key is None


def test_a_browser_gives_no_address_and_no_recovery_url(db):
    baskets.save(
        db, at=1, visitor="v", lines=[MUG], email=ANN, consent=True,
        recovery_url="https://elsewhere.example", browser=True,
    )  # fmt: skip
    basket = baskets.current(db, "v")
    assert (basket.address_key, basket.recovery_url) == (None, None)
    assert recipient(db).email is None


def test_the_platforms_lines_replace_a_browsers_even_when_they_come_late(db):
    baskets.save(db, at=5, visitor="v", basket_id="c1", lines=[POT], browser=True)
    baskets.save(db, at=4, visitor=None, basket_id="c1", lines=[MUG], email=ANN)
    assert baskets.lines(db, "v") == [MUG]


def test_a_basket_stays_bounded(db):
    many = [[f"p{i}", 10**9, None, None, {"note": "x" * 3_000}] for i in range(600)]
    baskets.save(db, at=1, visitor="v", lines=many)
    baskets.add(db, at=2, visitor="v", line=MUG)
    baskets.add(db, at=3, visitor="v", line=["p0", 5, None, None])
    assert baskets.lines(db, "v") == [line[:4] for line in many[:500]]


@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.data())
def test_the_newest_snapshot_wins_in_any_order_of_arrival(db, data):
    contents = st.lists(st.sampled_from([MUG, TEA, POT]), unique_by=str)
    history = list(enumerate(data.draw(st.lists(contents, min_size=1, max_size=5)), 1))
    db.execute("delete from baskets")
    for at, lines in data.draw(st.permutations(history * 2)):
        baskets.save(db, at=at, visitor="v", lines=lines)
    assert baskets.lines(db, "v") == history[-1][1]
