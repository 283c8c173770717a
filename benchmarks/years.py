"""A simulated shop of 1,000 visits a day, inside one experiment that never stops."""

import tempfile
import time
from pathlib import Path
from statistics import median

from tabulate import tabulate

from benchmarks.dashboard import steps, stocked
from benchmarks.timing import seconds
from shopplug import Shop
from shopplug.evaluation.report import build_report
from shopplug.jobs import tick
from shopplug.settings import DAY


def main(days: int = 365) -> None:
    now, rows = time.time(), []
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(stocked(Path(folder), 5, live=False).path, clock=lambda: now)
        shop.configure(train_every="9999d")
        shop.start_experiment("blend", "text")
        for day in range(1, days + 1):
            now += DAY
            with shop.store.write():
                shop.record(steps(5_000, now, days=1), wait=True)
            assert not tick(shop).failed
            if day in (30, 180, days):
                took = median(seconds(build_report, shop) for _ in range(5))
                rows.append((day, shop.path.stat().st_size / 1e6, took))
    print(tabulate(rows, ["Day", "File, MB", "30-day report, s"], floatfmt=".2f"))
