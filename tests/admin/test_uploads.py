import io
import os
import re

from admin.merchant import Merchant, finished, password, words  # noqa: F401

from shopplug.jobs import tick
from shopplug.store.leases import lease
from shopplug.web.admin import tasks


def uploads(merchant, shop, **files):
    given = [
        (io.BytesIO(text.encode()), f"../{name}.csv") for name, text in files.items()
    ]
    merchant.posts("/data", files=given)
    assert finished(shop).state == "done"


def answers(merchant, shop, **form):
    upload = re.search('name="upload" value="(.*?)"', merchant.get("/data").text)[1]
    merchant.posts("/data", upload=upload, **form)
    task = finished(shop)
    assert task.state == "done", task.output
    return task.title


def test_an_upload_is_questioned_previewed_saved_and_undone(shop):
    merchant = Merchant(shop).logs_in()
    uploads(
        merchant,
        shop,
        items="Code,Title,Price\nA,Blå mugg,9\nA,<b>Te</b>,4\nA,Kanna,20",
        sales="Receipt,Date,Item\n1,01/02/1970 01:00,Kanna",
    )
    page = merchant.reads("/data")
    assert "'Code' was taken for the id" in page
    assert "whether the day or the month" in page
    assert ("--column" in page, "Import and train" in page) == (False, False)

    chosen = {"0-column-id": "1", "1-date_order": "mdy", "1-timezone": "Europe/Oslo"}
    assert answers(merchant, shop, save="1", **chosen) == "Preview"
    assert "02 Jan 1970 01:00 CET 1 × Kanna" in merchant.reads("/data")
    assert "<b>" not in merchant.get("/data").text
    assert shop.products() == []

    assert answers(merchant, shop, save="1", **chosen) == "Import"
    assert (shop.product("Blå mugg").price, shop.orders()[0].at) == (9, 86400)
    assert shop.ranker.model_status() is None
    assert not shop.uploads_path.exists()

    last = re.search('name="undo" value="(.*?)"', merchant.get("/data").text)[1]
    merchant.posts("/data", undo=last)
    assert finished(shop).state == "done"
    assert (shop.products(), shop.orders()) == ([], [])
    assert "no longer the last" in words(merchant.posts("/data", undo=last))


def test_an_upload_that_is_not_imported_is_private_and_soon_gone(shop):
    merchant = Merchant(shop).logs_in()
    uploads(merchant, shop, photo="\x00\x01")
    assert "photo.csv" in merchant.reads("/data")
    assert shop.uploads_path.stat().st_mode & 0o077 == 0
    assert "no longer here" in words(merchant.posts("/data", upload="other", save="1"))
    os.utime(shop.uploads_path, (0, 0))
    assert "photo.csv" not in merchant.reads("/data")
    assert not shop.uploads_path.exists()


def test_one_task_runs_at_a_time(shop):
    merchant = Merchant(shop).logs_in()
    page = merchant.posts("/data", files=(io.BytesIO(b"id\nmug"), "a.csv"))
    assert "Preview is running" in words(page)
    assert "Another task is running" in words(merchant.posts("/data", train="1"))
    finished(shop)
    merchant.posts("/data", cancel="1")
    assert not shop.uploads_path.exists()


def test_a_task_and_a_tick_never_train_at_once(kitchen, monkeypatch):
    merchant, trained_beside = Merchant(kitchen).logs_in(), []
    kitchen.model_path.unlink()
    run = tasks._run

    def with_a_tick(*given):
        trained_beside.append("train" in tick(kitchen).done)
        return run(*given)

    monkeypatch.setattr(tasks, "_run", with_a_tick)
    with lease(kitchen.store, "training"):
        assert "Training is running" in words(merchant.posts("/data", train="1"))
        assert trained_beside == []
    assert finished(kitchen).state == "done"
    assert trained_beside == [False]
    assert kitchen.model_path.exists()
