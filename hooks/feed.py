"""A product feed, or any other catalogue file that `shopplug import` reads."""

from collections.abc import Iterator

from shopplug.hooks.fetching import Fetcher
from shopplug.hooks.source import Source
from shopplug.importers import read_bytes
from shopplug.product import Product


class Feed(Source):
    def __init__(self, url: str, fetcher: Fetcher, timezone: str, now: float) -> None:
        super().__init__()
        self.url, self.fetcher, self.timezone, self.now = url, fetcher, timezone, now

    def products(self) -> Iterator[list[Product]]:
        reply = self.fetcher.fetch(self.url)
        reading = read_bytes(
            reply.body,
            reply.url,
            expect="products",
            timezone=self.timezone,
            now=self.now,
        )
        if reading.faulty:
            self.faults += [
                f"In the feed, {why}: {where.places(reading.unit)}"
                for why, where in reading.skipped.items()
            ]
        yield reading.products
