"""From 20,000 products and a million events to ten times both, on simulated shops."""

import os
import random
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.shops import simulate
from benchmarks.timing import Row, apart, peak_mb, per_call, seconds, show
from shopplug import Shop

Figures = dict[tuple[str, str], float]


def _import(folder: Path) -> Figures:
    shop = Shop(folder / "shop.db")
    # Names that are all alike would be taken for a wrong column.
    products = partial(shop.import_file, columns={"name": "name"})
    took = seconds(products, folder / "products.csv")
    took += seconds(shop.import_file, folder / "events.csv")
    return {("import", "s"): took, ("import, peak", "MB"): peak_mb()}


def _train(folder: Path) -> Figures:
    import shopplug.training  # noqa: F401  (a fixed cost, which would flatter the ratio)

    took = seconds(Shop(folder / "shop.db").train)
    return {("train", "s"): took, ("train, peak", "MB"): peak_mb()}


def _serve(folder: Path) -> Figures:
    shop, chance = Shop(folder / "shop.db"), random.Random(0)
    ids = shop.ranker.version().index.ids
    # Until the new model has reached the disk, writing it competes for the processor.
    os.sync()
    pages, baskets = (
        chance.sample(ids, 3000),
        [chance.sample(ids, 5) for _ in range(3000)],
    )
    return {
        ("recommend, first time", "µs"): per_call(shop.recommend, pages, int)[0],
        ("basket of 5", "µs"): per_call(shop.recommend_for_basket, baskets, int)[0],
    }


def _measure(products: int, style: str) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        folder = apart(simulate, Path(scratch, "shop"), products, 50 * products, style)
        return apart(_import, folder) | apart(_train, folder) | apart(_serve, folder)


def main(styles: tuple[str, ...] = ("plain", "long", "copies")) -> None:
    for style in styles:
        small, large = _measure(20_000, style), _measure(200_000, style)
        rows = [Row(k[0], large[k], "a tenth the size", small[k], k[1]) for k in large]
        show(f"200,000 products ({style}) and 10 million events", rows)
