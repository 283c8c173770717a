"""One buyer is one customer in files, platforms and hooks, until they are forgotten."""

import shutil

import pytest
from shops import ids, ordered
from stores import rows

from shopplug import Order, Shop
from shopplug.hooks import Hooks
from shopplug.importers import shopify_json, woocommerce_json
from shopplug.privacy import erase_personal_data, export_personal_data, prune
from shopplug.records import Clicked
from shopplug.store import baskets, customers

ANN, DAY = "ann@example.com", 86400


@pytest.fixture
def hooks(kitchen):
    return Hooks(kitchen)


def bought(shop, customer):
    with shop.store.read() as db:
        return customers.bought(db, customer, 99).ids


def load(shop, text, name="orders.csv"):
    (file := shop.path.with_name(name)).write_text(text)
    shop.import_events(file)


def test_a_buyer_is_one_customer_in_a_file_a_platform_and_a_hook(hooks, shop):
    load(shop, f"order_id,date,product_id,email\n1,2030-01-01,tea,{ANN.upper()}\n")
    placed = {"name": "2", "created_at": "2030-01-02T00:00:00Z", "email": ANN}
    placed |= {"customer": {"id": 7}, "line_items": [{"sku": "mug", "quantity": 1}]}
    shop.add_orders([shopify_json.order(placed)])
    hooks.on_sign_in("v", 7)
    hooks.on_order("v", "3", ["pot"])
    hooks.on_order("w", "4", ["cup"], email=ANN)
    assert bought(shop, "7") == bought(shop, ANN) == ["tea", "mug", "pot", "cup"]
    hooks.on_order(None, "3", [], cancelled=True)
    assert bought(shop, "7") == ["tea", "mug", "cup"]


def typed_in_a_hook(shop):
    Hooks(shop).on_order("e", "2", ["pot"], email=ANN, customer=9)


def typed_in_woocommerce(shop):
    placed = {"id": 2, "date_created_gmt": "2030-01-04T00:00:00", "customer_id": 9}
    placed |= {"billing": {"email": ANN}, "line_items": [{"sku": "pot", "quantity": 1}]}
    shop.add_orders([woocommerce_json.order(placed | {"status": "completed"})])


def typed_in_shopify(shop):
    placed = {"name": "2", "created_at": "2030-01-02T00:00:00Z", "email": ANN}
    placed |= {"customer": {"id": 9, "email": "eve@example.com"}}
    placed |= {"line_items": [{"sku": "pot", "quantity": 1}]}
    shop.add_orders([shopify_json.order(placed)])


def typed_before_an_export(shop):
    load(shop, f"order_id,date,product_id,customer_id,email\n2,2030-01-01,pot,9,{ANN}")


@pytest.mark.parametrize(
    "order",
    [typed_in_a_hook, typed_in_woocommerce, typed_in_shopify, typed_before_an_export],
)
def test_an_account_gains_nothing_by_typing_an_address(hooks, shop, order):
    hooks.on_order("a", "1", ["tea"], email=ANN)
    order(shop)
    hooks.on_order("a", "3", ["mug"], email=ANN)
    assert ids(shop.recommend(kind="buy_again", customer=9)) == ["pot"]
    assert [x["id"] for x in export_personal_data(shop, customer=9)["orders"]] == ["2"]
    hooks.on_order("f", "4", ["cup"], customer=9)
    assert sorted(bought(shop, ANN)) == ["mug", "pot", "tea"]


def test_the_account_that_proved_an_address_keeps_it(hooks, shop, clock):
    hooks.on_order(None, "1", ["pot"], email=ANN, customer="eve")
    clock.advance(days=1)
    hooks.on_order(None, "2", ["tea"], email=ANN, customer="ann", email_verified=True)
    hooks.on_order(None, "2", ["tea"], email=ANN, customer="ann")
    hooks.on_order(None, "3", ["mug"], email=ANN)
    assert (bought(shop, "ann"), bought(shop, "eve")) == (["tea", "mug"], ["pot"])


def test_a_files_customer_is_no_session_and_a_guest_is_nobody(shop):
    head = "order_id,date,product_id,Customer ID\n"
    load(shop, head + "1,2030-01-01,a,17\n2,2030-01-02,b,0\n3,2030-01-03,c,Guest\n")
    found = [(one.visitor, one.customer) for one in shop.orders()]
    assert found == [(None, "17"), (None, None), (None, None)]
    guest = {"id": 4, "date_created_gmt": "2030-01-04T00:00:00", "customer_id": 0}
    assert woocommerce_json.order(guest).customer is None
    assert woocommerce_json.order(guest | {"customer_id": 5}).customer == "5"


@pytest.mark.parametrize("later", ["guest", "ann"])
def test_signing_in_keeps_the_visit_the_basket_and_the_click(hooks, shop, clock, later):
    hooks.on_product_page("guest", "mug")
    click = {"placement": "product", "product_id": "tea", "source": "similar"}
    shop.record(Clicked(at=clock(), visitor="guest", **click))
    hooks.on_basket_add("guest", "tea")
    hooks.on_sign_in("guest", "ann")
    hooks.on_sign_in(later, "ann")
    panel = hooks.on_product_page(later, "pot")
    assert (panel.query.viewed, panel.query.customer) == (("mug",), "ann")
    assert "tea" not in ids(panel)
    hooks.on_order(later, "1", ["tea"])
    assert (shop.orders()[-1].visitor, shop.orders()[-1].customer) == ("guest", "ann")
    assert rows(shop, "select closed_by from baskets where same_as is null") == [("1",)]


def test_a_guest_with_an_accounts_id_stays_a_guest(hooks, shop):
    hooks.on_sign_in(40, 17)
    hooks.on_order(40, "1", ["tea"])
    hooks.on_product_page(40, "pot")
    hooks.on_basket_add(40, "cup")
    asked = hooks.on_product_page(17, "mug").query
    assert (asked.customer, asked.viewed, asked.exclude) == (None, (), ())
    hooks.on_order(17, "2", ["mug"])
    assert bought(shop, "17") == ["tea"]
    held = export_personal_data(shop, customer=17)
    assert {row["visitor"] for row in held["events"] + held["orders"]} == {"40"}


def test_an_order_under_the_accounts_id_ends_the_visit_that_chose_it(hooks, shop):
    hooks.on_basket_add("guest", "tea")
    hooks.on_sign_in("guest", "ann")
    hooks.on_order("ann", "1", ["tea"])
    assert (shop.orders()[-1].visitor, shop.orders()[-1].customer) == ("guest", "ann")


def test_signing_out_under_the_accounts_id_frees_both_visitors(hooks):
    hooks.on_sign_in("guest", "ann")
    hooks.on_sign_in("ann", "ann")
    hooks.on_sign_in("ann", None)
    for visitor in ("guest", "ann"):
        assert hooks.on_product_page(visitor, "mug").query.customer is None


def test_the_accounts_basket_follows_it_to_another_browser(hooks, shop, clock):
    hooks.on_sign_in("desk", "ann")
    hooks.on_basket_add("desk", "mug")
    hooks.on_checkout("desk", ANN, True)
    clock.advance(hours=1)
    hooks.on_basket_add("phone", "tea")
    hooks.on_sign_in("phone", "ann")
    held = baskets.lines(shop.store.db, "phone")
    assert [line.product_id for line in held] == ["mug", "tea"]
    hooks.on_order("phone", "1", ["mug", "tea"])
    assert not rows(shop, "select * from baskets where closed_at is null")


def test_after_a_sign_out_or_with_a_typed_address_nobody_is_known(hooks, shop):
    hooks.on_sign_in("v", "ann")
    hooks.on_order("v", "1", ["tea"], email=ANN)
    hooks.on_sign_in("v", None)
    assert hooks.on_product_page("v", "mug").query.customer is None
    assert hooks.on_checkout("eve", ANN).query.customer is None


@pytest.mark.parametrize(
    ("account", "asked"),
    [
        ("7", {"customer": 7}),
        ("7", {"email": ANN}),
        (ANN, {"email": ANN}),
        (ANN, {"customer": ANN}),
        (f"user:{ANN}", {"email": ANN}),
    ],
)
def test_erasure_reaches_the_account_and_survives_an_undo(hooks, shop, account, asked):
    head = "order_id,date,product_id,quantity,customer_id,email\n"
    row = f"1,2030-01-01,tea,%d,{account},{ANN if account == '7' else ''}\n"
    load(shop, head + row % 1)
    load(shop, head + row % 2, "again.csv")
    hooks.on_sign_in("v", account)
    hooks.on_order("v", "2", ["mug"])
    hooks.on_order("w", "3", ["pot"], customer="bob")
    held = export_personal_data(shop, customer=account)
    assert (len(held["orders"]), len(held["sign_ins"])) == (2, 1)
    erase_personal_data(shop, **asked)
    shop.undo_import()
    load(shop, head + row % 3, "third.csv")
    assert (bought(shop, account), bought(shop, "bob")) == ([], ["pot"])
    assert not rows(shop, "select * from sign_ins")
    assert ANN not in "".join(shop.store.db.conn.iterdump())


@pytest.mark.parametrize("who", [{"customer": "ann"}, {"visitor": "v"}])
def test_a_restored_backup_forgets_the_erased_again(hooks, shop, tmp_path, who):
    hooks.on_order("v", "1", ["tea"], customer="ann")
    shop.backup(tmp_path / "copy.db")
    erase_personal_data(shop, **who)
    shutil.copy(f"{shop.path}.ledger", tmp_path / "copy.db.ledger")
    assert bought(Shop(tmp_path / "copy.db"), "ann") == []


def test_pruning_keeps_an_active_customers_orders_and_no_others(shop, clock):
    old = clock() - 400 * DAY
    shop.add_orders(
        [
            Order("1", ["tea"], old, "browser", email=ANN),
            Order("2", ["mug"], old, customer="bob"),
            Order("3", ["pot"], old, customer="cy"),
        ]
    )
    shop.record(
        ordered("4", clock(), ["cup"], email=ANN, customer="ann", email_verified=True)
    )
    Hooks(shop).on_sign_in("v", "cy")
    prune(shop)
    found = [bought(shop, who) for who in ("ann", "bob", "cy")]
    assert found == [["tea", "cup"], [], ["pot"]]
    assert shop.orders()[0].visitor != "browser"
    clock.advance(days=181)
    prune(shop)
    assert not rows(shop, "select 1 from orders where customer or address_key != ''")
    assert bought(shop, "ann") == bought(shop, "cy") == []


def test_an_account_that_never_ordered_is_exported_and_erased_with_its_basket(
    hooks, shop, clock
):
    hooks.on_sign_in("v", "ann")
    hooks.on_basket("v", ["mug"])
    hooks.on_checkout("v", ANN, consent=True)
    assert len(export_personal_data(shop, customer="ann")["baskets"]) == 1
    erase_personal_data(shop, customer="ann")
    assert not rows(shop, "select 1 from baskets")
    assert not rows(shop, "select 1 from addresses where email not null or consent")


def test_erasing_an_account_leaves_another_accounts_address_that_it_typed(hooks, shop):
    hooks.on_order("w", "1", ["tea"], email=ANN, customer="ann")
    hooks.on_sign_in("v", "eve")
    hooks.on_basket("v", ["mug"])
    hooks.on_checkout("v", ANN)
    erase_personal_data(shop, customer="eve")
    assert bought(shop, ANN) == ["tea"]
    assert not rows(shop, "select 1 from baskets")


def test_turned_off_it_stores_no_customer_and_prunes_those_it_had(hooks, shop):
    hooks.on_sign_in("v", "ann")
    hooks.on_order("v", "1", ["tea"])
    shop.configure(remember_customers="no")
    assert shop.recommend(kind="buy_again", customer="ann") == []
    hooks.on_sign_in("w", "bob")
    hooks.on_order("w", "2", ["tea"], customer="bob")
    assert shop.orders()[-1].customer is None
    prune(shop)
    assert not any(one.customer for one in shop.orders())
    assert not rows(shop, "select * from sign_ins")
