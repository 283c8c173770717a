"""Every kind of record has a writer, and comes back from the spool as it went in."""

from typing import get_args

import pytest
from shops import ordered, row_count, spool

from shopplug import Event, Line, Product, records
from shopplug.records import Viewed
from shopplug.store import writes

BLUE = Line("mug", 2, "mug-blue", "9.50", {"engraving": "Zoë"})
SHIRT = Product("shirt", price="20", variants=[Product("s", available=False)])
EXAMPLES = [
    records.Viewed(
        at=1, product_id="mug", browser=records.Browser("t", True, {"a": 1})
    ),
    records.Shown(at=1, visitor="ann", placement="home", cards=[("mug", "new")]),
    records.Clicked(at=1, placement="home", product_id="mug", source="new"),
    records.Added(at=1, visitor="ann", line=BLUE),
    records.Removed(at=1, visitor="ann", product_id="mug"),
    records.BasketChanged(at=1, lines=[BLUE], email="ann@example.com", consent=False),
    records.SignedIn(at=1, visitor="ann", customer="7"),
    ordered("1", 1, [BLUE], total="19.00", cancelled=None),
    records.ProductsSaved(at=1, products=[SHIRT]),
    records.ProductsWithdrawn(at=1, ids=["mug"]),
    records.ProductsMatched(at=1, pairs=[("Mug", "mug")]),
    records.EventsImported(at=1, events=[Event(1, None, "view", "mug")]),
    records.Suppressed(at=1, key="k", why=None),
    records.Reminded(at=1, basket=1, step=1, state="sent"),
    records.Restored(at=1, basket=1),
    records.Noted(at=1, name="a", value={"b": [1]}),
    records.ConsentOnFile(at=1, email="ann@example.com", given=False),
    records.Counted(at=1, since=0, until=1, figures={"a": {"b": 1}}),
    records.Failed(at=1, kind="a", message="b"),
]


def test_each_kind_has_a_writer_and_an_example():
    kinds = set(get_args(records.AnyRecord))
    assert kinds == writes._APPLY.keys() == set(map(type, EXAMPLES))


@pytest.mark.parametrize("record", EXAMPLES, ids=lambda one: type(one).__name__)
def test_a_record_is_the_same_after_the_spool(shop, record):
    spool(shop, record)
    queue = shop.store.spool.traffic if record.is_traffic else shop.store.spool.ordered
    assert [queue.read(path).records for path in queue.waiting()] == [[record]]


def test_a_spooled_update_still_changes_only_what_it_names(kitchen, clock):
    update = Product("mug", price=5, attributes={"size": 3})
    spool(kitchen, records.ProductsSaved(at=clock(), products=[update]))
    kitchen.store.spool.drain()
    mug = kitchen.product("mug")
    assert (mug.name, mug.price) == ("Blue stoneware mug", 5)


@pytest.mark.parametrize("wait", [False, True])
def test_records_with_a_receipt_are_applied_once(shop, wait):
    views = [Viewed(at=shop.clock(), product_id=one) for one in ("mug", "tea")]
    for _ in range(2):
        shop.record(views, wait=wait, receipt="delivery-1")
    assert row_count(shop, "events") == 2
