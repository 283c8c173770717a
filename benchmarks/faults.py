"""Hooks in four gunicorn workers while the shop is busy, on a simulated shop.

    python -m benchmarks.faults [SECONDS] [REQUESTS A SECOND]

Shoppers come at a fixed rate over loopback, three times: with nothing else going
on; beside a training, an import and a reminder run; and with the write lock held.
A hook is timed inside its worker, with the rendering of its panel, from the
worker's first request on. Afterwards nothing is done to empty the spool.
"""

import json
import os
import random
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
from flask import Flask, request

from benchmarks.shops import simulate
from shopplug import Line, Shop
from shopplug.flask import ShopPlug
from shopplug.records import BasketChanged

PRODUCTS, EVENTS, REMINDERS = 5_000, 200_000, 1_000
WORKERS, SHOPPERS = 4, 8


def application(db):
    app = Flask(__name__)
    plug = ShopPlug(app, Shop(db))

    @app.post("/<name>")
    def hook(name):
        arguments, start = request.get_json(), time.perf_counter()
        answer = getattr(plug.hooks, name)(*arguments)
        whole = answer if name == "on_order" else str(answer).count("<li ") == 8
        return [whole, time.perf_counter() - start]

    app.add_url_rule("/pid", "pid", lambda: str(os.getpid()))
    return app


def build(folder):
    """A trained shop with reminders due, and a larger export that it has yet to see."""
    old = simulate(folder / "old", PRODUCTS, EVENTS)
    new = simulate(folder / "new", PRODUCTS + 1_000, EVENTS)
    events = new / "events.csv"
    header, rows = events.read_text().split("\n", 1)
    events.write_text(f"{header}\n{rows.replace('2024-', '2020-')}")
    shop = Shop(folder / "shop.db")
    shop.import_products(old / "products.csv")
    shop.import_events(old / "events.csv")
    shop.train()
    with shop.store.write():
        for n in range(REMINDERS):
            shop.record(
                BasketChanged(
                    at=time.time() - 7200,
                    visitor=f"left-{n}",
                    lines=[Line(f"P{n}")],
                    email=f"left-{n}@example.com",
                    consent=True,
                )
            )
    shop.store.close()
    return shop.path, [new / "products.csv", events]


def visits(name):
    """The calls of one visitor after another. One in three buys."""
    chance = random.Random(name)
    for number in range(sys.maxsize):
        visitor = f"{name}-{number}"
        seen = [f"P{chance.randrange(PRODUCTS)}" for _ in range(4)]
        yield from (("on_product_page", visitor, product) for product in seen)
        yield "on_basket_add", visitor, seen[0]
        if number % 3 == 0:
            yield "on_basket", visitor, seen[:2]
            yield "on_checkout", visitor, f"{visitor}@example.com", number % 2 == 0
            yield "on_order", visitor, visitor, seen[:2]


def ask(port, method, path, body=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read()


def shopper(port, name, rate, goes_on):
    """Each call's hook, whether its answer was whole, and its seconds (None: 5xx)."""
    chance, due, made = random.Random(name), time.monotonic(), []
    for hook, *arguments in visits(name):
        due += chance.expovariate(rate)
        time.sleep(max(0, due - time.monotonic()))
        if not goes_on():
            break
        try:
            status, body = ask(port, "POST", f"/{hook}", json.dumps(arguments))
        except (OSError, HTTPException):
            status = None
        made.append((hook, *(json.loads(body) if status == 200 else (None, None))))
    return made


@contextmanager
def gunicorn(db):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        command = [
            *(sys.executable, "-m", "gunicorn", "--log-level=warning", f"-w{WORKERS}"),
            f"--bind=fd://{listener.fileno()}",
            f"benchmarks.faults:application({str(db)!r})",
        ]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                started = set()
                while len(started) < WORKERS:
                    started.add(ask(port, "GET", "/pid"))
                    time.sleep(0.02)
                yield port
            finally:
                server.terminate()


@contextmanager
def jobs(db, export):
    """Gives the three processes, as cron or a merchant would start them."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    smtp = Controller(Sink(), "127.0.0.1", port)
    settings = {
        "SMTP_URL": f"smtp://127.0.0.1:{port}",
        "MAIL_FROM": "Example Shop <hello@shop.example>",
        "POSTAL_ADDRESS": "1 Example Street",
        "PUBLIC_URL": "https://shop.example",
        "SECRET": "a secret for benchmarks only",
        "REMIND_LIMIT": str(REMINDERS),
    }
    smtp.start()
    running = [
        subprocess.Popen(
            [sys.executable, "-m", "shopplug", *words, "--db", db],
            env=os.environ | {f"SHOPPLUG_{n}": v for n, v in settings.items()},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for words in (["train"], ["import", *export], ["remind"])
    ]
    try:
        yield running
    finally:
        for job in running:
            job.kill()
            job.wait()
        smtp.stop()


@contextmanager
def write_lock(db):
    with closing(sqlite3.connect(db)) as other:
        other.execute("begin immediate")
        yield []


def stored(db, phase):
    sql = """select (select count(*) from orders where visitor glob ?1),
        (select count(*) from events where type = 'view' and visitor glob ?1)"""
    with closing(sqlite3.connect(db)) as conn:
        return conn.execute(sql, [f"{phase}-*"]).fetchone()


def load(db, port, phase, trouble, seconds, rate):
    """Shop for `seconds`, or until the last job ends if that is later."""
    with trouble as running, ThreadPoolExecutor(SHOPPERS) as pool:
        start = time.monotonic()

        def goes_on():
            busy = any(job.poll() is None for job in running)
            return busy or time.monotonic() < start + seconds

        crowd = [
            pool.submit(shopper, port, f"{phase}-{n}", rate / SHOPPERS, goes_on)
            for n in range(SHOPPERS)
        ]
        calls = [call for one in crowd for call in one.result()]
    end, sent = time.monotonic(), Counter(hook for hook, *_ in calls)
    expected = sent["on_order"], sent["on_product_page"]
    while (found := stored(db, phase)) != expected and time.monotonic() < end + 60:
        time.sleep(0.2)
    times = sorted(1000 * taken for *_, taken in calls if taken)
    return {
        "seconds": round(end - start, 1),
        "requests": len(calls),
        "orders": expected[0],
        "failed_jobs": sum(job.returncode != 0 for job in running),
        "5xx": len(calls) - len(times),
        "short_panels_or_refusals": sum(whole is False for _, whole, _ in calls),
        "lost_orders": expected[0] - found[0],
        "dropped_views": expected[1] - found[1],
        "median_hook_ms": round(times[len(times) // 2], 1),
        "p99_hook_ms": round(times[len(times) * 99 // 100], 1),
        "slowest_hook_ms": round(times[-1], 1),
        "hooks_over_100_ms": Counter(h for h, _, s in calls if s and s > 0.1),
        "seconds_to_catch_up": round(time.monotonic() - end, 1),
    }


def measure(seconds=30, rate=100):
    with tempfile.TemporaryDirectory() as folder:
        db, export = build(Path(folder))
        with gunicorn(db) as port:
            return {
                "quiet": load(db, port, "quiet", nullcontext([]), seconds / 6, rate),
                "jobs": load(db, port, "jobs", jobs(db, export), seconds / 6, rate),
                "locked": load(db, port, "locked", write_lock(db), seconds, rate),
            }


def main(*given):
    print(json.dumps(measure(*given), indent=2))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:3]))
