import json
import re

import pytest
from click.testing import CliRunner
from mailing import leave
from shops import row_count, spool

from shopplug import Line, Order
from shopplug.cli import main
from shopplug.flask import create_app
from shopplug.hooks import Hooks
from shopplug.privacy import (
    erase_personal_data,
    export_personal_data,
    prune,
    unsubscribe,
)
from shopplug.privacy.export import exports_folder
from shopplug.records import BasketChanged, Clicked, Failed, Shown
from shopplug.reminders import remind
from shopplug.store import addresses, orders, reminders

EMAIL = "annabel@example.com"


@pytest.fixture
def lived_in(teashop, clock):
    """Annabel and Robert have each browsed, been reminded and ordered."""
    for name in ("annabel", "robert"):
        visitor, seen = f"{name}-laptop", {"at": clock(), "placement": "product"}
        hooks = leave(
            teashop, visitor, email=f"{name}@example.com", basket_id=f"{name}-1"
        )
        hooks.on_product_page(visitor, "mug")
        hooks.on_product_page(visitor, "tea")
        teashop.record(
            [
                Shown(visitor=visitor, cards=[("tea", "new")], **seen),
                Clicked(visitor=visitor, product_id="tea", source="new", **seen),
                Failed(kind=name[0], message=f"Bad {visitor}", at=clock()),
            ]
        )
        clock.advance(hours=2)
        remind(teashop)
        hooks.on_order(visitor, name[0], [Line("mug")], 9, basket_id=f"{name}-1")
        leave(teashop, f"{name}-phone", ["pot"], f"{name}@example.com")
    return teashop


def dump(shop):
    return "\n".join(shop.store.db.conn.iterdump())


def visits(shop):
    sql = """select group_concat(product_id) from events where type = 'view'
        group by visitor"""
    return shop.store.db.execute(sql).fetchall()


def test_an_export_has_everything_of_one_person_and_nothing_of_another(lived_in):
    command = [
        "privacy",
        "export",
        "--db",
        str(lived_in.path),
        "--email",
        EMAIL.upper(),
    ]
    printed = CliRunner().invoke(main, command).output
    held = json.loads(printed)
    assert {kind: len(rows) for kind, rows in held.items()} == {
        "addresses": 1, "visitors": 2, "reminders": 1, "baskets": 2, "orders": 1,
        "events": 4, "impressions": 1, "clicks": 1, "participants": 0, "sign_ins": 0,
    }  # fmt: skip
    assert held["addresses"][0]["email"] == EMAIL
    assert "robert" not in printed


def test_erasure_leaves_no_trace_in_any_file_but_keeps_the_history(lived_in, clock):
    late = {"at": clock(), "visitor": "annabel-laptop", "email": EMAIL, "consent": True}
    spool(lived_in, BasketChanged(**late))
    (lived_in.store.spool.ordered.folder / "1-a.events.record.failed").write_text(EMAIL)
    exports = exports_folder(lived_in)
    exports.mkdir()
    (exports / f"{addresses.address_key(lived_in.store.db, EMAIL)}.json").write_text(
        EMAIL
    )
    robert = export_personal_data(lived_in, email="robert@example.com")
    assert erase_personal_data(lived_in, email=EMAIL) > 0
    for file in lived_in.path.parent.rglob("*"):
        assert file.is_dir() or b"annabel" not in file.read_bytes(), file.name
    assert export_personal_data(lived_in, email="robert@example.com") == robert
    assert visits(lived_in) == [("mug,tea",)] * 2
    assert len(list(orders.everything(lived_in.store.db))) == 19
    assert erase_personal_data(lived_in, email=EMAIL) == 0


def test_a_late_copy_of_an_order_or_a_consent_does_not_undo_erasure(lived_in, clock):
    erase_personal_data(lived_in, email=EMAIL)
    again = Order("a", [Line("mug")], clock(), "annabel-laptop", email=EMAIL)
    assert lived_in.add_orders([again]) == 0
    lived_in.record(
        BasketChanged(at=clock() - 1, visitor=None, email=EMAIL, consent=True)
    )
    assert "annabel" not in dump(lived_in)


def test_a_visitor_is_one_device_and_the_address_given_on_it(lived_in):
    assert "phone" not in str(export_personal_data(lived_in, visitor="annabel-laptop"))
    erase_personal_data(lived_in, visitor="annabel-laptop")
    assert EMAIL not in dump(lived_in)
    assert "annabel-laptop" not in dump(lived_in)
    erase_personal_data(lived_in, email=EMAIL)
    assert "annabel" not in dump(lived_in)


def test_two_people_on_one_computer_are_kept_apart(lived_in, clock):
    clock.advance(60)
    leave(lived_in, "annabel-laptop", ["board"], "guest@example.com")
    assert "board" not in str(export_personal_data(lived_in, email=EMAIL)["baskets"])
    erase_personal_data(lived_in, email=EMAIL)
    assert "guest@example.com" in dump(lived_in)
    assert "annabel" not in dump(lived_in)


def test_old_personal_data_goes_but_visits_figures_and_refusals_stay(lived_in, clock):
    unsubscribe(lived_in, "robert@example.com")
    figures = reminders.outcomes(lived_in.store.db, 0, 10**11)
    clock.advance(days=181)
    leave(lived_in, "recent")
    assert prune(lived_in) > 0
    assert prune(lived_in) == 0
    assert "annabel" not in dump(lived_in)
    assert "robert" not in dump(lived_in)
    assert visits(lived_in) == [("mug,tea",)] * 2
    after = reminders.outcomes(lived_in.store.db, 0, 10**11)
    assert [one._replace(shopper=0) for one in after] == [
        one._replace(shopper=0) for one in figures
    ]
    leave(lived_in, "robert")
    clock.advance(hours=2)
    report = remind(lived_in)
    assert (report.sent, report.skipped) == (1, {"unsubscribed": 1})


def test_a_file_imported_again_after_pruning_changes_nothing(kitchen, tmp_path):
    file = tmp_path / "events.csv"
    file.write_text(
        "timestamp,session_id,type,product_id,order_id\n"
        "2020-01-01T10:00:00Z,s1,view,mug,\n"
        "2020-01-01T10:00:00Z,s2,view,mug,\n"
        "2020-01-01T10:01:00Z,s1,purchase,mug,77\n"
    )
    kitchen.import_events(file)
    prune(kitchen)
    before = [row_count(kitchen, name) for name in ("events", "orders")]
    kitchen.import_events(file)
    assert [row_count(kitchen, name) for name in ("events", "orders")] == before
    assert prune(kitchen) == 0


def test_the_command_asks_whom_to_erase(kitchen):
    result = CliRunner().invoke(main, ["privacy", "erase", "--db", str(kitchen.path)])
    assert result.exit_code == 1
    assert "one of an email address, a visitor" in result.output


@pytest.mark.parametrize("visitor", [EMAIL.upper(), f"customer:{EMAIL}"])
def test_erasure_finds_an_address_wherever_the_shop_put_it(
    teashop, clock, tmp_path, visitor
):
    hooks, engraved = Hooks(teashop), Line("mug", options={"engraving": "Annabel"})
    str(hooks.on_product_page(visitor, "mug"))
    hooks.on_order(visitor, "1", [engraved], basket_id=EMAIL)
    leave(teashop, "laptop", [engraved], EMAIL)
    leave(teashop, "friend", [Line("pot", options={"gift for": EMAIL})])
    hooks.on_order("other", "2", [Line("tea", options={"gift for": EMAIL})])
    (file := tmp_path / "orders.csv").write_text(
        f"order_id,date,customer id,sku,qty\n9,2024-05-01,{EMAIL},mug,1\n"
    )
    teashop.import_events(file)
    file.unlink()
    clock.advance(hours=2)
    assert remind(teashop, dry_run=True).sent == 2
    assert "1" in [
        row["id"] for row in export_personal_data(teashop, email=EMAIL)["orders"]
    ]
    erase_personal_data(teashop, email=EMAIL)
    for file in teashop.path.parent.rglob("*"):
        assert file.is_dir() or b"annabel" not in file.read_bytes().lower(), file.name
    assert len(teashop.orders()) == 20


def test_a_previews_links_do_nothing(teashop, clock, tmp_path):
    leave(teashop)
    clock.advance(hours=2)
    remind(teashop, dry_run=True, previews=tmp_path / "kept")
    links = re.findall(r"/shopplug/\S+", (tmp_path / "kept/basket-1.txt").read_text())
    client = create_app(teashop).test_client()
    assert [client.post(link).status_code for link in links] == [404, 404]
