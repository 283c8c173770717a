"""A serving worker's memory, once it has shown every product and many baskets."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, apart, peak_mb


def _serve(db: Path, ids: list[str]) -> float:
    from shopplug import Shop
    from shopplug.flask import create_app

    client, chance = create_app(Shop(db)).test_client(), random.Random(0)
    for one in ids:
        client.get("/shopplug/panel", query_string={"product": one})
    for _ in range(10_000):
        client.get("/shopplug/panel", query_string={"basket": chance.sample(ids, 3)})
    return peak_mb()


def rows(sample) -> Iterator[Row]:
    peak = apart(_serve, sample.db, sample.ids)
    yield Row(f"a worker, {len(sample.ids):,} products", peak, "150 MB", 150, "MB")
