"""Time every dashboard page with ten thousand events and with a million.

Run `python -m benchmarks dashboard`. The shops are generated, in a temporary folder.
"""

import csv
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flask import Flask
from tabulate import tabulate

from benchmarks.timing import seconds
from shopplug import Line, Order, Product, Shop, records
from shopplug.evaluation.counting import count_traffic
from shopplug.flask import ShopPlug
from shopplug.settings import DAY

PAGES = [
    *("", "/report.csv", "/products?q=product", "/product?id=p1", "/merchandising"),
    *("/experiments", "/backtest", "/reminders", "/opportunities", "/data", "/health"),
]
PRODUCTS = 3_000
MOST_TIMES, MOST_SECONDS = 20, 1.0


def _visits(
    count: int, now: float, days: float = 28
) -> Iterator[tuple[float, str, list[int], bool]]:
    """Visits of five views: when, who, what, and whether they ordered."""
    rng, visits = random.Random(now // DAY), count // 5
    for number in range(visits):
        viewed = [int(PRODUCTS * rng.random() ** 2)]
        while len(viewed) < 5:
            viewed.append((viewed[-1] + rng.randint(1, 40)) % PRODUCTS)
        at = now - 600 - days * DAY * (1 - number / visits)
        yield at, f"sp_{rng.getrandbits(128):032x}", viewed, rng.random() < 0.03


def _import(shop: Shop, count: int) -> None:
    path = shop.path.with_name("events.csv")
    with path.open("w", newline="") as file:
        out = csv.writer(file)
        out.writerow(["timestamp", "session_id", "type", "product_id"])
        for at, visitor, viewed, ordered in _visits(count, time.time()):
            for step, product in enumerate(viewed):
                kind = "purchase" if ordered and step == 4 else "view"
                out.writerow([int(at) + step, visitor, kind, f"p{product}"])
    shop.import_events(path)


def _browse(shop: Shop, count: int) -> None:
    """Live traffic inside an experiment, with an impression for every view."""
    now = time.time()
    Shop(shop.path, clock=lambda: now - 29 * DAY).start_experiment("blend", "text")
    shop.record(steps(count, now), wait=True)


def steps(count: int, now: float, days: float = 28) -> Iterator[records.AnyRecord]:
    for number, (at, visitor, viewed, ordered) in enumerate(_visits(count, now, days)):
        for step, product in enumerate(viewed):
            who: dict[str, Any] = {"at": at + step, "visitor": visitor}
            yield records.Viewed(**who, product_id=f"p{product}")
            who["placement"] = "product"
            cards = [(f"p{(product + n) % PRODUCTS}", "similar") for n in range(1, 9)]
            yield records.Shown(**who, cards=cards)
            if step < 4 and (card := (f"p{viewed[step + 1]}", "similar")) in cards:
                yield records.Clicked(**who, product_id=card[0], source=card[1])
        lines = [Line(f"p{viewed[-1]}", price="20")]
        if ordered:
            order = Order(f"{at:.0f}-{number}", lines, at + 9, visitor)
            yield records.OrdersSaved(at=at + 9, orders=[order], live=True)
        elif number % 20 == 0:
            yield records.BasketChanged(at=at + 9, visitor=visitor, lines=lines)


def stocked(folder: Path, count: int, live: bool) -> Shop:
    shop = Shop(folder / "shop.db")
    shop.upsert_products(
        Product(
            f"p{n}", f"Product {n}", price="20", url=f"/p/{n}", available=n % 30 > 0
        )
        for n in range(PRODUCTS)
    )
    shop.train()
    (_browse if live else _import)(shop, count)
    return shop


def _time(shop: Shop) -> dict[str, Any]:
    app = Flask(__name__)
    ShopPlug(app, Shop(shop.path), is_admin=lambda request: True)
    client = app.test_client()

    def load(page: str) -> float:
        started = time.perf_counter()
        assert client.get(f"/shopplug/admin{page}").status_code < 400, page
        return time.perf_counter() - started

    return {
        "counting": seconds(count_traffic, shop),
        "first": {page: load(page) for page in PAGES},
        "later": {
            page: statistics.median(load(page) for _ in range(5)) for page in PAGES
        },
    }


def measure(small: int = 10_000, large: int = 1_000_000) -> dict[str, Any]:
    """Seconds, by `imported` or `live`, then by `small` or `large`.

    `first` is each page's first load after `counting`, which is what `tick` does.
    """
    found: dict[str, Any] = {"imported": {}, "live": {}}
    # The first run is thrown away: it pays for compiling the templates.
    for kind, size, count in (
        ("live", "small", 100),
        *((k, s, c) for k in found for s, c in (("small", small), ("large", large))),
    ):
        with tempfile.TemporaryDirectory() as folder:
            found[kind][size] = _time(stocked(Path(folder), count, kind == "live"))
    return found


def main() -> None:
    missed = False
    for kind, found in measure().items():
        small, large, rows = found["small"], found["large"], []
        for page in PAGES:
            row = [f"/admin{page}"]
            for load in ("first", "later"):
                few, many = small[load][page], large[load][page]
                row += [few * 1000, many * 1000, many / few]
                missed |= many > min(MOST_TIMES * few, MOST_SECONDS)
            rows.append(row)
        sizes = ("10k, ms", "1M, ms", "times")
        header = [
            f"{kind} events",
            *(f"{load} {s}" for load in ("first", "later") for s in sizes),
        ]
        print(tabulate(rows, header, floatfmt=".1f"))
        print(f"Counting the million at once took {large['counting']:.1f} s.\n")
    if missed:
        print("A page is over its limit.")


if __name__ == "__main__":
    main()
