"""A worker that has shown every product, and all of `serve` while it trains."""

import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.timing import Row, apart, peak_mb


def _queries(ids: list[str]) -> Iterator[dict[str, object]]:
    chance = random.Random(0)
    yield from ({"product": one} for one in ids)
    yield from ({"basket": chance.sample(ids, 3)} for _ in range(10_000))


def _serve(db: Path, ids: list[str]) -> float:
    from shopplug import Shop
    from shopplug.flask import create_app

    client = create_app(Shop(db)).test_client()
    for query in _queries(ids):
        client.get("/shopplug/panel", query_string=query)
    return peak_mb()


def _family_mb(pid: int) -> float:
    """A process and all that it started, with shared pages divided up (PSS)."""
    with suppress(OSError, IndexError):
        own = re.findall(r"Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(one) for file in lists for one in file.read_text().split()]
        return int(own[0]) / 1024 + sum(map(_family_mb, children))
    return 0


def _whole_server(db: Path, copy: Path, ids: list[str]) -> float:
    """Its peak, over two trainings with every panel shown between them."""
    import requests

    from shopplug import Shop

    Shop(db).backup(copy)
    shop, peaks = Shop(copy), [0.0]
    command = [sys.executable, "-m", "shopplug", "serve", "--port", "0", "--db", copy]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:

        def watch() -> None:
            while server.poll() is None:
                peaks.append(_family_mb(server.pid))
                time.sleep(0.02)

        try:
            url = re.findall(r"http://[^/]+", server.stdout.readline())[0]
            browser = requests.Session()
            threading.Thread(target=watch).start()
            while not shop.model_path.exists():
                time.sleep(1)
            for query in _queries(ids):
                browser.get(f"{url}/shopplug/panel", params=query).raise_for_status()
            # The next tick trains for this, now that the worker's caches are full.
            trained = shop.model_path.stat().st_mtime
            shop.configure(brand_weight=1.1)
            while shop.model_path.stat().st_mtime == trained:
                time.sleep(1)
        finally:
            server.terminate()
    return max(peaks)


def rows(sample) -> Iterator[Row]:
    peak = apart(_serve, sample.db, sample.ids)
    yield Row(f"a worker, {len(sample.ids):,} products", peak, "150 MB", 150, "MB")
    peak = _whole_server(sample.db, sample.scratch / f"{sample.name}.2.db", sample.ids)
    yield Row("all of serve, while it trains", peak, "512 MB", 512, "MB")
