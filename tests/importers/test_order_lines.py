import pytest

from shopplug import Shop
from shopplug.errors import FileError
from shopplug.importers import read_file, shopify_json

CATALOGUE = """
Handle,Title,Option1 Value,Variant SKU,Variant Price
hoodie,Hoodie,S,H-S,30
hoodie,,L,H-L,30
zip,Hoodie - Zip,S,,35
mug,Potter’s mug,Default Title,MUG,9
cap,Cap,Default Title,,12
"""
ORDERS = """
Name,Financial Status,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Cancelled at
#1,paid,69,2024-03-01 10:00:00 +0100,1,Old name - S,30,h-s,
#1,,,2024-03-01 10:00:00 +0100,1,Hoodie - Zip - S,35,,
#1,,,2024-03-01 10:00:00 +0100,1,Tip,4,,
#2,partially_refunded,39,2024-03-02 10:00:00 +0100,1,Potter's mug,9,OLD-SKU,
#2,,,2024-03-02 10:00:00 +0100,1,Hoodie - L,30,,
#2,,,2024-03-02 10:00:00 +0100,1,Discontinued scarf,30,,
#3,refunded,21,2024-03-03 10:00:00 +0100,1,Cap,12,,
#3,,,2024-03-03 10:00:00 +0100,1,Potter's mug,9,OLD-SKU,
#4,paid,12,2024-03-04 10:00:00 +0100,1,Cap,12,,2024-03-05 10:00:00 +0100
"""  # noqa: E501


def test_either_order_of_import_gives_the_same_shop(tmp_path, write, bought, clock):
    files = [write(CATALOGUE, "products.csv"), write(ORDERS, "orders.csv")]
    shops = [Shop(tmp_path / name, clock=clock) for name in ("a.db", "b.db")]
    for shop, order in zip(shops, (files, files[::-1]), strict=True):
        for path in order:
            shop.import_file(path)
        assert bought(shop) == [["hoodie", "zip"], ["mug", "hoodie"]]
        assert [shop.import_file(path).changed for path in files] == [0, 0]
        shop.train()
    first, second = ({p.id: p for p in shop.products()} for shop in shops)
    assert first == second
    panels = [[card.product.id for card in shop.recommend("hoodie")] for shop in shops]
    assert panels[0] == panels[1]


def test_a_second_catalogue_file_still_finds_its_order_lines(shop, write, bought):
    shop.import_file(write(CATALOGUE))
    assert shop.import_file(write(ORDERS)).unmatched_ids == 2
    assert shop.import_file(write("id,name\nscarf,Discontinued scarf")).matched == 1
    assert ["mug", "hoodie", "scarf"] in bought(shop)


def test_without_a_catalogue_lines_make_their_products(shop, write):
    report = shop.import_file(write(ORDERS))
    assert (report.orders, report.cancelled, report.unmatched_ids) == (4, 2, 0)
    assert shop.product("Hoodie - L").name == "Hoodie"
    assert shop.product("OLD-SKU").price == 9
    assert shop.product("Tip").hidden


def test_a_line_is_not_matched_to_one_of_two_namesakes(shop, write):
    shop.import_file(write("id,name\na,Mug\nb,Mug\nc,Tea"))
    report = shop.import_file(write("Order ID,Item\n1,Mug\n1,Tea cosy"))
    assert report.unmatched_ids == 2


def test_an_order_by_file_and_by_json_counts_once(shop, write, bought):
    shop.import_file(write(CATALOGUE))
    shop.import_file(write(ORDERS))
    payload = {
        "name": "#1",
        "created_at": "2024-03-01T10:00:00+01:00",
        "line_items": [],
    }
    shop.add_orders([shopify_json.order(payload)])
    assert len(bought(shop)) == 2


def test_returns_and_cancelled_lines_are_no_purchases(write):
    reading = read_file(
        write("""
        InvoiceNo,StockCode,Quantity,InvoiceDate,Status
        1,mug,1,2024-03-01,Cancelled
        1,tea,0.5,2024-03-01,Shipped
        1,pot,1,2024-03-01,Returned
        C1,tea,-1,2024-03-02,
        2,mug,1,2024-03-02,Failed
        3,mug,1,2024-03-02,Storniert
        """)
    )
    found = [
        (o.id, o.cancelled, [x.product_id for x in o.lines]) for o in reading.orders
    ]
    assert found == [("1", False, ["tea"]), ("3", True, ["mug"])]
    assert reading.skipped.count == 4


def test_receipts_numbered_afresh_each_year_stay_apart(write):
    rows = "1,2023-01-02 10:00,Mug\n1,2024-01-02 10:00,Pot\n1,2023-01-02 10:01,Tea"
    reading = read_file(write(f"Receipt,Date,Item\n{rows}"))
    assert [len(order.lines) for order in reading.orders] == [2, 1]
    assert "kept apart" in next(iter(reading.warnings))


def test_rows_that_leave_the_order_blank_continue_it(write):
    path = write("Order Number,Date,Product\n1,2024-03-01,Mug\n,,Tea\n2,2024-03-01,Pot")
    assert [len(order.lines) for order in read_file(path).orders] == [2, 1]


def test_sales_without_a_known_order_column_are_not_taken_for_products(write):
    path = write("Bon,Date,SKU,Qty\n1,2024-03-01,mug,1\n2,2024-03-01,mug,1")
    with pytest.raises(FileError, match="--column order_id="):
        read_file(path)
    assert len(read_file(path, columns={"order_id": "bon"}).orders) == 2
    with pytest.raises(FileError, match="no field 'ordr'"):
        read_file(path, columns={"order_id": "Bon", "ordr": "Bon"})
