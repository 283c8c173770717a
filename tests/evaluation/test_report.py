import csv
import io
import json

import pytest
from click.testing import CliRunner
from evaluation.visits import Shopper, run_experiment, visitors_in
from shops import note

from shopplug import Line, Order, Product
from shopplug.cli import main
from shopplug.evaluation.report import build_report
from shopplug.evaluation.spreadsheet import as_csv
from shopplug.hooks import Hooks
from shopplug.reminders import remind

DAY = 86400


def panels(shop, days=30):
    return build_report(shop, days)["panels"]


def test_the_counts_of_the_papers_table_3_give_its_rates_and_no_winner(shop, clock):
    """Sessions, orders and revenue: with a strict click, a relaxed one, and in all."""
    table = {
        "hand_picked": [(1713, 340, 14814), (2545, 606, 24688), (7850, 1067, 38907)],
        "associations+text": [
            (2910, 536, 20758),
            (3655, 737, 28016),
            (8158, 1114, 39720),
        ],
    }
    experiment = shop.start_experiment(*table)
    with shop.store.write():
        for arm, rows in table.items():
            visitors, before = visitors_in(experiment, arm), (0, 0, 0)
            for path, row in zip((["tea"], ["pot", "tea"], ["pot"]), rows, strict=True):
                sessions, orders, revenue = (
                    a - b for a, b in zip(row, before, strict=True)
                )
                before = row
                for n in range(sessions):
                    shopper = Shopper(shop, next(visitors), clock())
                    shopper.views("mug").sees(tea="similar")
                    for product in path:
                        shopper.views(product)
                    if n < orders:
                        shopper.buys(mug=revenue / orders)
    clock.advance(days=175)
    result = build_report(shop)["experiments"][0]
    for arm, rows in zip(result["arms"], table.values(), strict=True):
        measures = arm["measures"]
        assert round(measures["orders_per_session"]["value"], 2) == 0.14
        found = [measures["sessions"][group] for group in ("strict", "relaxed", "all")]
        assert [tuple(one.values()) for one in found] == rows
    assert (result["state"], result["winner"]) == ("level", None)
    assert result["conversion"]["low"] < 0 < result["conversion"]["high"]


def test_click_through_and_rates_by_source_follow_the_paper(shop):
    shopper = (
        Shopper(shop, "ann").views("mug").sees(tea="text", pot="rules", cup="text")
    )
    shopper.views("tea").sees(mug="text").adds("tea").views("pot").views("spoon")
    shopper.buys(tea=5, pot=24)
    found = panels(shop)["measures"]
    assert found["strict_click_through"]["value"] == 1 / 4
    assert found["relaxed_click_through"]["value"] == 2 / 4
    assert (
        found["views_per_session"]["value"],
        found["revenue_per_session"]["value"],
    ) == (4, 29)
    rates = {
        one["source"]: [
            one[name]
            for name in ("displays", "click_rate", "add_rate", "purchase_rate")
        ]
        for one in found["sources"]
    }
    assert rates == {"text": [3, 1 / 3, 1 / 3, 1 / 3], "rules": [1, 0, 0, 0]}


def test_a_panel_recorded_before_its_pages_beacon_still_belongs_to_that_page(shop):
    shopper = Shopper(shop, "ann").sees(tea="text").views("mug", "browser")
    shopper.sees(pot="text").views("tea", "browser")
    shopper.sees(mug="text").views("pot", "browser")
    found = panels(shop)["measures"]
    assert found["strict_click_through"]["value"] == 2 / 3
    assert found["sources"][0]["displays"] == 3


def test_reloads_and_odd_sessions_are_filtered_out(shop):
    reloads = Shopper(shop, "reloads").views("mug").sees(tea="text")
    reloads.views("mug").sees(tea="text").views("tea")
    Shopper(shop, "only reloads").views("mug").sees(tea="text").views("mug")
    Shopper(shop, "no view").adds("mug").buys(mug=9)
    Shopper(shop, "view comes second").adds("mug").views("mug").views("tea")
    Shopper(shop, "two visits").views("mug").waits(1900).views("tea")
    found = panels(shop)["measures"]
    assert (found["sessions"]["all"]["sessions"], found["sessions_left_out"]) == (1, 5)
    assert (found["views"], found["sources"][0]["displays"]) == (2, 1)


def test_a_click_earns_its_own_line_once_whatever_id_the_order_uses(shop):
    shop.upsert_products(
        [Product("apron"), Product("small", parent="apron", aliases=["S"])]
    )
    shopper = Shopper(shop, "ann").views("mug").clicks("apron", "basket")
    shopper.buys(S=20, mug=10, total=15).buys(small=20)
    found = panels(shop)
    assert (found["attributed_revenue"], found["attributed_orders"]) == (10, 1)
    assert (found["revenue"], found["placements"][0]["placement"]) == (35, "basket")


def test_lines_with_no_price_share_the_total(shop):
    Shopper(shop, "ann").clicks("tea").buys(tea=None, mug=None, pot=20, total=30)
    assert panels(shop)["attributed_revenue"] == 5


def test_only_a_click_in_the_week_before_a_standing_order_earns(shop, clock):
    Shopper(shop, "in time", clock() - 5 * DAY).clicks("tea").waits(4.99 * DAY).buys(
        tea=1
    )
    Shopper(shop, "late", clock() - 8 * DAY).clicks("tea").waits(7.99 * DAY).buys(
        tea=10
    )
    Shopper(shop, "cancels").clicks("tea").buys(tea=100, cancelled=True)
    Shopper(shop, None).clicks("tea").buys(tea=1000)
    found = panels(shop, days=2)
    assert (found["attributed_revenue"], found["clicks"]) == (1, 2)


def test_currencies_are_never_added_together(shop):
    Shopper(shop, "ann").clicks("tea").buys(tea=5).buys(mug=9, currency="").buys(pot=1)
    Shopper(shop, "bo").clicks("tea").buys(tea=800, currency="jpy")
    found = panels(shop)
    assert (found["revenue"], found["other_currencies"]) == (15, {"JPY": 800})
    assert (found["attributed_revenue"], found["attributed_orders"]) == (5, 2)


@pytest.mark.parametrize("listed", ["EUR", ""])
def test_an_order_that_names_no_currency_is_not_in_a_strangers(shop, listed):
    shop.upsert_products([Product("mug", price=100, currency=listed)])
    Shopper(shop, "ann").views("mug").buys(mug=100, currency="")
    Shopper(shop, "bo").views("mug").buys(mug=12, currency="USD")
    report = build_report(shop)
    found = report["panels"]
    assert (report["currency"], found["revenue"]) == (listed, 100)
    assert found["other_currencies"] == {"USD": 12}
    assert found["measures"]["sessions"]["all"]["revenue"] == 100


def test_imported_history_is_not_traffic(shop, clock):
    shop.add_orders([Order("old", [Line("mug", price=9)], clock() - 5 * DAY, "s1")])
    assert panels(shop)["orders"] == 0
    Shopper(shop, "ann").views("mug").buys(mug=9)
    Shopper(shop, "never seen").buys(mug=9)
    assert (panels(shop)["orders"], panels(shop)["orders_tied"]) == (2, 1)


def test_days_are_those_of_the_shops_time_zone(shop, clock):
    clock.now = 20_000 * DAY + 3600
    Shopper(shop, None, clock() - 7200).sees(tea="text")
    assert panels(shop, 2)["placements"][0]["daily"]["impressions"] == [1, 0]
    shop.configure(timezone="Asia/Tokyo")
    assert panels(shop, 2)["placements"][0]["daily"]["impressions"] == [0, 1]


def test_an_arm_with_no_panel_is_counted_and_strangers_are_not(shop, clock):
    Shopper(shop, "before").views("mug").buys(mug=9)
    shop.start_experiment("none", "blend")
    Shopper(shop, None, clock()).views("mug").buys(mug=9)
    run_experiment(shop, clock, visitors=(400, 410), buyers=(20, 90))
    result = build_report(shop)["experiments"][0]
    assert [arm["visitors"] for arm in result["arms"]] == [400, 410]
    assert (result["orders_tied"], result["orders"], result["winner"]) == (
        110,
        111,
        "blend",
    )
    assert result["extra_revenue"]["value"] == pytest.approx(900 - 200 * 410 / 400)


def test_reminders_are_compared_with_the_holdout(kitchen, clock, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SECRET", "s" * 32)
    kitchen.configure(
        mail_from="shop@example.com",
        postal_address="1 High St",
        public_url="https://shop.example",
        remind_holdout=0.5,
    )
    hooks, sent = Hooks(kitchen), []
    for n in range(120):
        hooks.on_basket(f"v{n}", ["mug"])
        hooks.on_checkout(f"v{n}", f"v{n}@example.com", consent=True)
    clock.advance(hours=2)
    remind(kitchen, send=sent.append)
    clock.advance(hours=2)
    for n, email in enumerate(sent):
        hooks.on_order(None, n, ["mug"], total=10, email=email.to)
    found = build_report(kitchen)["reminders"]
    assert (found["sent"], found["recovered_revenue"]) == (len(sent), 10 * len(sent))
    assert found["lift"]["held_out"] == 120 - len(sent)
    assert found["lift"]["extra_revenue"]["value"] == pytest.approx(10 * len(sent))


def test_the_csv_holds_numbers_and_no_formula(shop):
    Shopper(shop, "ann").views("mug").sees("=cmd()", tea=" @sum(1)").views("tea")
    rows = list(csv.reader(io.StringIO(as_csv(build_report(shop)))))
    assert ["Panels by placement", "'=cmd()", "Impressions", "1", "", "", ""] in rows
    assert not [cell for row in rows for cell in row if cell.strip()[:1] in ("=", "@")]


def run(shop, *words):
    return CliRunner().invoke(main, [*words, "--db", str(shop.path)])


def test_an_experiment_is_run_and_read_from_the_command_line(shop):
    assert (
        "Choose two different arms" in run(shop, "experiment", "start", "a", "b").output
    )
    assert run(shop, "experiment", "start", "none", "blend").exit_code == 0
    assert "Stop it first" in run(shop, "experiment", "start", "grid", "list").output
    assert "Too early to tell" in run(shop, "report").output
    assert "Stopped experiment 1" in run(shop, "experiment", "stop").output
    assert json.loads(run(shop, "report", "--json").output)["experiments"][0][
        "stopped_at"
    ]
    assert "covers 1 to" in run(shop, "report", "--days=0").output


def test_every_form_of_the_report_says_when_traffic_is_simulated(shop):
    assert "simulated" not in run(shop, "report").output
    note(shop, "simulated", True, 0)
    assert "is simulated" in run(shop, "report").output
    assert "is simulated" in run(shop, "report", "--csv").output
    assert json.loads(run(shop, "report", "--json").output)["simulated"]
