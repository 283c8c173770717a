import gzip
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopplug import Product, Shop
from shopplug.batches import in_families
from shopplug.errors import FileError
from shopplug.importers import read_file

EVENTS = """
timestamp,session_id,type,product_id,order_id,quantity,price
2024-03-01T10:00:00Z,s1,view,mug,,,
2024-03-01T10:00:00Z,s1,view,tea,,,
2024-03-01T10:00:00Z,s1,view,mug,,,
2024-03-01T10:02:00Z,s1,purchase,mug,1001,2,9.50
2024-03-01T10:02:00Z,s1,purchase,ghost,1001,1,5
"""


def test_ids_stay_text_and_a_product_needs_nothing_else(shop, write):
    shop.import_products(write("id,name,price\n007,,\n7,,\nNA,,\nnull,,\n1.0,,"))
    assert {p.id for p in shop.products()} == {"007", "7", "NA", "null", "1.0"}


def test_a_partial_file_leaves_the_other_fields(shop, write):
    shop.import_products(write("id,name,price,theme,Cost price\nmug,Mug,9.50,Sea,2"))
    shop.import_products(write("id,available\nmug,no"))
    mug = shop.product("mug")
    assert (mug.name, mug.price, mug.available) == ("Mug", Decimal("9.50"), False)
    assert mug.attributes == {"theme": "Sea"}


def test_of_two_columns_with_one_heading_the_first_filled_counts(write):
    mug, pot = read_file(write("id,name,name\nmug,Mug,Tasse\npot,,Kanne")).products
    assert (mug.name, pot.name) == ("Mug", "Kanne")


def test_variants_fold_wherever_their_parent_stands(shop, write):
    shop.import_products(
        write("""
        id,sku,name,price,available,parent
        2,,Tee S,12,no,TEE
        3,,Tee L,14,yes,1
        1,TEE,Tee,,,0
        orphan,,Cap,5,,lost
        """)
    )
    tee = shop.product("2")
    assert (tee.id, tee.price, len(tee.variants)) == ("1", 14, 2)
    assert {p.id: p.name for p in shop.products()} == {"1": "Tee", "lost": "Cap"}


def test_rows_that_share_an_id_but_not_a_sku_are_variants(shop, write):
    shop.import_products(write("Product ID,SKU,Title\n1,T-S,Tee\n1,T-L,Tee\n2,C,Cap"))
    assert {p.id: len(p.variants) for p in shop.products()} == {"1": 2, "2": 0}


def test_a_huge_family_is_saved_in_one_batch_with_its_parent_first():
    family = [Product(f"v{n}", parent="tee") for n in range(3000)] + [Product("tee")]
    (batch,) = in_families(family)
    assert batch[0].id == "tee"


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from("abcde"), st.sampled_from(["", *"abcdef"]), min_size=1
    )
)
def test_any_tangle_of_parents_loses_no_id_and_imports_once(tmp_path_factory, parents):
    folder = tmp_path_factory.mktemp("tangle")
    path = folder / "products.csv"
    path.write_text("id,parent\n" + "".join(f"{a},{b}\n" for a, b in parents.items()))
    shop = Shop(folder / "shop.db")
    assert shop.import_products(path).products == len(shop.products())
    for child, parent in parents.items():
        assert shop.product(child).id == shop.product(parent or child).id
    assert shop.import_products(path).changed == 0


def test_events_import_once_and_unmatched_ids_are_reported(shop, write):
    shop.import_products(write("id\nmug\ntea", "products.csv"))
    path = write(gzip.compress(EVENTS.lstrip().encode()), "events.csv.gz")
    report = shop.import_events(path)
    assert (report.events, report.orders, report.changed) == (3, 1, 4)
    assert "line 6 ('ghost')" in str(report)
    assert shop.import_events(path).changed == 0
    stored = shop.store.db.execute("select product_id from events").fetchall()
    assert stored == [("mug",), ("tea",), ("mug",)]


def test_purchases_without_an_order_id_make_one_order_a_session_and_day(shop, write):
    path = write("""
        timestamp,session_id,type,product_id
        2024-03-01 10:00,s1,purchase,mug
        2024-03-01 18:00,s1,purchase,tea
        2024-03-02 10:00,s1,purchase,pot
        2024-03-02 10:00,s2,purchase,pot
        """)
    orders = read_file(path).orders
    assert [(o.visitor, len(o.lines)) for o in orders] == [
        ("s1", 2),
        ("s1", 1),
        ("s2", 1),
    ]
    assert [shop.import_events(path).changed for _ in range(2)] == [3, 0]


def test_a_log_that_names_no_sale_is_views(write):
    reading = read_file(write("timestamp,session_id,product_id\n2024-03-01,s1,mug"))
    assert [event.type for event in reading.events] == ["view"]


def test_times_without_an_offset_are_the_shops_own(shop, write):
    shop.configure(timezone="Europe/Berlin")
    shop.import_events(write("order_id,date,sku\n1,1970-01-02 01:00,mug"))
    assert shop.store.db.execute("select at from orders").fetchone() == (86400,)


def test_a_few_bad_rows_are_skipped_and_named_in_bounded_space(shop, write):
    rows = "1,2024-03-01,mug\n" * 40 + "2,soon,mug\n" * 20
    report = shop.import_events(write(f"order_id,date,sku\n{rows}"))
    (finding,) = report.skipped.values()
    assert (report.orders, finding.count, len(finding.examples)) == (1, 20, 5)
    assert "line 42 ('soon')" in str(report)


def test_a_bad_price_keeps_the_stored_one(shop, write):
    shop.import_products(write("id,price\nmug,9.50"))
    report = shop.import_products(write("id,price\nmug,#REF!"))
    assert shop.product("mug").price == Decimal("9.50")
    assert "line 2 ('#REF!')" in str(report)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("colour,weight\nred,1", "--column id="),
        ('id,name\nmug,Mug\npot,"Pot\ntea,Tea\n', "Line 3 opens a quote"),
        ("id,available\na,maybe\nb,maybe\nc,maybe\nd,yes", r"line 2 \('maybe'\)"),
        (EVENTS, "Use import_events"),
        ("<!DOCTYPE html><html><body>Log in</body></html>", "web page"),
    ],
)
def test_a_file_that_is_not_understood_changes_nothing(shop, write, text, message):
    with pytest.raises(FileError, match=message):
        shop.import_products(write(text))
    assert shop.products() == []
