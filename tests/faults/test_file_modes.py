"""The shop's files are its owner's alone, whoever makes them and under any umask."""

import os

import pytest
from mailing import MAIL_SETTINGS, leave
from serving import write_lock

from shopplug import Product, Shop
from shopplug.hooks import Hooks, RemoteHooks
from shopplug.jobs import tick
from shopplug.privacy import save_export, unsubscribe
from shopplug.reminders import remind
from shopplug.store.queue import Drainer


@pytest.fixture(autouse=True)
def open_umask(monkeypatch):
    monkeypatch.setattr(Drainer, "wake", lambda self: None)
    for name, value in MAIL_SETTINGS.items():
        monkeypatch.setenv(f"SHOPPLUG_{name}", value)
    before = os.umask(0)
    yield
    os.umask(before)


def every_kind_of_file(folder, clock):
    shop = Shop(folder / "shop.db", clock=clock)
    shop.upsert_products([Product("mug", "Mug", price=9)])
    leave(shop)
    tick(shop)
    clock.advance(hours=2)
    remind(shop, dry_run=True)
    unsubscribe(shop, "bob@example.com")
    save_export(shop, "ann@example.com")
    shop.backup(folder / "copy.db")
    with write_lock(shop):
        Hooks(shop).on_order("ann", "1", ["mug"], email="ann@example.com")
        Hooks(shop).on_product_page("ann", "mug")
    found = {path: path.stat() for path in folder.rglob("*")}
    assert len(found) >= 15
    return found


def test_nobody_else_can_read_them(tmp_path, clock):
    found = every_kind_of_file(tmp_path, clock)
    assert [path.name for path, one in found.items() if one.st_mode & 0o077] == []


@pytest.mark.parametrize(("mode", "left"), [(0o644, 0o600), (0o664, 0o660)])
def test_a_file_from_before_is_closed_to_readers_but_not_to_writers(path, mode, left):
    path.chmod(mode)
    Shop(path).train()
    assert {one.stat().st_mode & 0o777 for one in path.parent.iterdir()} == {left}


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away.")
def test_what_root_makes_belongs_to_the_workers_user(tmp_path, clock):
    os.chown(tmp_path, 4321, 4321)
    found = every_kind_of_file(tmp_path, clock)
    assert [path.name for path, one in found.items() if one.st_uid != 4321] == []


def test_the_outbox_is_private_and_outside_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for release in ("one", "two"):
        (tmp_path / release).mkdir()
        monkeypatch.chdir(tmp_path / release)
        hooks = RemoteHooks("http://127.0.0.1:9", "secret")
        monkeypatch.setattr(hooks, "_rest_until", float("inf"))
        assert hooks.on_order("ann", release, ["mug"])
        assert not list((tmp_path / release).iterdir())
    kept = list(tmp_path.glob("state/shopplug/*/*.json"))
    assert [path.stat().st_mode & 0o777 for path in kept] == [0o600] * 2
