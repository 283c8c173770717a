import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopplug.evaluation import statistics
from shopplug.evaluation.statistics import Ratio
from shopplug.evaluation.verdict import Group, measure, verdict


def daily_looks(seed, a_day, rate, lift=1.0, days=60, share=0.5):
    """Each day's two groups. Some buyers come back, and spending has a heavy tail."""
    rng = np.random.default_rng(seed)
    size = a_day * days
    in_b = rng.random(size) < share
    buys = rng.random(size) < rate * np.where(in_b, lift, 1)
    first, again = (20 * (1 + rng.pareto(1.3, size)) * buys for _ in range(2))
    returns_on = np.arange(size) // a_day + rng.geometric(0.02, size)
    for day in range(1, days + 1):
        spent = (first + again * (returns_on < day))[: day * a_day]
        sides = ~in_b[: day * a_day], in_b[: day * a_day]
        yield [Group("arm", spent[side] > 0, spent[side]) for side in sides]


def first_winner(looks):
    for day, (a, b) in enumerate(looks, 1):
        if (winner := verdict(a, b, day)["winner"]) is not None:
            return winner
    return None


@pytest.mark.parametrize(("a_day", "rate"), [(20, 0.03), (60, 0.14)])
def test_identical_arms_looked_at_daily_seldom_name_a_winner(a_day, rate):
    winners = [first_winner(daily_looks(seed, a_day, rate)) for seed in range(100)]
    assert sum(winner is not None for winner in winners) <= 5


def test_a_small_holdout_seldom_shows_a_false_lift():
    def is_fooled(seed):
        looks = daily_looks(seed, 30, 0.1, share=0.95)
        return any(found.sign for groups in looks for found in measure(*groups))

    assert sum(map(is_fooled, range(60))) <= 3


def test_a_planted_lift_is_found():
    winners = [
        first_winner(daily_looks(seed, 300, 0.05, lift=1.4)) for seed in range(20)
    ]
    assert winners.count(1) >= 18
    assert 0 not in winners


def group(name, visitors, amounts):
    spent = [*amounts, *[0] * (visitors - len(amounts))]
    return Group(name, [amount > 0 for amount in spent], spent)


def test_a_few_early_orders_on_one_side_prove_nothing():
    found = verdict(group("A", 50, []), group("B", 50, [30] * 6), days=2)
    assert found["state"] == "too_early"
    assert found["days_left"] > 100


def test_one_wholesale_order_neither_makes_nor_hides_a_winner():
    level = verdict(group("A", 900, [20] * 60), group("B", 900, [20] * 60 + [1e6]), 9)
    assert level["winner"] is None
    hidden = verdict(group("A", 900, [20] * 90 + [1e6]), group("B", 900, [60] * 90), 9)
    assert hidden["winner"] == 1
    assert hidden["extra_revenue"]["value"] == pytest.approx(90 * 40 - 60)


def test_fewer_but_larger_orders_win_and_the_verdict_says_so():
    found = verdict(group("A", 4000, [90] * 300), group("B", 4000, [10] * 600), 9)
    assert found["winner"] == 0
    assert "fewer of them order" in found["summary"]
    extra = found["extra_revenue"]
    assert 0 < extra["low"] < extra["value"] < extra["high"]


def test_uneven_arms_void_the_result():
    found = verdict(group("A", 1000, [9] * 10), group("B", 1400, [9] * 300), 9)
    assert (found["state"], found["winner"]) == ("uneven", None)


def test_twice_the_traffic_needs_less_time():
    slow, fast = (
        verdict(group("A", 500, [9] * 20), group("B", 500, [9] * 21), days)["days_left"]
        for days in (10, 5)
    )
    assert slow == pytest.approx(2 * fast, abs=1)


amounts = st.lists(st.sampled_from([0, 0, 0, 5, 20, 1e9]), max_size=80)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(amounts, amounts)
def test_neither_the_order_of_the_arms_nor_the_currency_changes_a_result(a, b):
    found = statistics.compare_spending(a, b)
    assert statistics.compare_spending(b, a).sign == -found.sign
    in_cents = ([100 * amount for amount in side] for side in (a, b))
    assert statistics.compare_spending(*in_cents).sign == found.sign


def test_many_views_in_few_sessions_give_a_wider_interval():
    few = Ratio(40, 20, 2000, 1000, 40 * 50**2, 20 * 50**2, 20 * 50**2)
    many = Ratio(2000, 1000, 2000, 1000, 2000, 1000, 1000)
    assert few.estimate()["value"] == many.estimate()["value"] == 0.5
    assert few.estimate()["low"] == pytest.approx(0.5 - 1.96 * (0.25 / 39) ** 0.5)
    assert many.estimate()["low"] > 0.47


def test_two_shares_never_differ_by_more_than_the_whole():
    found, _ = measure(Group.of("few", 2, [5]), Group.of("others", 3, [5, 5]))
    assert (found.low, found.high) == (-1, 1)
