"""What `sync` asks of a platform."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from shopplug.batches import in_batches
from shopplug.errors import InputError
from shopplug.history import Order
from shopplug.hooks.local import Hooks
from shopplug.product import Product


class Source:
    """A platform's catalogue and orders, read page by page."""

    #: Product ids are handles, and each product's first alias is its number.
    numbered = False

    def __init__(self) -> None:
        #: Why each record that could not be read was left out.
        self.faults: list[str] = []

    def products(self) -> Iterator[list[Product]]:
        """Raises unless it reaches the end of the catalogue."""
        raise NotImplementedError

    def orders(self, since: float | None) -> Iterator[list[Order]]:
        """Those placed or changed since a time, where the platform offers them."""
        return iter(())

    def settings(self) -> dict[str, str]:
        """What the platform knows of the shop, such as its currency."""
        return {}

    def mend_webhooks(self) -> None:
        """Have the platform send its webhooks here, where it can be told to."""

    def follow(self, hooks: Hooks) -> None:
        """Report changes as they happen, where they can be seen from this process."""

    def each(self, read: Callable[[Any], Any], records: list[Any]) -> list[Any]:
        """Read records, so that a faulty one costs only itself."""
        found = []
        for record in records:
            try:
                found.append(read(record))
            except InputError as error:
                self.faults.append(str(error))
        return found


class Listed(Source):
    """The products that a function of the shop's own gives."""

    def __init__(self, listing: Callable[[], Iterable[Product]]) -> None:
        super().__init__()
        self._listing = listing

    def products(self) -> Iterator[list[Product]]:
        return in_batches(self._listing(), 500)
