import numpy as np
import pytest
from pytest import approx

from shopplug.evaluation.backtest import measures, summary
from shopplug.evaluation.backtest.sections import Section, hit_rates


def hits(right, cases):
    return (np.arange(cases) < right).astype(int)


def test_equations_3_and_4_count_pages_with_a_related_card_and_related_cards():
    panels = [[1, 2], [3, 4], [5], []]
    right = measures.found(panels, [{1, 2, 9}, {9}, {5}, {1}])
    assert measures.recall(right) == 2 / 4
    assert measures.precision(right, 2) == 3 / (2 * 4)


def test_equation_7_counts_baskets_whose_target_was_offered():
    right = measures.found([[1, 2], [3, 4], [5, 6]], [[2], [1], [5]])
    assert measures.recall(right) == 2 / 3
    assert measures.precision(right, 2) == approx(measures.recall(right) / 2)


def test_the_z_test_finds_60_against_40_in_100_to_be_2_83_errors_apart():
    # 0.2 / sqrt(0.5 * 0.5 * 2 / 100)
    assert measures.z_test(hits(60, 100), hits(40, 100)) == approx(0.00468, abs=1e-5)
    assert measures.z_test(hits(0, 9), hits(0, 9)) == 1


def test_the_t_test_finds_gaps_of_1_2_and_3_to_be_3_46_errors_from_none():
    # t = 2 / (1 / sqrt 3), and with two degrees of freedom p = 1 - t / sqrt(2 + t * t).
    p = measures.t_test(np.array([2, 3, 4]), np.array([1, 1, 1]))
    assert p == approx(1 - (12 / 14) ** 0.5)
    assert measures.t_test(np.array([2, 2]), np.array([1, 1])) == 0.5


def test_nine_wins_prove_more_in_nine_orders_than_in_one():
    always, never = hits(9, 9), hits(0, 9)
    # 9 / sqrt(9) is 3 errors, and 9 / sqrt(81) is 1.
    assert measures.clustered_test(always, never, range(9)) == approx(0.0027, abs=1e-4)
    assert measures.clustered_test(always, never, [0] * 9) == approx(0.3173, abs=1e-4)


def test_repeating_each_orders_case_does_not_narrow_the_interval():
    once = measures.interval(hits(50, 100), range(100))
    assert once == approx((0.402, 0.598), abs=1e-3)
    tenfold = measures.interval(hits(50, 100).repeat(10), np.arange(100).repeat(10))
    assert tenfold == approx(once)
    assert measures.interval(hits(0, 40), range(40))[1] > 0.05


def test_intervals_cover_and_equal_methods_rarely_win_when_orders_differ():
    chance, clusters = np.random.default_rng(0), np.arange(40).repeat(8)

    def method():
        return (chance.random(320) < chance.beta(0.6, 1.4, 40)[clusters]).astype(int)

    ranges = [measures.interval(method(), clusters) for _ in range(500)]
    assert np.mean([low <= 0.3 <= high for low, high in ranges]) >= 0.93
    tests = [measures.clustered_test(method(), method(), clusters) for _ in range(2000)]
    assert np.mean(np.array(tests) < 0.01) <= 0.015


def test_novelty_is_the_mean_surprise_in_bits():
    assert measures.novelty([[0], [1]], np.array([3, 0]), 7) == (1 + 3) / 2


@pytest.mark.parametrize(
    ("orders", "blend", "bestsellers", "text", "said"),
    [
        (20, 20, 0, 0, "too little history to tell which"),
        (100, 32, 30, 30, "could be chance"),
        (100, 60, 30, 60, "clearly beats the simple baselines in 1 of 1"),
        (100, 60, 30, 90, "90.0% for the method text against 60.0% for the blend"),
        (100, 30, 60, 0, "clearly behind"),
    ],
)
def test_the_summary_claims_only_what_chance_cannot_explain(
    orders, blend, bestsellers, text, said
):
    counts = {"blend": blend, "bestsellers": bestsellers, "text": text}
    column = hit_rates({n: hits(c, orders) for n, c in counts.items()}, range(orders))
    task = Section("Baskets", "", orders, {"Hit rate": column}, independent=orders)
    assert said in summary.summarise([task])
