"""Jobs that run at once, are killed, or race with an order."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partialmethod

import pytest
from mailing import leave
from shops import ordered, spool

from shopplug import Line, Shop
from shopplug.errors import StoreError
from shopplug.reminders import remind
from shopplug.store import Store


def job(shop):
    command = [sys.executable, "-m", "shopplug", "remind", "--db", str(shop.path)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


@pytest.fixture
def thirty_are_due(teashop, clock):
    clock.now = time.time() - 7200
    for number in range(30):
        leave(teashop, f"v{number}")
    clock.now = time.time()


def test_jobs_running_at_once_send_each_email_once(teashop, inbox, thirty_are_due):
    connections = set()

    def wait_for_a_rival(server, envelope):
        connections.add(server)
        time.sleep(0.2 if len(connections) == 1 else 0)

    inbox.on_message = wait_for_a_rival
    assert [one.wait() for one in [job(teashop) for _ in range(3)]] == [0, 0, 0]
    assert len(connections) > 1
    assert len(inbox.to) == len(set(inbox.to)) == 30


def test_a_kill_never_causes_a_second_email(teashop, inbox, thirty_are_due):
    """Once with the server yet to answer, and twice at whatever point comes."""
    running = job(teashop)
    inbox.on_message = lambda *_: running.kill()
    running.wait()
    inbox.on_message = lambda *_: time.sleep(0.005)
    for count in (5, 12):
        running = job(teashop)
        while len(inbox.to) < count and running.poll() is None:
            time.sleep(0.003)
        running.kill()
        running.wait()
    remind(teashop)
    assert len(inbox.to) == len(set(inbox.to)) >= 28


def test_a_request_to_stop_waits_for_the_email_in_flight(
    teashop, inbox, thirty_are_due
):
    """The server has been given the recipient, but not yet the message."""
    running = job(teashop)

    class Replies(dict):
        def __contains__(self, address):
            running.terminate()
            return False

    inbox.recipient_replies = Replies()
    assert running.wait() == -signal.SIGTERM
    assert len(inbox.to) == 1
    remind(teashop)
    assert len(inbox.to) == len(set(inbox.to)) == 30


def spool_order(shop, visitor):
    spool(shop, ordered("1", shop.clock(), visitor=visitor))


def test_an_order_spooled_during_the_run_stops_its_email(teashop, inbox, clock):
    leave(teashop, "ann")
    leave(teashop, "bob", [Line("pot")])
    clock.advance(hours=2)
    inbox.on_message = lambda *_: spool_order(teashop, "bob")
    assert remind(teashop).skipped == {"ordered": 1}
    assert inbox.to == ["ann@example.com"]


def test_nothing_is_sent_while_the_spool_cannot_be_taken_in(
    teashop, inbox, clock, monkeypatch
):
    leave(teashop)
    clock.advance(hours=2)
    spool_order(teashop, "ann")
    monkeypatch.setattr(Store, "write", partialmethod(Store.write, patience=0.01))
    shop = Shop(teashop.path, clock=clock)
    with closing(sqlite3.connect(shop.path)) as rival:
        rival.execute("begin immediate")
        with pytest.raises(StoreError):
            remind(shop)
    remind(shop)
    assert inbox.to == []


def test_nothing_is_sent_while_a_spooled_order_is_unreadable(teashop, inbox, clock):
    leave(teashop)
    clock.advance(hours=2)
    spool_order(teashop, "ann")
    next(teashop.store.spool.ordered.folder.iterdir()).write_text('{"id": "1", "vis')
    with pytest.raises(StoreError, match="may hold an order"):
        remind(teashop)
    assert inbox.to == []
