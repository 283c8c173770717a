import json
import random

import pytest
from click.testing import CliRunner

from shopplug import Line, Order, Product, Shop
from shopplug.cli import main
from shopplug.errors import InputError
from shopplug.evaluation.backtest import backtest
from shopplug.history import Event
from shopplug.records import EventsImported
from shopplug.rules import Rule
from shopplug.store import notes

START, HOUR = 1_600_000_000, 3600


def stock(shop, size=40, **fields):
    """Products 2k and 2k + 1 are partners, in different categories."""
    shop.upsert_products(
        Product(
            f"p{n}",
            f"word{n // 4} thing{n}",
            brand=f"brand{n % 5}",
            category=f"aisle{n % 2}",
            attributes={"Party <b>": f"theme{n // 4}"},
            **fields,
        )
        for n in range(size)
    )


def sell(shop, baskets, *, viewed=False, gap=3 * HOUR):
    orders = [
        Order(f"o{n}", [Line(f"p{p}") for p in basket], START + n * gap, f"v{n}")
        for n, basket in enumerate(baskets)
    ]
    shop.add_orders(orders)
    steps = [
        Event(order.at - 60 + at, order.visitor, type, line.product_id)
        for order in orders
        for at, line in enumerate(order.lines)
        for type in ("view", "add")
    ]
    if viewed:
        shop.record(EventsImported(at=0, events=steps))


def partners(count):
    return [(2 * (n % 20), 2 * (n % 20) + 1) for n in range(count)]


def by_title(result):
    return {one.title: one for one in (*result.tasks, *result.protocols)}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("planted") / "shop.db")
    stock(shop)
    sell(shop, partners(200), viewed=True)
    return backtest(shop, n=2, theme="party <B>")


def test_partners_are_found_and_bestsellers_are_not_enough(planted):
    assert "clearly beats the simple baselines in 3 of 3" in planted.summary
    for title in ("Completing a basket", "Baskets, in five folds", "Next views"):
        rates = by_title(planted)[title].first
        assert rates["blend"].value == 1
        assert rates["bestsellers"].value < 0.2
        assert "bestsellers" in rates["blend"].ahead_of
    assert by_title(planted)["Completing a basket"].independent == 40


@pytest.mark.parametrize(
    ("title", "recall", "precision"),
    [
        ("Co-purchased products", 1, 0.5),
        ("Co-themed products", 1, 0.5),
        ("Substitutes", 0, 0),
        ("Complementary products", 1, 0.5),
    ],
)
def test_a_partner_alone_is_one_related_card_of_two(planted, title, recall, precision):
    section = by_title(planted)[title]
    assert section.cases == 40
    for suffix in ("", ", covered"):
        assert section.columns[f"Recall{suffix}"]["associations"].value == recall
        assert section.columns[f"Precision{suffix}"]["associations"].value == precision


def test_bestsellers_cover_little_of_the_catalogue(planted):
    coverage = by_title(planted)["Coverage and novelty"].first
    assert coverage["bestsellers"].value == 3 / 40
    assert coverage["associations"].value == 1


def test_a_heavier_brand_means_fewer_brands_in_a_panel(planted):
    brands = by_title(planted)["Weight sweep"].columns["Brands"]
    assert brands["0.5 / 1"].value > brands["1.5 / 1"].value


def test_pairs_that_never_repeat_are_never_predicted_from_their_own_visit(shop):
    shop.upsert_products(Product(f"p{n}") for n in range(400))
    chance = random.Random(0)
    shuffled = chance.sample(range(400), 400)
    sell(shop, zip(shuffled[::2], shuffled[1::2], strict=True), viewed=True)
    result = backtest(shop)
    assert "could be chance" in result.summary
    for title in ("Completing a basket", "Baskets, in five folds", "Next views"):
        assert all(one.value < 0.15 for one in by_title(result)[title].first.values())


def test_todays_stock_links_and_rules_do_not_change_the_past(shop):
    stock(shop)
    sell(shop, partners(60))
    before = backtest(shop, quick=True)
    stock(shop, available=False, related=("p7", "p8"))
    shop.add_rule(Rule("exclude", product="p1"))
    assert backtest(shop, quick=True) == before


@pytest.mark.parametrize(
    ("size", "orders", "gap"), [(1, 0, 1), (40, 3, 1), (40, 40, 0)]
)
def test_thin_or_undated_history_gets_a_plain_sentence(shop, size, orders, gap):
    stock(shop, size)
    sell(shop, partners(orders), gap=gap)
    assert backtest(shop).summary.startswith("There is too little history")


def test_an_unknown_theme_column_names_the_known_ones(shop):
    stock(shop)
    with pytest.raises(InputError, match="brand, category, name, party <b>"):
        backtest(shop, theme="season")


def test_the_command_reports_and_leaves_only_a_note(shop, tmp_path):
    def contents():
        rows = shop.store.db.conn.iterdump()
        return [r for r in rows if "'backtest'" not in r], shop.model_path.read_bytes()

    def run(*options):
        given = ["evaluate", "--db", shop.path, *options]
        return CliRunner().invoke(main, list(map(str, given)))

    stock(shop)
    sell(shop, partners(20))
    shop.train()
    shop.configure(shop_name="<script>Tea")
    before, report = contents(), tmp_path / "report.html"
    assert "too little history" in run("--html", report).stdout
    assert "<svg" in report.read_text("utf-8")
    assert not any(s in report.read_text("utf-8") for s in ("<script", "src=", "href="))
    assert ".html" in run("--html", shop.path).output
    summary = json.loads(run("--quick", "--json").stdout)["summary"]
    assert contents() == before
    note = notes.get(shop.store.db, "backtest").value
    assert note["summary"] == summary
    assert set(note["tasks"][0]["methods"][0]) == {"method", "rate", "low", "high"}


def test_cards_that_would_embarrass_are_counted_even_without_history(shop):
    shop.upsert_products(
        Product(f"{who}{thing}{n}", f"{who} {thing} {n}", category=thing, price=20)
        for who in ("Men's", "Women's")
        for thing in ("Jackets", "Gloves", "Scarves")
        for n in range(6)
    )
    found = {one.title: one.columns for one in backtest(shop).protocols}
    pages, baskets = (
        found["Pages, by a merchant's eye"],
        found["Baskets, by a merchant's eye"],
    )
    assert pages["With a misfit"]["blend"].value == 0
    assert pages["With a misfit"]["same_category"].value > 0.5
    assert baskets["Of the same type"]["blend"].value == 0
    assert baskets["Of the same type"]["same_category"].value == 1
    assert baskets["Places filled"]["blend"].value == 1
