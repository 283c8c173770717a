"""What an importer hands over: a file's contents, and an account of them."""

from dataclasses import dataclass, field

from shopplug.history import Event, Order
from shopplug.product import Product


@dataclass
class Reading:
    products: list[Product] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
