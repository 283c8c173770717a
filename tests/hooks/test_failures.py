"""Hooks when the disk, or the server that they talk to, lets them down."""

import socket
import time

import pytest
from browsing import live
from serving import SECRET, app, rows  # noqa: F401

from shopplug import Line
from shopplug.errors import StoreError
from shopplug.hooks import Hooks, RemoteHooks
from shopplug.hooks.outbox import Outbox

# ruff: noqa: F811


@pytest.fixture
def port(app):
    """The port of a server that has stopped."""
    with live(app) as url:
        return int(url.rpartition(":")[2])


@pytest.fixture
def no_courier(monkeypatch):
    monkeypatch.setattr(Outbox, "look", lambda self: None)


def remote(port, tmp_path, secret=SECRET, timeout=20):
    url = f"http://127.0.0.1:{port}"
    return RemoteHooks(url, secret, timeout=timeout, outbox=tmp_path / "outbox")


def test_with_nowhere_to_write_panels_stay_full_and_an_order_says_so(
    kitchen, monkeypatch
):
    def refuse(*args, **named):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(kitchen.store, "record", refuse)
    hooks = Hooks(kitchen)
    assert str(hooks.on_product_page("ann", "mug")).count("<li ") == 8
    assert hooks.on_order("ann", "1", ["mug"]) is False


def test_a_silent_server_gives_empty_panels_and_is_not_asked_again_at_once(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hooks = remote(silent.getsockname()[1], tmp_path, timeout=0.05)
        assert [str(hooks.on_product_page("ann", "mug")) for _ in range(3)] == [""] * 3
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_an_order_outlives_a_restart_and_arrives_by_itself(
    kitchen, app, port, tmp_path
):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Outbox, "look", lambda self: None)
        assert remote(port, tmp_path).on_order("ann", "1", ["mug"])
    with live(app, port):
        remote(port, tmp_path)
        for _ in range(400):
            if not list(tmp_path.glob("outbox/*/*")):
                break
            time.sleep(0.05)
    assert rows(kitchen, "orders", "id") == [("1",)]


def test_orders_wait_out_a_wrong_secret(kitchen, app, port, tmp_path, no_courier):
    with live(app, port):
        wrong = remote(port, tmp_path, "wrong")
        assert wrong.on_order("ann", "1", ["mug"])
        assert wrong.flush() == 1
        assert remote(port, tmp_path).flush() == 0
    assert rows(kitchen, "orders", "id") == [("1",)]


@pytest.mark.parametrize("late", [True, False])
def test_the_latest_answer_about_consent_stands_whichever_arrives_last(
    kitchen,
    app,
    port,
    tmp_path,
    no_courier,
    late,
):
    remote(port, tmp_path).on_checkout("ann", "ann@example.com", late)
    with live(app, port):
        hooks = remote(port, tmp_path)
        hooks.on_checkout("ann", "ann@example.com", not late)
        assert hooks.flush() == 0
    stored = "\n".join(kitchen.store.db.conn.iterdump())
    assert ("ann@example.com" in stored) is not late


def test_a_basket_that_changed_in_an_outage_gets_through(
    kitchen, app, port, tmp_path, no_courier
):
    with live(app, port):
        remote(port, tmp_path).on_basket("ann", ["mug", "pot"])
    kitchen.clock.advance(60)
    hooks = remote(port, tmp_path)
    hooks.on_basket_remove("ann", "pot")
    hooks.on_basket_add("ann", "tea", 2)
    kitchen.clock.advance(60)
    with live(app, port):
        assert hooks.flush() == 0
        assert hooks.on_abandoned_basket("ann").lines == [Line("mug"), Line("tea", 2)]


def test_the_outbox_follows_a_new_address_but_goes_to_no_other_shop(
    kitchen, app, port, tmp_path, no_courier
):
    assert remote(port, tmp_path).on_order("ann", "1", ["mug"])
    with live(app) as url:
        assert RemoteHooks(url, "another's", outbox=tmp_path / "outbox").flush() == 0
        assert rows(kitchen, "orders", "id") == []
        assert RemoteHooks(url, SECRET, outbox=tmp_path / "outbox").flush() == 0
    assert rows(kitchen, "orders", "id") == [("1",)]
