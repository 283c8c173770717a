"""Workers, threads and backups that share one shop."""

import multiprocessing
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest
import requests
from faults.workers import command, eventually, hook, open_shop, query
from shops import ids, stock

from shopplug import Product, Shop
from shopplug.errors import StoreError
from shopplug.hooks import Hooks

APP = """
import os
from flask import Flask
from shopplug import Shop
from shopplug.flask import ShopPlug

app, shop = Flask(__name__), Shop("shop.db")
plug = ShopPlug(app, shop)
# The master has read and written, so it has a connection when it forks.
shop.recommend("mug")
shop.configure(shop_name="Kitchen")

@app.post("/<number>")
def buy(number):
    cards = str(plug.hooks.on_product_page(number, "mug")).count("<li ")
    return [cards, plug.hooks.on_order(number, number, ["mug"]), os.getpid()]

@app.delete("/")
def die():
    os.kill(os.getpid(), 9)
"""


def test_workers_forked_from_a_preloaded_shop_keep_every_write(path):
    path.with_name("app.py").write_text(APP)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, fd = f"http://127.0.0.1:{listener.getsockname()[1]}/", listener.fileno()
        words = ["-m", "gunicorn", "--preload", "-w3", f"-bfd://{fd}", "app:app"]
        server = subprocess.Popen(
            [sys.executable, *words],
            cwd=path.parent,
            pass_fds=[fd],
            # gunicorn keeps a control socket in its user's home.
            env=os.environ | {"HOME": str(path.parent)},
        )

    def buy(number):
        return requests.post(f"{url}{number}", timeout=60).json()

    try:
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(buy, range(40)))
            with pytest.raises(requests.ConnectionError):
                requests.delete(url, timeout=60)
            answers += pool.map(buy, range(40, 80))
        sql = "select count(*), (select count(*) from events) from orders where live"
        eventually(lambda: query(path, sql) == [(80, 80)])
    finally:
        server.terminate()
        server.wait()
    assert {(cards, kept) for cards, kept, _ in answers} == {(8, True)}
    assert len({pid for *_, pid in answers}) > 1
    assert query(path, sql) == [(80, 80)]
    assert query(path, "pragma integrity_check") == [("ok",)]


def test_workers_that_start_together_on_a_new_file_share_one_shop(workers, tmp_path):
    crowd = [workers() for _ in range(6)]
    for attempt in range(12):
        path = tmp_path / f"{attempt}.db"
        for worker in crowd:
            worker.begin(open_shop, path)
        for worker in crowd:
            worker.result()
        assert query(path, "select count(*) from shop") == [(1,)]
    for number, worker in enumerate(crowd):
        worker.begin(hook, "on_order", None, number, ["mug"])
    assert all(worker.result() for worker in crowd)
    eventually(lambda: query(path, "select count(*) from orders") == [(6,)])


@contextmanager
def meanwhile(work, threads):
    """Call `work` with 0, 1, 2 and so on in other threads until the block ends."""
    stop, numbers = threading.Event(), count()

    def repeat():
        while not stop.wait(0.002):
            work(next(numbers))

    with ThreadPoolExecutor(threads) as pool:
        running = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield
        finally:
            stop.set()
        for one in running:
            one.result()


def test_threads_share_a_shop_while_its_catalogue_and_model_change(kitchen, caplog):
    hooks, gone, served = Hooks(kitchen), [], []

    def serve(number):
        seed, known_gone = ["mug", "pot", "new-3-1", "AP-S"][number % 4], set(gone)
        page = hooks.on_product_page(f"v{number % 5}", seed)
        assert len(set(ids(page)) - known_gone - {seed}) == 8
        add_ons = set(ids(kitchen.recommend_for_basket([seed, "cup"])))
        assert add_ons
        assert not add_ons & {seed, *known_gone}
        assert str(page).count("<li ") == 8
        served.append(number)

    with meanwhile(serve, threads=4):
        for turn in range(8):
            stock(kitchen, *(f"new-{turn}-{n}" for n in range(9)), name="Stoneware mug")
            kitchen.upsert_products([Product(f"new-{turn}-0", available=False)])
            gone.append(f"new-{turn}-0")
            if turn % 2:
                kitchen.train()
            eventually(lambda turn=turn: len(served) > 10 * turn)
    assert not [record for record in caplog.records if record.levelname != "INFO"]
    kitchen.store.spool.drain()
    assert query(kitchen.path, "select count(*) from events") == [(len(served),)]


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_children_forked_while_threads_serve_neither_hang_nor_lose_orders(kitchen):
    hooks, fork = Hooks(kitchen), multiprocessing.get_context("fork")

    def serve(number):
        kitchen.upsert_products([Product("towel", price=number)])
        for n in range(1, 9):
            str(hooks.on_product_page(f"v{number}", "mug", n))

    def buy(number):
        assert str(hooks.on_product_page("child", "pot")).count("<li ") == 8
        assert hooks.on_order("child", number, ["pot"])

    with meanwhile(serve, threads=3):
        for number in range(30):
            child = fork.Process(target=buy, args=[number], daemon=True)
            child.start()
            child.join(60)
            assert child.exitcode == 0
    assert sum(order.visitor == "child" for order in kitchen.orders()) == 30


def test_a_backup_while_serving_has_every_order_acknowledged_before_it(path, tmp_path):
    hooks, acknowledged = Hooks(Shop(path)), []

    def buy(number):
        hooks.on_basket(f"v{number}", ["mug"])
        assert hooks.on_order(f"v{number}", number, ["mug"])
        acknowledged.append(str(number))

    path.chmod(0o600)
    with meanwhile(buy, threads=2):
        for turn in range(5):
            eventually(lambda turn=turn: len(acknowledged) > 5 * turn)
            before, copy = set(acknowledged), tmp_path / f"copy-{turn}.db"
            assert command(path, "backup", copy)[0] == 0
            assert [one.name for one in tmp_path.glob(f"{copy.name}*")] == [copy.name]
            assert query(copy, "pragma integrity_check") == [("ok",)]
            sql = "select id from orders where live"
            assert {id for (id,) in query(copy, sql)} >= before
            # An order and the closing of its basket are one write.
            assert sorted(query(copy, sql)) == sorted(
                query(copy, "select closed_by from baskets where closed_by not null")
            )
    assert copy.stat().st_mode & 0o777 == 0o600
    assert command(copy, "train")[0] == 0
    assert len(Shop(copy).recommend("mug")) == 8


@pytest.mark.parametrize("ending", ["", "-wal", ".model"])
def test_a_backup_never_replaces_the_shops_own_files(kitchen, ending):
    with pytest.raises(StoreError, match="other than the shop's own"):
        kitchen.backup(f"{kitchen.path}{ending}")
