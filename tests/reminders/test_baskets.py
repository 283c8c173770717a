"""Baskets and consent, with writes that come late, twice or from a browser."""

from itertools import permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from shops import ordered

from shopplug import Line, Product
from shopplug.records import Added, BasketChanged, Browser, Removed
from shopplug.reminders import reminder_for
from shopplug.settings import DAY
from shopplug.store import addresses, baskets, orders

MUG, TEA, POT = Line("mug", price="9.50"), Line("tea", 2), Line("pot")
ANN = "ann@example.com"
BROWSER = Browser(owns_basket=True)


@pytest.fixture
def db(shop):
    with shop.store.write() as db:
        yield db


def recipient(db, email=ANN):
    return addresses.recipient(db, addresses.address_key(db, email))


@pytest.mark.parametrize(
    "answers", list(permutations([(1, True), (2, False), (3, None)]))
)
def test_a_stale_consent_never_undoes_a_later_opt_out(shop, db, answers):
    for at, consent in answers:
        shop.record(BasketChanged(email=ANN, consent=consent, at=at))
    assert recipient(db) == (None, False, None)


@pytest.mark.parametrize("answers", list(permutations([(1, False), (2, True)])))
def test_a_shopper_who_declined_may_agree_later(shop, db, answers):
    for at, consent in answers:
        shop.record(BasketChanged(email=ANN, consent=consent, at=at))
    assert recipient(db) == (ANN, True, None)


def test_an_answer_without_an_address_is_about_the_one_given_before(shop, db):
    shop.record(BasketChanged(at=1, visitor="v", email=ANN))
    shop.record(BasketChanged(at=2, visitor="v", consent=True))
    assert recipient(db) == (ANN, True, None)
    shop.record(ordered("1", at=3, lines=[MUG], visitor="v"))
    shop.record(BasketChanged(at=4, visitor="v", consent=False))
    assert recipient(db) == (None, False, None)


@pytest.mark.parametrize("arrival", list(permutations(range(3))))
def test_a_basket_goes_to_the_address_that_was_given_last(shop, db, arrival):
    news = [{"email": "typo@example.com"}, {"email": ANN}, {"lines": [MUG]}]
    for index in arrival:
        shop.record(BasketChanged(at=index + 1, visitor="v", **news[index]))
    basket = baskets.current(db, "v")
    assert (basket.address_key, basket.lines) == (addresses.address_key(db, ANN), [MUG])


def test_an_unchanged_snapshot_does_not_reset_the_idle_clock(shop, db):
    shop.record(BasketChanged(at=1, visitor="v", lines=[MUG, TEA]))
    shop.record(BasketChanged(at=50, visitor="v", lines=[TEA, Line("mug", price=8)]))
    assert baskets.current(db, "v").updated_at == 1
    shop.record(BasketChanged(at=60, visitor="v", lines=[TEA]))
    assert baskets.current(db, "v").updated_at == 60


@pytest.mark.parametrize("arrival", list(permutations(range(4))))
def test_an_ordered_basket_stays_closed_in_whatever_order_the_news_comes(
    shop, db, arrival
):
    cart = {"visitor": None, "basket_id": "c1"}
    news = [
        lambda: shop.record(BasketChanged(at=10, lines=[MUG], **cart)),
        lambda: shop.record(
            BasketChanged(at=20, lines=[MUG, TEA], email=ANN, consent=True, **cart)
        ),
        lambda: shop.record(ordered("1", at=30, lines=[MUG, TEA], basket_id="c1")),
        lambda: shop.record(BasketChanged(at=31, lines=[MUG, TEA], email=ANN, **cart)),
    ]
    for index in arrival * 2:
        news[index]()
    assert baskets.current(db, None, "c1") is None


def test_a_thank_you_page_that_still_shows_the_basket_does_not_reopen_it(shop, db):
    shop.upsert_products([Product("mug"), Product("tea")])
    shop.record(ordered("1", at=10, lines=[MUG], visitor="v"))
    shop.record(BasketChanged(at=11, visitor="v", lines=[MUG]))
    shop.record(Added(at=9, visitor="v", line=TEA))
    assert reminder_for(shop, "v") is None
    shop.record(BasketChanged(at=12, visitor="v", lines=[POT]))
    assert baskets.lines(db, "v") == [POT]


def test_a_shop_may_use_one_basket_id_again(shop, db):
    shop.record(ordered("1", at=10, lines=[MUG], basket_id="c1"))
    shop.record(BasketChanged(at=3 * DAY, visitor=None, basket_id="c1", lines=[POT]))
    shop.record(ordered("1", at=3 * DAY + 1, lines=[], cancelled=True))
    assert baskets.lines(db, None, "c1") == [POT]


def test_a_late_add_does_not_bring_back_what_was_removed(shop, db):
    shop.record(Removed(at=2, visitor="v", product_id="mug"))
    shop.record(Added(at=1, visitor="v", line=MUG))
    shop.record(Added(at=4, visitor="v", line=TEA))
    shop.record(Added(at=3, visitor="v", line=POT))
    assert baskets.lines(db, "v") == [TEA, POT]


def test_a_line_is_removed_by_any_of_its_ids(shop):
    small, large = Product("s", aliases=("SKU-S",)), Product("l")
    shop.upsert_products([Product("apron", variants=(small, large))])
    with shop.store.write() as db:
        shop.record(BasketChanged(at=1, visitor="v", lines=[Line("s"), Line("l")]))
        shop.record(Removed(at=2, visitor="v", product_id="SKU-S"))
        assert baskets.lines(db, "v") == [Line("l")]
        shop.record(Removed(at=3, visitor="v", product_id="apron"))
        assert baskets.lines(db, "v") == []


def test_a_browser_links_its_visitor_to_the_order_but_changes_nothing(shop, db):
    shop.record(
        BasketChanged(at=1, visitor=None, basket_id="c1", lines=[MUG], email=ANN)
    )
    before = baskets.current(db, None, "c1")
    browser = {"at": 2, "visitor": "v", "browser": BROWSER}
    shop.record(
        BasketChanged(basket_id="c1", lines=[POT], locale="de", consent=True, **browser)
    )
    shop.record(Added(line=TEA, **browser))
    shop.record(Removed(product_id="mug", **browser))
    shop.record(
        BasketChanged(at=3, visitor="other", basket_id="c1", lines=[], browser=BROWSER)
    )
    assert baskets.current(db, None, "c1") == before._replace(visitor="v")
    assert recipient(db).consent is None
    shop.record(ordered("1", at=4, lines=[MUG], basket_id="c1"))
    assert [visitor for _, visitor, *_ in orders.everything(db)] == ["v"]
    shop.record(
        BasketChanged(at=5, visitor="v", basket_id="c2", lines=[POT], browser=BROWSER)
    )
    assert baskets.current(db, "v").address_key is None


def test_a_browser_gives_no_address_and_no_recovery_url(shop, db):
    shop.record(
        BasketChanged(
            at=1,
            visitor="v",
            lines=[MUG],
            email=ANN,
            consent=True,
            recovery_url="https://elsewhere.example",
            browser=BROWSER,
        )
    )
    basket = baskets.current(db, "v")
    assert (basket.address_key, basket.recovery_url) == (None, None)
    assert recipient(db).email is None


def test_the_platforms_lines_replace_a_browsers_even_when_they_come_late(shop, db):
    shop.record(
        BasketChanged(at=5, visitor="v", basket_id="c1", lines=[POT], browser=BROWSER)
    )
    shop.record(
        BasketChanged(at=4, visitor=None, basket_id="c1", lines=[MUG], email=ANN)
    )
    assert baskets.lines(db, "v") == [MUG]


def test_a_basket_stays_bounded(shop, db):
    many = [Line(f"p{i}", 10**9, options={"note": "x" * 3_000}) for i in range(600)]
    shop.record(BasketChanged(at=1, visitor="v", lines=many))
    shop.record(Added(at=2, visitor="v", line=MUG))
    shop.record(Added(at=3, visitor="v", line=Line("p0", 5)))
    assert baskets.lines(db, "v") == [Line(f"p{i}", 10**9) for i in range(500)]


@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.data())
def test_the_newest_snapshot_wins_in_any_order_of_arrival(shop, db, data):
    contents = st.lists(st.sampled_from([MUG, TEA, POT]), unique_by=str)
    history = list(enumerate(data.draw(st.lists(contents, min_size=1, max_size=5)), 1))
    db.execute("delete from baskets")
    for at, lines in data.draw(st.permutations(history * 2)):
        shop.record(BasketChanged(at=at, visitor="v", lines=lines))
    assert baskets.lines(db, "v") == history[-1][1]
