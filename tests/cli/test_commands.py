import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from shopplug import Product, Shop
from shopplug.cli import COMMANDS, main


@pytest.fixture
def run(kitchen):
    def run(command, *arguments, status=0):
        result = CliRunner().invoke(
            main,
            [command, "--db", str(kitchen.path), *arguments],
            catch_exceptions=False,
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_takes_a_shop_file(name):
    for action in getattr(main.get_command(None, name), "commands", [""]):
        assert "--db" in CliRunner().invoke(main, f"{name} {action} --help").output


def test_help_loads_nothing_heavy():
    program = "import sys, shopplug.cli; print({'numpy', 'flask'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
    )


def test_recommend_prints_a_table_json_evidence_and_why_not(run):
    assert "Often bought with Blue stoneware mug" in run("recommend", "mug").stdout
    cards = json.loads(run("recommend", "mug", "pot", "-n", "2", "--json").stdout)
    assert {card["id"] for card in cards} == {"tea", "strainer"}
    assert "In 8 of the 8 orders" in run("recommend", "mug", "--explain").stdout
    assert "in place 1" in run("recommend", "mug", "--why-not", "tea").stdout
    assert "no product ghost" in run("recommend", "ghost").stderr


def test_train_reports_progress_and_what_it_learnt_from(run):
    result = run("train")
    assert "14 products, 17 orders" in result.stdout
    assert "Comparing product texts" in result.stderr


def test_rules_are_added_listed_and_removed(run, kitchen):
    run("rules", "pin", "board", "--on-product", "mug")
    assert "Pin “Olive wood board” on “Blue stoneware mug”" in run("rules").stdout
    assert kitchen.recommend("mug")[0].product.id == "board"
    run("rules", "remove", "1")
    assert "no rule 1" in run("rules", "remove", "1", status=1).stderr


def test_rules_offer_match_and_list_what_is_kept_out(run, kitchen):
    run("rules", "offer", "--category", "Linen", "--on-category", "Mugs")
    run("rules", "match", "--attribute", "brand", "--on-category", "Pots")
    assert kitchen.recommend_for_basket(["mug"])[0].product.category == "Linen"
    assert {card.product.brand for card in kitchen.recommend("pot")} == {"Clay"}
    assert "Everything on sale" in run("rules", "kept-out").stdout
    kitchen.upsert_products([Product("post", "Delivery charge")])
    assert "postage" in run("rules", "kept-out").stdout


def test_settings_are_stored_and_credentials_never_shown(run, kitchen, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SECRET", "a-secret-of-some-length")
    run("settings", "currency=gbp")
    assert kitchen.settings.currency == "GBP"
    assert "a-secret" not in run("settings").output
    assert "three-letter" in run("settings", "CURRENCY=pounds", status=1).stderr


def test_a_backup_opens_whole(run, kitchen, tmp_path):
    run("backup", str(tmp_path / "copy.db"))
    assert Shop(tmp_path / "copy.db").products() == kitchen.products()
    assert "other than" in run("backup", str(kitchen.path), status=1).stderr


def test_a_mistyped_shop_file_is_named_and_not_created(tmp_path):
    result = CliRunner().invoke(main, ["train", "--db", str(tmp_path / "shpo.db")])
    assert result.exit_code == 1
    assert "There is no shop at" in result.stderr
    assert not list(tmp_path.iterdir())
