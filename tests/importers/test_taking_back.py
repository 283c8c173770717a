import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopplug import Line, Order, Product, Shop
from shopplug.errors import InputError
from shopplug.privacy import erase_personal_data, export_personal_data
from shopplug.records import OrdersSaved
from shopplug.store import imports
from shopplug.store.writes import undoing

SALES = """
Receipt,Ref,Date,Item,Label,Price,Email
1,a,2024-03-01 10:00,Mug,Cup,"1,250",ann@example.com
2,b,2024-03-01 11:00,Tea,Leaves,"2,500",bob@example.com
"""
VIEWS = "timestamp,session_id,type,product_id\n2024-03-01 10:00,ann,view,mug"
FILES = [
    (SALES, {"decimal": "comma"}),
    (SALES, {"decimal": "point", "columns": {"order_id": "Ref", "name": "Label"}}),
    (SALES, {"decimal": "comma", "timezone": "Asia/Tokyo"}),
    ("Receipt,Date,Item,Status\n1,2024-03-01,Mug,Refunded", {}),
    (VIEWS, {}),
    (VIEWS, {"timezone": "Asia/Tokyo"}),
    (VIEWS, {"timezone": "Europe/Oslo"}),
    ("id,name,price,brand\nmug,Mug,9,Acme\ntea,Tea,4,", {}),
    ("id,name,price,brand\nmug,Mug,9,Acme\ntea,Tea,4,", {"columns": {"id": "name"}}),
    ("id,price,stock,parent\nmug,7,0,\ntea,5,1,mug", {}),
    ("Handle,Title,Option1 Value,Variant Price\nmug,Mug,S,8\nmug,,L,9", {}),
]


def events(shop):
    return sorted(shop.store.db.execute("select at, visitor, product_id from events"))


def state(shop):
    products = sorted(shop.products(), key=lambda one: one.id)
    known = [getattr(shop.product(one), "id", None) for one in ("Mug", "Tea", "Cup")]
    return products, sorted(shop.orders(), key=repr), events(shop), known


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(range(len(FILES))), min_size=1, max_size=5))
def test_undoing_any_imports_passes_through_each_earlier_state(tmp_path_factory, picks):
    folder = tmp_path_factory.mktemp("undo")
    shop, states = Shop(folder / "shop.db"), {}
    for number in picks:
        text, options = FILES[number]
        (folder / "file.csv").write_text(text)
        before = state(shop)
        report = shop.import_file(folder / "file.csv", **options)
        if imports.last(shop.store.db).id == report.id:
            states[report.id] = before
    for before in reversed(states.values()):
        shop.undo_import()
        assert state(shop) == before
    with pytest.raises(InputError, match="no import"):
        shop.undo_import()


@pytest.mark.parametrize(
    "readings", [(1, 0), (0, 1), (1, 2, 0), (4, 5, 6), (8, 7), (7, 8)]
)
def test_a_file_read_again_leaves_only_its_last_reading(tmp_path, write, readings):
    shops = [Shop(tmp_path / name) for name in ("again.db", "once.db")]
    for shop, numbers in zip(shops, (readings, readings[-1:]), strict=True):
        for text, options in (FILES[number] for number in numbers):
            report = shop.import_file(write(text), **options)
        assert report.replaced == (len(numbers) > 1)
    assert state(shops[0]) == state(shops[1])


def test_a_new_time_zone_moves_events_even_long_afterwards(shop, write, monkeypatch):
    monkeypatch.setattr(undoing, "KEPT", 1)
    files = write(VIEWS, "views.csv"), write(SALES, "sales.csv")
    for path in files:
        shop.import_file(path, decimal="comma")
    shop.import_file(write("id\nmug"))
    ((before, *_),), placed = events(shop), shop.orders()[0].at
    shop.configure(timezone="Europe/Oslo")
    for path in files:
        shop.import_file(path, decimal="comma")
    assert events(shop) == [(before - 3600, "ann", "mug")]
    assert [order.at for order in shop.orders()] == [placed - 3600, placed]
    shop.undo_import()
    with pytest.raises(InputError):
        shop.undo_import()


def test_an_undo_keeps_what_the_shop_recorded_since(shop, write, clock):
    shop.upsert_products([Product("mug", "Mug", price="9", brand="Acme")])
    shop.import_file(write("id,price,brand\nmug,1,Wrong"))
    shop.upsert_products([Product("mug", price="8")])
    shop.import_file(write(SALES), decimal="comma")
    live = Order("1", [Line("mug")], shop.orders()[0].at)
    shop.record(OrdersSaved(at=clock(), orders=[live], live=True))
    shop.undo_import()
    shop.undo_import()
    assert (shop.product("mug").price, shop.product("mug").brand) == (8, "Acme")
    assert [order.id for order in shop.orders()] == ["1"]


def test_neither_an_undo_nor_a_new_reading_brings_back_an_erased_buyer(shop, write):
    def keys():
        return dict(shop.store.db.execute("select id, address_key from orders"))

    shop.import_file(write(SALES), decimal="point")
    erased = keys()["1"]
    shop.import_file(write(SALES), decimal="comma")
    erase_personal_data(shop, email="ann@example.com")
    shop.undo_import()
    # Only its refusal and the note of its erasure have the key.
    assert erased not in "".join(shop.store.db.conn.iterdump()).replace(erased, "", 2)
    shop.import_file(write(SALES), decimal="comma")
    assert (keys()["1"], bool(keys()["2"])) == ("", True)


@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_no_later_import_brings_back_an_erased_visitor(shop, write, undone, zone):
    rows = "\n2024-03-01 10:05,ann,purchase,mug\n2024-03-01 10:00,bob,view,tea"
    shop.import_file(write(VIEWS + rows))
    erase_personal_data(shop, visitor="ann")
    if undone:
        shop.undo_import()
    shop.import_file(write(VIEWS + rows), timezone=zone)
    shop.import_file(write(VIEWS.replace("03-01", "02-01")))
    sql = "select visitor from events union all select visitor from orders"
    names = [name for (name,) in shop.store.db.execute(sql)]
    assert (len(names), "ann" in names, "bob" in names) == (4, False, True)


def test_an_erased_address_stays_off_orders_that_are_imported_afresh(shop, write):
    shop.import_file(write(SALES), decimal="point")
    erase_personal_data(shop, email="ann@example.com")
    shop.undo_import()
    shop.import_file(write(SALES), decimal="point")
    held = [
        export_personal_data(shop, email=f"{x}@example.com") for x in ("ann", "bob")
    ]
    assert [len(one["orders"]) for one in held] == [0, 1]


def test_orders_without_dates_are_not_new_a_year_later(shop, write, clock):
    shop.import_file(write("Receipt,Item\n1,Mug"))
    clock.now += 365 * 86400
    assert shop.import_file(write("Receipt,Item\n1,Mug\n2,Tea")).changed == 1


def test_receipts_numbered_afresh_stay_apart_within_a_file_and_between(shop, write):
    first = "Receipt,Date,Item\n1,2023-01-02 10:00,Mug\n1,2023-01-03 10:00,Mug"
    second = "Receipt,Date,Item\n1,2024-01-02 10:00,Mug"
    changed = [shop.import_file(write(one)).changed for one in (first, second, first)]
    assert (changed, len(shop.orders())) == ([2, 1, 0], 3)
