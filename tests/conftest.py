import os
import shutil

import pytest

from shopplug import Line, Order, Product, Shop

START = 1_900_000_000.0


class Clock:
    """A clock that moves only when told to."""

    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now

    def advance(self, seconds=0, hours=0, days=0):
        self.now += seconds + 3600 * hours + 86400 * days


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("SHOPPLUG_"):
            monkeypatch.delenv(name)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def shop(tmp_path, clock):
    """An empty shop."""
    return Shop(tmp_path / "shop.db", clock=clock)


KITCHEN = [
    ("mug", "Blue stoneware mug", "Clay", "Mugs", "9.50"),
    ("mug-red", "Red stoneware mug", "Clay", "Mugs", "9.50"),
    ("mug-tin", "Enamel camping mug", "Tinker", "Mugs", "7.00"),
    ("cup", "Porcelain teacup", "Fine", "Cups", "12.00"),
    ("cup-gold", "Gold rim porcelain teacup", "Fine", "Cups", "15.00"),
    ("pot", "Brown teapot", "Clay", "Pots", "24.00"),
    ("pot-iron", "Cast iron teapot", "Tinker", "Pots", "45.00"),
    ("tea", "Assam loose tea", "Leaf", "Tea", "5.00"),
    ("tea-green", "Sencha loose tea", "Leaf", "Tea", "6.00"),
    ("strainer", "Steel strainer", "Tinker", "Tools", "4.00"),
    ("spoon", "Olive wood spoon", "Grove", "Tools", "3.00"),
    ("board", "Olive wood board", "Grove", "Tools", "28.00"),
    ("towel", "Linen towel", "Loom", "Linen", "8.00"),
    ("apron", "Linen apron", "Loom", "Linen", "22.00"),
]


@pytest.fixture
def kitchen(shop, trained_kitchen):
    """`shop`, trained on 14 products, where mug sells with tea and pot with strainer.

    The apron has the variants apron-s (SKU AP-S) and apron-l.
    """
    trained_kitchen.store.db.conn.backup(shop.store.db.conn)
    shutil.copy(trained_kitchen.model_path, shop.model_path)
    return shop


@pytest.fixture(scope="session")
def trained_kitchen(tmp_path_factory):
    clock = Clock()
    shop = Shop(tmp_path_factory.mktemp("kitchen") / "shop.db", clock=clock)
    shop.upsert_products(
        Product(
            id, name, brand=brand, category=category, price=price, currency="EUR",
            url=f"https://shop.example/p/{id}",
        )
        for id, name, brand, category, price in KITCHEN
    )  # fmt: skip
    shop.upsert_products(
        [
            Product("apron-s", "Linen apron, small", parent="apron", aliases=("AP-S",),
                    url="https://shop.example/p/apron?size=s"),
            Product("apron-l", "Linen apron, large", parent="apron"),
        ]
    )  # fmt: skip
    baskets = [["mug", "tea"]] * 8 + [["pot", "strainer"]] * 6 + [["towel"]] * 3
    shop.add_orders(
        Order(f"past-{i}", [Line(id) for id in basket], clock() - 86400 * 10 + i)
        for i, basket in enumerate(baskets)
    )
    shop.train()
    return shop
