"""Traffic is added up as it ages, and the report does not notice."""

import random

import pytest
from evaluation.visits import Shopper, run_experiment
from shops import row_count

from shopplug import Line, Shop
from shopplug.evaluation.report import build_report
from shopplug.hooks import Hooks
from shopplug.jobs import tick
from shopplug.privacy import erase_personal_data
from shopplug.store import events

DAY = 86400


def rounded(value):
    if isinstance(value, dict):
        return {name: rounded(one) for name, one in value.items()}
    if isinstance(value, list):
        return [rounded(one) for one in value]
    return round(value, 6) if isinstance(value, float) else value


def browse(shop, chance, at):
    shopper = Shopper(shop, chance.choice([None, *"abcdefgh"]), at)
    for _ in range(chance.randint(1, 6)):
        product, card = chance.sample(["mug", "tea", "pot"], 2)
        shopper.views(product).sees(**{card: "text"}).waits(chance.randint(0, 1500))
        if chance.random() < 0.4:
            shopper.clicks(card).views(card)
        if chance.random() < 0.2:
            shopper.buys(**{card: chance.randint(1, 30)})


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu"])
def test_a_shop_that_rolls_up_reports_as_one_that_keeps_its_log(tmp_path, clock, zone):
    shops = rolled, kept = [Shop(tmp_path / name, clock=clock) for name in "ab"]
    for shop in shops:
        shop.configure(timezone=zone)
        shop.start_experiment("none", "blend")
    for day in range(60):
        clock.advance(days=1)
        for shop in shops:
            chance = random.Random(day)
            for _ in range(3):
                # Some of it is news of days that have been counted.
                browse(
                    shop, chance, clock() - chance.uniform(0.2, min(day + 1, 3)) * DAY
                )
        assert not tick(rolled).failed
    sizes = [row_count(shop, "impressions") for shop in shops]
    assert sizes[0] < 0.7 * sizes[1]
    for days in (7, 90):
        assert rounded(build_report(rolled, days)) == rounded(build_report(kept, days))


def age(shop, clock, days):
    for _ in range(days // 2):
        clock.advance(days=2)
        assert not tick(shop).failed


def test_a_cancellation_counts_however_late_it_comes(shop, clock):
    hooks = Hooks(shop)
    Shopper(shop, "ann", clock() - 60).views("mug").clicks("tea")
    hooks.on_order("ann", 1, [Line("tea", price=5)])
    age(shop, clock, 44)
    assert row_count(shop, "impressions") == 0
    assert build_report(shop, 90)["panels"]["attributed_revenue"] == 5
    hooks.on_order("ann", 1, [Line("tea", price=5)], cancelled=True)
    found = build_report(shop, 90)["panels"]
    assert (found["attributed_revenue"], found["orders"], found["clicks"]) == (0, 0, 1)


def test_an_experiment_stays_whole_as_its_visitors_are_forgotten(shop, clock):
    shop.configure(keep_personal_data="20d")
    shop.start_experiment("none", "blend")
    run_experiment(shop, clock, visitors=(100, 100), buyers=(2, 60))
    arms = build_report(shop)["experiments"][0]["arms"]
    erase_personal_data(shop, visitor="visitor-0")
    age(shop, clock, 40)
    assert "visitor-" not in "".join(shop.store.db.conn.iterdump())
    assert build_report(shop)["experiments"][0]["arms"] == arms
    shop.stop_experiment()
    age(shop, clock, 34)
    assert row_count(shop, "participants") == 0
    result = build_report(shop)["experiments"][0]
    assert (result["arms"], result["winner"]) == (arms, "blend")


def test_training_keeps_the_latest_views_and_those_of_three_months(
    shop, clock, monkeypatch
):
    monkeypatch.setattr(events, "KEPT", 10)
    for _ in range(60):
        Shopper(shop, "ann").views("mug")
        age(shop, clock, 2)
    (oldest,) = shop.store.db.execute("select min(at) from events").fetchone()
    assert 88 < (clock() - oldest) / DAY < 96
    assert build_report(shop, 200)["panels"]["measures"]["sessions_left_out"] == 60
