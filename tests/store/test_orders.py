"""One order is stored once, and the best word on it stands."""

import random
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from shops import ids

from shopplug import Line, Order, ShopPlugError
from shopplug.evaluation.report import build_report
from shopplug.hooks import Hooks
from shopplug.records import Clicked, OrdersSaved


def panels(shop):
    return build_report(shop)["panels"]


@pytest.fixture
def sold(kitchen, clock):
    """Ten visitors each click the tea and buy it for 10. Gives each order's time."""
    hooks, times = Hooks(kitchen), []
    kitchen.start_experiment("blend", "popularity")
    for n in range(10):
        clock.advance(hours=1)
        hooks.on_product_page(f"v{n}", "mug")
        card = {"placement": "product", "product_id": "tea", "source": "similar"}
        kitchen.record(Clicked(at=clock(), visitor=f"v{n}", **card))
        clock.advance(60)
        hooks.on_order(f"v{n}", n, [Line("tea", price=10)], 10)
        times.append(datetime.fromtimestamp(clock(), UTC))
    clock.advance(days=1)
    return times


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("order_id,date,sku,qty", "{n},{at:%Y-%m-%d},tea,1"),
        ("order_id,date,sku,qty,price", "{n},{local:%Y-%m-%d %H:%M},tea,1,9"),
        ("order_id,date,sku,qty,status", "{n},{at:%Y-%m-%d},tea,1,cancelled"),
        ("date,email,sku,qty", "{at:%Y-%m-%d},v{n}@example.com,tea,1"),
        ("timestamp,session_id,type,product_id", "{at:%FT%TZ},s{n},purchase,tea"),
    ],
)
def test_an_export_of_live_orders_changes_nothing(kitchen, sold, tmp_path, header, row):
    before, orders = build_report(kitchen), kitchen.orders()
    assert before["panels"]["attributed_revenue"] == 100
    rows = [
        row.format(n=n, at=at, local=at - timedelta(hours=7))
        for n, at in enumerate(sold)
    ]
    (file := tmp_path / "orders.csv").write_text("\n".join([header, *rows]))
    assert kitchen.import_events(file).changed == 0
    assert (build_report(kitchen), kitchen.orders()) == (before, orders)


def test_an_export_without_numbers_adds_the_orders_that_are_new(
    kitchen, sold, tmp_path
):
    rows = [f"{sold[0]:%Y-%m-%d},v{n}@example.com,tea,1" for n in range(12)]
    (file := tmp_path / "orders.csv").write_text(
        "\n".join(["date,email,sku,qty", *rows])
    )
    assert [kitchen.import_events(file).changed for _ in range(2)] == [2, 0]


def test_a_live_order_may_reuse_an_imported_orders_number(kitchen, clock):
    hooks, old = Hooks(kitchen), Order("77", ["towel"], clock() - 86400 * 400)
    kitchen.add_orders([old])
    hooks.on_product_page("ann", "mug")
    for _ in range(2):
        hooks.on_order("ann", "77", ["mug"], 9)
        assert kitchen.add_orders([old]) == 0
    assert (panels(kitchen)["orders"], panels(kitchen)["revenue"]) == (1, 9)
    hooks.on_order("ann", "77", [], cancelled=True)
    both = [order for order in kitchen.orders() if order.id == "77"]
    assert [(o.lines[0].product_id, o.cancelled) for o in both] == [
        ("towel", False),
        ("mug", True),
    ]


def test_a_hook_corrects_cancels_and_reinstates_its_order(shop, clock):
    hooks = Hooks(shop)

    def report(lines, **options):
        clock.advance(60)
        hooks.on_order("ann", "1", lines, **options)
        (order,) = shop.orders()
        return len(order.lines), order.total, order.cancelled

    mug, tea = Line("mug", price=9), Line("tea", price=5)
    assert report([mug, tea], total=18) == (2, 18, False)
    assert report([mug, tea]) == (2, 18, False)
    assert report([mug]) == (1, 9, False)
    assert report([], cancelled=True) == (1, 9, True)
    assert report([mug]) == (1, 9, True)
    assert report([mug], cancelled=False) == (1, 9, False)


def test_the_retry_of_an_order_without_an_id_counts_once(shop, clock):
    hooks = Hooks(shop)
    for visitor, wait in [
        ("ann", 5),
        ("ann", 5),
        ("bob", 86400),
        ("ann", 5),
        ("ann", 0),
    ]:
        assert hooks.on_order(visitor, None, ["mug"], 9)
        clock.advance(wait)
    assert [order.visitor for order in shop.orders()] == ["ann", "bob", "ann"]


def test_a_platforms_newest_copy_stands_in_any_order_of_arrival(shop, clock):
    chance = random.Random(1)
    for number in range(40):
        copies = [
            Order(
                str(number), chance.sample(["mug", "tea", "pot"], 2), clock() - 99,
                total=n, cancelled=chance.random() < 0.4, updated_at=clock() - 9 + n,
            )
            for n in range(4)
        ]  # fmt: skip
        for copy in chance.sample(copies * 2, 8):
            shop.record(OrdersSaved(at=clock(), orders=[copy], live=True))
        stored = shop.orders()[-1]
        for name in ("lines", "total", "cancelled"):
            assert getattr(stored, name) == getattr(copies[-1], name)


def test_a_program_may_correct_the_orders_that_it_added(shop):
    shop.add_orders([Order("1", ["mug", "tea"], 1000, total=1400)])
    assert shop.add_orders([Order("1", ["mug"], 2000, total=9)]) == 1
    assert shop.orders() == [Order("1", [Line("mug")], 2000, total=Decimal(9))]
    assert shop.add_orders(shop.orders()) == 0


def test_an_order_may_be_dated_by_a_datetime(kitchen):
    noon = datetime(2030, 1, 2, 14, tzinfo=timezone(timedelta(hours=2)))
    times = [noon, noon.replace(tzinfo=None), date(2030, 1, 2)]
    kitchen.add_orders(Order(n, ["cup", "spoon"], at) for n, at in enumerate(times * 3))
    assert {order.id: order.at for order in kitchen.orders()}["0"] == 1893585600
    kitchen.train()
    assert ids(kitchen.recommend_for_basket(["cup"]))[0] == "spoon"


@pytest.mark.parametrize("at", ["yesterday", None, float("nan"), 1.9e12])
def test_an_order_with_an_unusable_time_is_refused_at_the_door(at):
    with pytest.raises(ShopPlugError, match="datetime or seconds"):
        Order("1", ["mug"], at)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (["13,mug", "13,tea"], [["mug", "tea"]]),
        (["13,tea"], [["mug", "pot", "tea"]]),
        (["13,pot"], [["mug", "pot"]]),
        (["14,tea"], [["mug", "pot"], ["tea"]]),
    ],
    ids=["edited", "the rest", "a part again", "the next day's first receipt"],
)
def test_a_second_file_with_the_same_number(kitchen, tmp_path, second, expected):
    for name, rows in [("a", ["13,mug", "13,pot"]), ("b", second), ("b", second)]:
        lines = ["order_id,date,sku", *(f"1,2024-01-{row}" for row in rows)]
        (file := tmp_path / f"{name}.csv").write_text("\n".join(lines))
        kitchen.import_events(file)
    found = [order.lines for order in kitchen.orders() if order.id == "1"]
    assert [[line.product_id for line in lines] for lines in found] == expected
