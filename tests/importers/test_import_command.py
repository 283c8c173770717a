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
