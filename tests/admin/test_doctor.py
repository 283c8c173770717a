import shutil
import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from shops import note, ordered, spool

from shopplug import Line, Order, Product, Shop, doctor, jobs
from shopplug.cli import main
from shopplug.flask import create_app
from shopplug.hooks import Hooks
from shopplug.privacy.export import exports_folder


def ills(shop):
    return {
        one.check: one
        for one in doctor.examine(shop, thorough=True)
        if one.level != "ok"
    }


@pytest.fixture
def well(kitchen, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**10))
    hooks = Hooks(kitchen)
    hooks.on_product_page("ann", "mug")
    hooks.on_order("ann", 1, ["mug"])
    for n in range(5):
        hooks.on_order("ann", f"more-{n}", ["mug"])
    note(kitchen, "tick", {}, kitchen.clock())
    return kitchen


@pytest.fixture
def mailing(well, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SMTP_URL", "smtp://user:hunter2@mail.invalid")
    monkeypatch.setenv("SHOPPLUG_SECRET", "s" * 32)
    well.configure(
        mail_from="shop@example.com",
        postal_address="1 High St",
        public_url="https://shop.example",
    )
    return well


def test_a_well_kept_shop_has_no_finding(well):
    assert not ills(well)
    jobs.tick(well)
    assert not ills(well)


def test_a_stale_model_and_stopped_jobs_are_found(well, clock):
    clock.advance(days=3)
    assert "model" not in ills(well)
    Hooks(well).on_product_page("bo", "mug")
    found = ills(well)
    assert "stale" in found["model"].message
    assert (found["jobs"].is_fault, "shopplug tick" in found["jobs"].fix) == (
        True,
        True,
    )


def test_orders_from_a_file_are_not_orders_arriving(well, clock):
    clock.advance(days=31)
    well.add_orders([Order("uploaded", [Line("mug")], clock() - 60)])
    Hooks(well).on_product_page("bo", "mug")
    assert "no order has" in ills(well)["orders"].message


def test_views_without_orders_become_a_fault(well, clock):
    clock.advance(days=31)
    hooks = Hooks(well)
    hooks.on_product_page("bo", "mug")
    assert ills(well)["orders"].level == "warning"
    for n in range(500):
        hooks.on_product_page(f"v{n}", "mug")
    assert ills(well)["orders"].is_fault


def test_unknown_ids_and_missing_urls_are_named(well):
    for some_id in "AP-S", "gid-77":
        Hooks(well).on_product_page("ann", some_id)
    well.upsert_products([Product("bare")])
    found = ills(well)
    assert found["ids"].message.endswith(": gid-77.")
    assert "such as bare" in found["catalogue"].message
    well.configure(product_url="/p/{id}")
    assert "catalogue" not in ills(well)


def test_a_dropped_view_is_a_warning_and_a_dropped_order_a_fault(well):
    Hooks(well).on_product_page("ann", object())
    assert ills(well)["failures"].level == "warning"
    Hooks(well).on_order("ann", object(), ["mug"])
    assert any(one.check == "failures" and one.is_fault for one in doctor.examine(well))


def test_an_order_stuck_in_the_spool_is_a_fault(well, monkeypatch):
    spool(well, ordered("9", 1))
    assert ills(well)["spool"].level == "warning"
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert ills(well)["spool"].is_fault
    assert "Orders among them: 1" in ills(well)["spool"].message


def test_half_finished_mail_settings_are_named(mailing):
    mailing.configure(postal_address=None)
    found = ills(mailing)["mail"]
    assert (found.is_fault, found.message) == (
        True,
        "No reminder can be sent without POSTAL_ADDRESS.",
    )
    assert "hunter2" not in str(doctor.examine(mailing))


def test_it_says_why_nobody_can_be_reminded(mailing):
    hooks = Hooks(mailing)
    hooks.on_basket("bo", ["mug"])
    hooks.on_checkout("bo", "bo@example.com")
    found = ills(mailing)["reminders"]
    assert ("no consent (1)" in found.message, "consent=True" in found.fix) == (
        True,
        True,
    )
    hooks.on_checkout("bo", "bo@example.com", consent=True)
    assert not ills(mailing)


def test_a_shop_with_its_own_mailer_needs_no_smtp_url(mailing, monkeypatch):
    monkeypatch.delenv("SHOPPLUG_SMTP_URL")
    shop = Shop(mailing.path, clock=mailing.clock)
    assert ills(shop)["mail"].is_fault
    assert not any(one.is_fault for one in doctor.examine(shop, send=print))


def test_an_incomplete_sync_and_a_waiting_data_request_are_mentioned(well):
    note(well, "sync", {"faults": ["Page 3 timed out."]}, well.clock())
    exports_folder(well).mkdir(exist_ok=True)
    (exports_folder(well) / "request.json").write_text("{}")
    assert "Page 3 timed out." in ills(well)["sync"].message
    assert ills(well)["privacy"].level == "warning"


def test_a_nearly_full_disk_is_a_fault(well, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
    assert ills(well)["disk"].is_fault


def test_the_command_fails_on_a_fault_and_not_on_a_warning(well):
    def run():
        return CliRunner().invoke(main, ["doctor", "--db", str(well.path)])

    well.upsert_products([Product("bare")])
    assert (run().exit_code, "warning" in run().output) == (0, True)
    well.model_path.unlink()
    assert (run().exit_code, "Fix: Run `shopplug train`" in run().output) == (1, True)


def test_monitors_learn_which_check_fails_and_nothing_more(well, clock):
    def ask():
        app = create_app(Shop(well.path, clock=clock))
        response = app.test_client().get("/shopplug/health")
        return response.status_code, response.json

    assert ask() == (200, {"status": "ok", "failing": []})
    well.model_path.unlink()
    well.model_path.write_text("not a model")
    assert ask() == (503, {"status": "failing", "failing": ["model"]})
