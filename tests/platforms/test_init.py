import base64
import json
import re
import stat
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from shopplug import Shop
from shopplug.cli import main
from shopplug.cli.init import PLATFORMS
from shopplug.flask import create_app

ADDRESSES = [
    "--shop-url",
    "https://tea.example",
    "--public-url",
    "https://recs.tea.example",
]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(*args):
    result = CliRunner().invoke(main, ["init", "--no-check", *args])
    assert result.exit_code == 0, result.output
    return result.output


def secret_in_code(printed):
    code = re.search(r"shopplug-(ey\S+)", printed)[1]
    return json.loads(base64.urlsafe_b64decode(code + "=="))["secret"]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_running_init_again_changes_nothing(platform):
    printed = init(platform, *ADDRESSES)
    secrets, settings = Path("shopplug.env").read_text(), Shop().settings
    assert init(platform) == printed
    assert (Path("shopplug.env").read_text(), Shop().settings) == (secrets, settings)
    assert settings.platform == platform
    paths = re.findall(r"recs\.tea\.example(/shopplug/[\w/.]+)", printed)
    assert set(paths) <= {rule.rule for rule in create_app(Shop()).url_map.iter_rules()}


def test_secrets_stay_out_of_the_shops_file_and_other_users_sight():
    printed = init("woocommerce", *ADDRESSES)
    file, stored = Path("shopplug.env"), "".join(Shop().store.db.conn.iterdump())
    made = dict(re.findall(r"(?m)^SHOPPLUG_(\w+)=(.{32,})", file.read_text()))
    assert len(set(made.values())) == 2
    assert not any(secret in stored for secret in made.values())
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert secret_in_code(printed) == made["SECRET"]
    with zipfile.ZipFile("shopplug-woocommerce.zip") as plugin:
        packed = "".join(plugin.read(name).decode() for name in plugin.namelist())
    assert "Plugin Name: shopplug" in packed
    assert not any(secret in packed for secret in made.values())


def test_a_secret_that_is_in_use_is_kept(monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SECRET", "in use")
    for _ in range(2):
        assert secret_in_code(init("woocommerce", *ADDRESSES)) == "in use"


def test_a_new_address_moves_what_followed_from_the_old_one():
    assert "--public-url" in init("woocommerce")
    init("woocommerce", *ADDRESSES, "--feed", "https://tea.example/feed.xml")
    init("woocommerce", "--shop-url", "https://new.example/store/")
    settings = Shop().settings
    assert settings.restore_url == "https://new.example/store/?shopplug=restore"
    assert settings.sync_url == "https://tea.example/feed.xml"


def test_a_bad_address_is_named_and_leaves_nothing_behind():
    result = CliRunner().invoke(main, ["init", "shopify", "--shop-url", "tea.example"])
    assert "SHOP_URL cannot be" in result.output
    assert not list(Path().iterdir())
