import pickle

import pytest

from shopplug.errors import FileError
from shopplug.importers import read_file

DOUBTFUL = {
    "'SKU' was taken for the id, but it is often blank": (
        "SKU,Title,Price\n,Mug,9\n,Pot,9\nT,Tea,4",
        {"id": "Title"},
    ),
    "'Code' was taken for the id, but its values repeat": (
        "Code,Title,Price\nA,Mug,9\nA,Pot,9\nA,Tea,4",
        {"id": "Title"},
    ),
    "'Item' was taken for the name, but its values are all alike": (
        "ID,Item,Label\n1,Product,Mug\n2,Product,Pot\n3,Product,Tea",
        {"name": "Label"},
    ),
    "'Price' was taken for the price, but it holds no amounts": (
        "ID,Price,Net\n1,low,4\n2,low,5\n3,high,9",
        {"price": "Net"},
    ),
    "no prices, yet 'Hinta' looks like them": (
        "ID,Name,Hinta\n1,Mug,9.00\n2,Pot,9.50\n3,Tea,4.00",
        {"price": ""},
    ),
    "'Clover ID' looks like one too": (
        "Clover ID,Name\n1,Mug\n2,Pot\n3,Tea",
        {"id": "Clover ID"},
    ),
}


@pytest.mark.parametrize("message", DOUBTFUL)
def test_a_doubtful_column_is_named_and_can_be_answered(shop, write, message):
    text, answer = DOUBTFUL[message]
    with pytest.raises(FileError, match=f"{message}.*--column {next(iter(answer))}="):
        shop.import_file(write(text))
    assert shop.products() == []
    assert shop.import_file(write(text), columns=answer).products == 3


def test_naming_an_id_does_not_turn_sales_into_a_catalogue(shop, write):
    shop.import_file(write("id,name,price\nmug,Mug,9"))
    sales = write("Bon,Vara,Price\n1,mug,7\n2,mug,7\n3,mug,6")
    with pytest.raises(FileError, match="--column order_id="):
        shop.import_file(sales, columns={"id": "Vara"})
    assert shop.product("mug").price == 9


def test_a_sales_sheet_with_a_bare_id_becomes_orders(shop, write, bought):
    shop.import_file(
        write("""
        id,date,item,quantity,refunded,customer name
        1,2024-05-01,Mug,1,not refunded,Ann Example
        2,2024-05-02,Tea,1,refunded,Bob Example
        """)
    )
    assert bought(shop) == [["Mug"]]
    assert "Example" not in repr(shop.products())


def test_a_list_of_people_is_no_catalogue_even_when_called_one(shop, write):
    people = write("id,Name,Email\n1,Ann Example,ann@example.com")
    with pytest.raises(FileError, match="look like buyers, by the column 'Email'"):
        shop.import_file(people)
    with pytest.raises(FileError, match="seems to list people"):
        shop.import_products(people)


def test_personal_columns_never_become_attributes(shop, write):
    shop.import_products(
        write("""
        id,title,price,Buyer,Delivery address,Phone,Notes,Colour
        mug,Mug,9,Ann Example,1 Road,555 0100,ask ann@example.com,Blue
        """)
    )
    assert shop.product("mug").attributes == {"Colour": "Blue"}


def test_a_few_refunds_do_not_undo_a_file(write):
    reading = read_file(
        write("""
        Receipt,Date,Type,Item,Total,Refunded
        1,2024-05-01,Card,Mug,9.00,0.00
        2,2024-05-01,Cash,Pot,20.00,2.50
        1,2024-05-02,Refund,Mug,9.00,
        """)
    )
    found = [(one.id, len(one.lines), one.cancelled) for one in reading.orders]
    assert found == [("1", 1, False), ("2", 1, False)]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Item,Price\nA Buyer,Mug,9\nB Buyer,Pot,9",
        "Name,Price,Street,Town,Postcode\nA,9,1 Road,Here,AB1\nB,9,2 Road,Here,AB2",
        "N°;Produit;Prix;Acheteur;Tél\n1;Tasse;9;A;0100\n2;Bol;9;B;0101",
        "Sale;Date;SKU;Qty;Price\n1;2024-05-01;mug;1;1.25\n2;2024-05-01;pot;1;2",
        "Bon Nr;Wann;Artikel;Preis\n1;01.05.2024;Tasse;1,25\n2;01.05.2024;Topf;2",
    ],
)
def test_a_short_sales_sheet_is_questioned_before_it_changes_a_price(shop, write, text):
    with pytest.raises(FileError, match="--column"):
        shop.import_file(write(text))
    assert shop.products() == []


def test_a_doubt_can_be_raised_across_processes(shop, tmp_path):
    (file := tmp_path / "products.csv").write_text("id,name\n1,Mug\n1,Tea\n1,Pot\n")
    with pytest.raises(FileError) as raised:
        shop.import_file(file)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.column) == (str(raised.value), "id")
