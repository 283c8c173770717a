"""Due reminders beside a bare smtplib loop, on a simulated shop.

    python -m benchmarks.reminders [COUNT]

Both send to one aiosmtpd process on loopback. The bare loop builds each message with
the standard library, from the text and HTML of a real reminder.
"""

import json
import os
import random
import smtplib
import socket
import sys
import tempfile
import time
from email.message import EmailMessage
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink

from benchmarks.timing import apart, peak_mb
from shopplug import Line, Order, Product, Shop
from shopplug.records import BasketChanged
from shopplug.reminders import preview, remind

PRODUCTS = 2_000
WORDS = ["blue", "oak", "linen", "iron", "mug", "pot", "bowl", "lamp", "tray", "jar"]


def build(path, count):
    """A trained shop with `count` baskets left two hours ago, no two alike."""
    shop, chance = Shop(path), random.Random(1)
    left = time.time() - 7200
    shop.upsert_products(
        Product(
            f"p{i}",
            " ".join(chance.sample(WORDS, 3)),
            category=f"c{i % 40}",
            price=chance.randint(3, 90),
            currency="EUR",
            url=f"https://shop.example/products/p{i}",
            image=f"https://shop.example/images/p{i}.jpg",
            available=i % 20 > 0,
        )
        for i in range(PRODUCTS)
    )

    def three_lines():
        return [Line(f"p{i}") for i in chance.sample(range(PRODUCTS), 3)]

    shop.add_orders(Order(f"o{i}", three_lines(), left - i * 600) for i in range(5_000))
    shop.train()
    with shop.store.write():
        for i in range(count):
            lines = [Line(f"p{1 + 20 * (i % 100)}"), *three_lines()[:2]]
            shop.record(
                BasketChanged(
                    at=left,
                    visitor=f"v{i}",
                    lines=lines,
                    email=f"shopper{i}@example.com",
                    consent=True,
                )
            )


def bare_loop(port, sample, count):
    with smtplib.SMTP("127.0.0.1", port) as server:
        for i in range(count):
            message = EmailMessage()
            message["From"], message["To"] = sample.sender, f"shopper{i}@example.com"
            message["Subject"] = sample.subject
            message.set_content(sample.text, cte="quoted-printable")
            message.add_alternative(sample.html, subtype="html", cte="quoted-printable")
            server.send_message(message)


def open_shop(path, port, limit):
    os.environ.update(
        SHOPPLUG_SMTP_URL=f"smtp://127.0.0.1:{port}",
        SHOPPLUG_MAIL_FROM="Example Shop <hello@shop.example>",
        SHOPPLUG_POSTAL_ADDRESS="1 Example Street",
        SHOPPLUG_PUBLIC_URL="https://shop.example",
        SHOPPLUG_SECRET="a secret for benchmarks only",
        SHOPPLUG_REMIND_LIMIT=str(limit),
    )
    return Shop(path)


def run(path, port, count):
    """One run of the job, with half of the bare loop before it and half after."""
    shop = open_shop(path, port, count)
    sample = preview(shop, 1)
    marks = [time.perf_counter()]
    bare_loop(port, sample, count // 2)
    marks.append(time.perf_counter())
    assert remind(shop).sent == count
    marks.append(time.perf_counter())
    bare_loop(port, sample, count - count // 2)
    marks.append(time.perf_counter())
    job = marks[2] - marks[1]
    return {
        "rate": count / job,
        "bare_rate": count / (marks[3] - marks[0] - job),
        "bytes": len(sample.as_bytes()),
        "peak_mb": peak_mb(),
    }


def measure(count=10_000):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server, runs = Controller(Sink(), "127.0.0.1", port), []
    server.start()
    try:
        with tempfile.TemporaryDirectory() as folder:
            for size in (count // 5, count):
                path = Path(folder, f"{size}.db")
                apart(build, path, size)
                runs.append(apart(run, path, port, size))
    finally:
        server.stop()
    small, full = runs
    return {
        "reminders": count,
        "message_bytes": full["bytes"],
        "per_second": round(full["rate"]),
        "bare_per_second": round(full["bare_rate"]),
        "ratio": round(full["rate"] / full["bare_rate"], 2),
        "peak_mb": round(full["peak_mb"], 1),
        "peak_mb_with_a_fifth": round(small["peak_mb"], 1),
    }


def main(*given):
    print(json.dumps(measure(*given), indent=2))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
