"""The shops to measure on: simulated ones, or a folder of plain files."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from shopplug import Shop


@dataclass
class Sample:
    name: str
    folder: Path
    scratch: Path

    @property
    def products(self) -> Path:
        return next(self.folder.glob("products.csv*"))

    @property
    def events(self) -> Path | None:
        return next(self.folder.glob("events.csv*"), None)

    @cached_property
    def db(self) -> Path:
        """The shop's file, imported and trained."""
        shop = Shop(self.scratch / f"{self.name}.db")
        shop.import_products(self.products)
        if self.events:
            shop.import_events(self.events)
        shop.train()
        return shop.path

    @cached_property
    def ids(self) -> list[str]:
        """Every product, shuffled."""
        ids = [product.id for product in Shop(self.db).products()]
        return np.random.default_rng(0).permutation(ids).tolist()

    @cached_property
    def matrix(self) -> sp.csr_matrix:
        """Sessions by products, as the peers take it."""
        events = pd.read_csv(self.events, dtype=str)
        cells = [pd.factorize(events[name])[0] for name in ("session_id", "product_id")]
        return sp.csr_matrix((np.ones(len(events)), cells)).sign()


def chosen(folders: list[Path] | None, scratch: Path) -> Iterator[Sample]:
    for folder in folders or ():
        yield Sample(folder.resolve().name, folder, scratch)
    if not folders:
        for name, size in (("small", (300, 5_000)), ("large", (30_000, 500_000))):
            yield Sample(f"simulated-{name}", simulate(scratch / name, *size), scratch)


def simulate(folder: Path, products: int, events: int, style: str = "plain") -> Path:
    """Write a shop whose products come in families that are browsed together.

    `long` adds descriptions of 400 words. In `copies`, 200 names cover the catalogue.
    """
    chance = np.random.default_rng(1)
    folder.mkdir(parents=True)
    letters = np.array(list("abcdefghiklmnoprstuv"))
    words = np.array(
        ["".join(word) for word in chance.choice(letters, (40_000, 7))], object
    )

    def common(*shape: int) -> np.ndarray:
        """Words drawn by Zipf's law."""
        return words[(len(words) ** chance.random(shape)).astype(int) - 1]

    number = np.arange(products)
    family = number % 200 if style == "copies" else number // 20
    names = words[family % len(words)] + " " + words[family // 25]
    if style != "copies":
        names += " " + common(products) + " " + common(products)
    catalogue = {
        "id": [f"P{n}" for n in number],
        "name": names,
        "brand": words[family * 7 % 300],
        "category": words[family // 25 % 12],
        "subcategory": words[family // 5 % 90],
        "price": chance.lognormal(3, 0.7, products).round(2),
        "currency": "EUR",
        "url": [f"https://shop.example/products/{n}" for n in number],
        "image": [f"https://shop.example/images/{n}.jpg" for n in number],
    }
    if style == "long":
        catalogue["description"] = [f"<p>{' '.join(common(400))}</p>" for _ in number]
    pd.DataFrame(catalogue).to_csv(folder / "products.csv", index=False)

    begins = chance.random(events) < 0.2
    session = begins.cumsum()
    home = (products * chance.random(session[-1] + 1) ** 2.5).astype(int)[session]
    near = (home + chance.integers(-12, 13, events)) % products
    seen = np.where(
        chance.random(events) < 0.85, near, chance.integers(0, products, events)
    )
    buying = (chance.random(session[-1] + 1) < 0.12)[session]
    kind = np.where(chance.random(events) < 0.08, "add", "view")
    start = np.linspace(0, 365 * 86400, session[-1] + 1).astype(int)[session]
    step = np.arange(events) - np.maximum.accumulate(np.arange(events) * begins)
    at = np.datetime64("2024-01-01T00:00:00") + start + 30 * step
    pd.DataFrame(
        {
            "timestamp": np.datetime_as_string(at, timezone="UTC"),
            "session_id": session,
            "type": np.where(buying, "purchase", kind),
            "product_id": np.array(catalogue["id"], object)[seen],
            "order_id": pd.Series(session, dtype="Int64").where(buying),
        }
    ).to_csv(folder / "events.csv", index=False)
    return folder
