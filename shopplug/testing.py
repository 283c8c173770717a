"""For a shop's own tests: a shop that leaves nothing behind, and a clock to move."""

import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from shopplug.product import Product
from shopplug.reminders import Email, remind
from shopplug.shop import Shop

__all__ = ["Clock", "due_reminders", "temporary_shop"]

_FOR_REMINDERS = {
    "mail_from": "shop@example.com",
    "postal_address": "1 Example Street",
    "public_url": "http://localhost",
}


class Clock:
    """The real time, and as much more as it has been advanced by.

    It runs, so that it agrees with the times that the shop's own database gives.
    """

    def __init__(self) -> None:
        self._ahead = 0.0

    def __call__(self) -> float:
        return time.time() + self._ahead

    def advance(self, **span: float) -> None:
        """Takes what timedelta does, such as `hours=2`."""
        self._ahead += timedelta(**span).total_seconds()


@contextmanager
def temporary_shop(
    products: Iterable[Product] = (), *, clock: Clock | None = None, **settings: object
) -> Iterator[Shop]:
    """A shop that is set up for reminders, and trained if it has products.

    While it lasts the environment's SHOPPLUG_ settings are hidden, so that no test
    reaches a real store or mail server.
    """
    plain = {k: v for k, v in os.environ.items() if not k.startswith("SHOPPLUG_")}
    with (
        patch.dict(os.environ, plain | {"SHOPPLUG_SECRET": "for tests"}, clear=True),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        shop = Shop(Path(folder, "shop.db"), clock=clock or Clock())
        shop.configure(**_FOR_REMINDERS | settings)
        if shop.upsert_products(products):
            shop.train()
        yield shop


def due_reminders(shop: Shop) -> list[Email]:
    """The emails that are due by the shop's clock. They then count as sent."""
    sent: list[Email] = []
    remind(shop, send=sent.append)
    return sent
