"""A drop-in recommender for small online shops."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shopplug.errors import ShopPlugError
    from shopplug.history import Event, Line, Order
    from shopplug.product import Product
    from shopplug.recommendation import Recommendation
    from shopplug.rules import Rule
    from shopplug.shop import Shop

__all__ = [
    "Event",
    "Line",
    "Order",
    "Product",
    "Recommendation",
    "Rule",
    "Shop",
    "ShopPlugError",
]

_HOMES = {
    "Event": "history",
    "Line": "history",
    "Order": "history",
    "Product": "product",
    "Recommendation": "recommendation",
    "Rule": "rules",
    "Shop": "shop",
    "ShopPlugError": "errors",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `shopplug --help` does not wait for numpy.
    if name not in _HOMES:
        raise AttributeError(f"module 'shopplug' has no attribute {name!r}")
    return getattr(import_module(f"shopplug.{_HOMES[name]}"), name)
