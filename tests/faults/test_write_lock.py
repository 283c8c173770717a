"""Another process holds the write lock, and does not let go."""

import os
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest
from faults.workers import command, eventually, hook, lose_patience, open_shop, query
from mailing import leave
from serving import ids, write_lock
from shops import ordered, spool

from shopplug import Shop
from shopplug.hooks import Hooks
from shopplug.records import BasketChanged
from shopplug.store import baskets
from shopplug.store.queue import Drainer

LIVE_ORDERS = "select id from orders where live"


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("begin immediate")
        yield


@pytest.fixture
def no_drainer(monkeypatch):
    monkeypatch.setattr(Drainer, "wake", lambda self: None)


def shop_under_the_lock(worker):
    """Every hook. They could not answer at all if they waited for the lock."""
    assert worker.do(hook, "on_product_page", "ann", "mug") == 8
    assert worker.do(hook, "on_basket_add", "ann", "mug") > 0
    assert worker.do(hook, "on_basket_remove", "ann", "mug") == 8
    assert worker.do(hook, "on_basket", "ann", ["pot"]) > 0
    assert worker.do(hook, "on_checkout", "bob", None, False) > 0
    assert worker.do(hook, "on_order", "ann", "1001", ["pot"]) is True


def has_everything(path):
    return (
        query(path, LIVE_ORDERS) == [("1001",)]
        and query(path, "select max(consent), max(email) from addresses") == [(0, None)]
        and query(path, "select count(*) from events where type = 'view'") == [(1,)]
        and query(path, "select count(*) from impressions") == [(5,)]
    )


@pytest.mark.parametrize("heir", ["itself", "a restart", "an early restart", "tick"])
def test_orders_and_opt_outs_are_taken_in_without_anyones_help(path, workers, heir):
    leave(Shop(path), "bob")
    first, second = workers(), workers()
    first.do(open_shop, path)
    with locked(path):
        shop_under_the_lock(first)
        if heir != "itself":
            first.kill()
        if heir == "an early restart":
            second.do(open_shop, path)
        assert not query(path, LIVE_ORDERS)
    if heir == "a restart":
        second.do(open_shop, path)
    if heir == "tick":
        assert second.do(command, path, "tick")[0] == 0
        second.kill()
    eventually(lambda: has_everything(path))


def test_only_the_first_hook_tries_the_lock(kitchen, monkeypatch, no_drainer):
    monkeypatch.setattr("shopplug.store.spool._REST", 1e6)
    hooks, statements = Hooks(kitchen), []
    kitchen.store.db.conn.set_trace_callback(statements.append)
    with write_lock(kitchen):
        for n in range(5):
            str(hooks.on_product_page("ann", "mug"))
            hooks.on_order("ann", n, ["mug"])
    assert statements.count("begin immediate") == 1


def test_a_basket_that_waits_in_the_spool_still_shapes_the_panel(kitchen):
    hooks = Hooks(kitchen)
    with write_lock(kitchen):
        hooks.on_basket_add("ann", "tea")
        hooks.on_basket_add("bob", "mug-red")
        panel = ids(hooks.on_product_page("ann", "mug", n=20))
    assert "tea" not in panel
    assert "mug-red" in panel


def test_another_worker_does_not_overtake_the_spool(kitchen, clock, no_drainer):
    with write_lock(kitchen):
        Hooks(kitchen).on_basket_add("ann", "mug")
    clock.advance(1)
    other = Hooks(Shop(kitchen.path, clock=clock))
    other.on_basket("bob", ["tea"])
    other.on_basket_remove("ann", "pot")
    kitchen.store.spool.drain()
    assert [line.product_id for line in baskets.lines(kitchen.store.db, "ann")] == [
        "mug"
    ]


@pytest.mark.parametrize("consent", [True, False])
def test_a_late_answer_never_leaves_a_yes_that_was_not_given(kitchen, clock, consent):
    """As from another host's outbox: the earlier call arrives second."""
    early, late = {"email": "ann@example.com", "consent": True}, {"consent": False}
    if consent:
        early, late = {"consent": True}, {"email": "other@example.com"}
    kitchen.record(BasketChanged(at=clock(), visitor="ann", **late))
    kitchen.record(BasketChanged(at=clock() - 5, visitor="ann", **early))
    assert not query(kitchen.path, "select * from addresses where consent")


def test_a_bad_file_in_the_spool_holds_up_no_other(kitchen, no_drainer):
    queue = kitchen.store.spool.ordered
    spool(kitchen, ordered("2", kitchen.clock()))
    (queue.folder / "1-a.OrdersSaved.json").write_text('{"records": [], "version": 3}')
    (queue.folder / "1-b.orders.record.json").write_text('{"id": null}')
    (queue.folder / "1-c.OrdersSaved.json").write_bytes(b"\0" * 40)
    kitchen.store.spool.drain()
    assert query(kitchen.path, LIVE_ORDERS) == [("2",)]
    assert len(queue.waiting(".failed")) == 3


def test_a_spool_that_cannot_be_written_does_not_stop_an_order(kitchen):
    hooks = Hooks(kitchen)
    kitchen.store.spool.ordered.folder.write_text("in the way")
    with write_lock(kitchen):
        str(hooks.on_product_page("ann", "mug"))
    assert hooks.on_order("ann", "1", ["mug"])
    assert query(kitchen.path, LIVE_ORDERS) == [("1",)]


def fork_a_worker_that_only_starts(path):
    shop = Shop(path)
    # The parent is out of the way, as gunicorn's master is after --preload.
    spool(shop, ordered("1", shop.clock()))
    if (child := os.fork()) == 0:
        for thread in threading.enumerate()[1:]:
            thread.join()
        os._exit(0)
    os.waitpid(child, 0)


def test_a_worker_forked_in_place_of_a_killed_one_takes_its_spool_in(path, worker):
    worker.do(fork_a_worker_that_only_starts, path)
    assert query(path, LIVE_ORDERS) == [("1",)]


def test_commands_say_who_is_in_the_way_and_work_afterwards(path, files, worker):
    worker.do(lose_patience)
    commands = [("import", files[0]), ("settings", "LOCALE=de"), ("train",)]
    with locked(path):
        for words in commands:
            code, output = worker.do(command, path, *words)
            assert code == 1
            assert "Another process is writing" in output
        for words in [("recommend", "mug"), ("backup", path.with_name("copy.db"))]:
            assert worker.do(command, path, *words)[0] == 0
        for name in ("tick", "doctor", "report"):
            worker.do(command, path, name)
    for words in commands:
        assert worker.do(command, path, *words)[0] == 0
