import pytest
from click.testing import CliRunner

from shopplug import Shop
from shopplug.cli import main


@pytest.fixture
def run(tmp_path):
    def run(*arguments):
        line = ["import", "--db", tmp_path / "new.db", *arguments]
        return CliRunner().invoke(main, list(map(str, line)), catch_exceptions=False)

    return run


def test_catalogues_go_first_and_columns_apply_where_they_exist(
    run, write, tmp_path, bought
):
    orders = write("Bon;Date;Item\n1;01/02/2024;Mug\n1;01/02/2024;Tea", "orders.csv")
    products = write("id,name\nmug,Mug\ntea,Tea", "products.csv")
    result = run(orders, products, "--column", "order_id=Bon", "--date-order", "dmy")
    assert result.output.index("products.csv") < result.output.index("orders.csv")
    assert bought(Shop(tmp_path / "new.db")) == [["mug", "tea"]]


def test_a_column_that_no_file_has_is_an_error(run, write):
    result = run(
        write("id\nmug", "a.csv"), write("id\ntea", "b.csv"), "--column", "name=Titl"
    )
    assert (result.exit_code, "'Titl'" in result.output) == (1, True)


def test_one_bad_file_stops_them_all(run, write, tmp_path):
    result = run(write("id\nmug"), tmp_path / "missing.csv")
    assert result.exit_code == 1
    assert "Cannot import missing.csv" in result.output
    assert not (tmp_path / "new.db").exists()


def test_a_dry_run_shows_the_changes_and_makes_none(run, write, tmp_path):
    products = write("id,name,price\nmug,Mug,9\ntea,Tea,4", "products.csv")
    assert "Nothing was saved" in run("--dry-run", products).output
    assert not (tmp_path / "new.db").exists()
    run(products)
    orders = write("Receipt,Date,Item,Qty\n7,2024-03-01 10:00,Mug,2", "orders.csv")
    result = run("--dry-run", write("id,price\nmug,7"), orders, "--timezone=Asia/Tokyo")
    said = " ".join(result.output.split())
    assert "Columns: order_id=Receipt" in said
    assert "mug price 9 7" in said
    assert "7 01 Mar 2024 10:00 JST 2 × Mug" in said
    shop = Shop(tmp_path / "new.db")
    assert (shop.product("mug").price, shop.orders()) == (9, [])


def test_undo_takes_back_all_the_files_of_the_last_import(run, write, tmp_path):
    run(write("id,name,price\nmug,Mug,9", "a.csv"))
    files = (
        write("id,price\nmug,7\ntea,4", "b.csv"),
        write("Receipt,Item\n1,tea", "c.csv"),
    )
    run(*files)
    assert run("--undo", files[0]).exit_code == 2
    assert "b.csv, c.csv" in run("--undo").output
    shop = Shop(tmp_path / "new.db")
    assert ([(p.id, p.price) for p in shop.products()], shop.orders()) == (
        [("mug", 9)],
        [],
    )


def test_it_says_when_cards_will_link_nowhere(tmp_path):
    (file := tmp_path / "products.csv").write_text("id,name,price\nmug,Blue mug,9\n")
    words = ["import", str(file), "--db", str(tmp_path / "shop.db")]
    assert "their cards link nowhere" in CliRunner().invoke(main, words).output
