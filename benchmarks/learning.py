"""Importing and training, beside pandas and implicit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from implicit.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from benchmarks.shops import Sample
from benchmarks.timing import Row, apart, in_turns, peak_mb, seconds
from shopplug import Shop


def _import(sample: Sample, path: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(Path(folder, "shop.db"))
        if path != sample.products:
            shop.import_products(sample.products)
        return seconds(shop.import_file, path)


def _read(path: Path) -> float:
    return seconds(lambda: pd.read_csv(path, low_memory=False))


def _als(sample: Sample) -> float:
    matrix = sample.matrix.astype("f")
    # implicit asks for this: its own threads would fight those of BLAS.
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(128, iterations=15, random_state=0)
        return seconds(model.fit, matrix, False)


def _training_peak(db: Path) -> float:
    Shop(db).train()
    return peak_mb()


def rows(sample: Sample) -> Iterator[Row]:
    for what, path in (("products", sample.products), ("events", sample.events)):
        if path:
            ours, theirs = in_turns(
                lambda p=path: _import(sample, p), lambda p=path: _read(p)
            )
            yield Row(f"import_{what}", ours, "pandas.read_csv", theirs)
    shop = Shop(sample.db)
    if sample.events:
        ours, theirs = in_turns(lambda: seconds(shop.train), lambda: _als(sample))
        yield Row("train", ours, "one implicit ALS fit", theirs)
    peak = apart(_training_peak, sample.db)
    yield Row("train, peak memory", peak, "320 MB", 320, "MB")
