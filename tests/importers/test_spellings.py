import io
import zipfile
from datetime import UTC, datetime
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopplug.errors import FileError
from shopplug.importers import read_bytes

CLEAN = 'id,name,price\n007,Crème brûlée,9.50\ntea,"Thé, très léger",1205.25\n'


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_bytes(data, "file", **options)


def zipped(text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("export.csv", text)
    return data.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("è", "e\u0300"),
        f"Product list\nExported,2024-03-01\n\n{CLEAN},,\nTotal,,1214.75\n",
        CLEAN.replace("tea,", "id,name,price\ntea,"),
        "sep=;\nID ;Title;Price (net)\n"
        "007;Crème brûlée;9,5\ntea;Thé, très léger;1.205,25",
        "price\tname\tid\n9.50\tCrème brûlée\t'007\n1 205.25\tThé, très léger\ttea\t\n",
        zipped(CLEAN),
        workbook(
            Notes=[["Read me"]],
            List=[["id", "name", "price"], ["007", "Crème brûlée", 9.5], [],
                  ["tea", "Thé, très léger", 1205.25]],
        ),
        '[{"id": "007", "name": "Crème brûlée", "price": 9.5},'
        ' {"id": "tea", "name": "Thé, très léger", "price": 1205.25}]',
    ],
    ids=range(12),
)  # fmt: skip
def test_a_catalogue_reads_the_same_however_it_was_saved(saved):
    assert read(saved).products == read(CLEAN).products


@pytest.mark.parametrize(
    ("text", "price", "currency"),
    [
        ("15.00 USD", "15", "USD"),
        ("£1,299.50", "1299.5", "GBP"),
        ("1.299,50 €", "1299.5", "EUR"),
        ("CHF 1'299.50", "1299.5", "CHF"),
        ("Rs. 1,23,456", "123456", ""),
        ("15.00 XCG", "15", "XCG"),
        ("49,- kr", "49", ""),
        ("0,125", "0.125", ""),
        ("1.2E+1", "12", ""),
        ("１２", "12", ""),
        ("$.50", "0.5", ""),
    ],
)
def test_prices_are_read_as_people_write_them(text, price, currency):
    (product,) = read(f"id;price\na;{text}").products
    assert (product.price, product.currency) == (Decimal(price), currency)


@pytest.mark.parametrize(
    "text", ["from 9.50", "9-12", "1.2.3", "-4", "NaN", "1e99", "3 4"]
)
def test_what_is_no_price_is_reported_and_not_guessed(text):
    reading = read(f"id;price\na;{text}")
    assert (reading.products[0].price, reading.warnings.count) == (None, 1)


@pytest.mark.parametrize("zero", ["0", "0,00", "0E-02", "€0.00"])
def test_a_sale_price_of_nothing_is_no_sale(zero):
    assert read(f"id;price;sale price\na;9;{zero}").products[0].price == 9


def test_an_ambiguous_number_is_settled_by_its_column_or_an_option():
    assert read("id;price\na;1.234\nb;2,50").products[0].price == 1234
    assert read("id;price\na;1.234", decimal="point").products[0].price < 2
    assert read(workbook(A=[["id", "price"], ["a", 1.234]])).products[0].price < 2
    with pytest.raises(FileError, match=r"Line 2 has '1\.234'.*--decimal"):
        read("id;price\na;1.234")


def times(*dates, **options):
    rows = "".join(f"{n};{date};mug\n" for n, date in enumerate(dates))
    orders = read(f"order id;date;sku\n{rows}", **options).orders
    return [f"{datetime.fromtimestamp(order.at, UTC):%F %R}" for order in orders]


@pytest.mark.parametrize(
    "date",
    [
        "2024-03-25T15:30:00Z",
        "2024-03-25 11:30:00 -0400",
        "2024-03-25 15:30:00 UTC",
        "2024/3/25 15:30",
        "25.03.2024, 15:30",
        "25.03.2024 15.30",
        "3/25/24 3:30 PM",
        "25 Mar 2024 15:30",
        "25-Mar-24 15:30",
        "25. März 2024 15:30",
        "Mar 25, 2024 8:30:00 AM PDT",
        "Mon Mar 25 2024 16:30:00 GMT+0100 (Central European Time)",
        "45376.6458333",
        "1711380600",
        "1711380600000",
        "20240325153000",
    ],
)
def test_dates_are_read_as_people_write_them(date):
    assert times(date) == ["2024-03-25 15:30"]


def test_a_column_of_anything_but_dates_is_given_up_on():
    with pytest.raises(FileError, match="Over 200 dates"):
        times(*(f"{n:03}-{n}x" for n in range(5000)))


def test_day_and_month_are_settled_by_the_whole_column():
    assert times(*["01/02/2024"] * 600, "13/02/2024")[0] == "2024-02-01 00:00"
    assert times("01/02/2024", "02/13/2024")[0] == "2024-01-02 00:00"
    assert times("01/02/2024", date_order="dmy") == ["2024-02-01 00:00"]
    with pytest.raises(FileError, match=r"Line 2 .*'01/02/2024'.*--date-order"):
        times("01/02/2024")
    with pytest.raises(FileError, match=r"day first \(line 2.*month first \(line 3"):
        times("13/02/2024", "02/13/2024")


@pytest.mark.parametrize("date", ["02/13/2024", "2024-13-05", "March 2024", "15:30"])
def test_a_date_is_never_bent_to_fit(date):
    with pytest.raises(FileError, match="the date cannot be read"):
        times(date, date_order="dmy")


@pytest.mark.parametrize("day", ["1970-01-02", "25570", "19700102"])
def test_a_date_and_a_time_may_have_a_column_each(day):
    (order,) = read(f"Receipt;Date;Time;Item\n1;{day};0:01;Mug").orders
    assert order.at == 86460


def test_whole_number_ids_from_a_data_frame_lose_their_point():
    assert read("id,parent\n1,\n2,1.0").products[1].parent == "1"


def test_an_id_that_a_spreadsheet_rounded_is_not_taken_for_an_id():
    reading = read("id,name\n5.78E+12,Mug\n2,Pot")
    assert ([p.id for p in reading.products], reading.skipped.count) == (["2"], 1)


def test_quotes_within_a_title_cost_no_row():
    reading = read('id\ttitle\na\t"Best" mug\nb\t12" plate\n')
    assert [p.name for p in reading.products] == ["Best mug", '12" plate']


def test_a_workbook_says_which_sheets_it_left():
    data = workbook(A=[["id", "name", "price"], ["a", "A", 1]], B=[["id"], ["b"]])
    assert "--sheet reads 'B'" in read(data).remark
    assert read(data, sheet="B").products[0].id == "b"


HEADERS = [
    "id,sku,name,price,available,parent,related",
    "timestamp,session_id,type,product_id,order_id,quantity,price",
    "Order ID,Date,Item,Qty,Status,Line total,Order total",
    "Handle,Title,Option1 Value,Variant SKU,Variant Price,Variant Inventory Qty,Status",
    "ID,Type,Name,Regular price,In stock?,Parent,Upsells",
]
CELLS = st.sampled_from(
    ["", "1", "0", "-1", "#", "'", "1.234", "1e-30", "9" * 11, "x" * 300, "purchase",
     "view", "cancelled", "variation", "variable", "2024-03-01", "31/31/31", "id:1"]
) | st.text(max_size=4)  # fmt: skip


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(HEADERS),
    st.lists(st.lists(CELLS, min_size=7, max_size=7), max_size=4),
)
def test_any_cells_give_a_reading_or_a_message(header, rows):
    try:
        reading = read("\n".join([header, *map(",".join, rows)]))
    except FileError as error:
        assert str(error).startswith("Cannot import file. ")
    else:
        assert all(order.lines for order in reading.orders)
