"""A restored backup mails nobody who has since said no, ordered or been reminded."""

import shutil
from pathlib import Path

import pytest
from mailing import leave

from shopplug import Shop
from shopplug.hooks import Hooks
from shopplug.privacy import erase_personal_data, unsubscribe
from shopplug.reminders import remind

NAMES = ("stays", "withdraws", "unsubscribes", "erased", "orders", "clears", "empties")


@pytest.fixture
def backup(kitchen, teashop, clock, tmp_path):
    leave(teashop, "reminded")
    clock.advance(hours=2)
    for name in NAMES:
        leave(teashop, name)
    teashop.backup(copy := tmp_path / "copy.db")
    clock.advance(60)
    assert remind(teashop, send=lambda email: None).sent == 1
    Hooks(teashop).on_checkout("withdraws", consent=False)
    unsubscribe(teashop, "unsubscribes@example.com")
    erase_personal_data(teashop, email="erased@example.com")
    Hooks(teashop).on_order("orders", "1", ["mug"])
    Hooks(teashop).on_checkout("clears", "")
    Hooks(teashop).on_basket("empties", [])
    teashop.store.close()
    kitchen.store.close()
    return copy


def test_a_backup_put_in_place_learns_what_it_missed(teashop, backup, clock, inbox):
    # Looking into the backup does not change what it will say.
    Shop(backup, clock=clock)
    for ending in ("-wal", "-shm"):
        Path(f"{teashop.path}{ending}").unlink(missing_ok=True)
    shutil.copy(backup, teashop.path)
    shop = Shop(teashop.path, clock=clock)
    leave(shop, "phone", ["pot"], "unsubscribes@example.com")
    clock.advance(hours=2)
    remind(shop)
    assert inbox.to == ["stays@example.com"]
    assert "erased@" not in "".join(shop.store.db.conn.iterdump())


def test_on_another_host_only_consent_given_since_counts(backup, clock, inbox):
    shop = Shop(backup, clock=clock)
    leave(shop, "new")
    clock.advance(hours=2)
    remind(shop)
    assert inbox.to == ["new@example.com"]
