"""The shop comes first: a failure is logged and counted, never raised into a page."""

import logging
from contextlib import suppress

from shopplug.errors import ShopPlugError
from shopplug.shop import Shop
from shopplug.store import notes

log = logging.getLogger("shopplug")


def log_failure(kind: str, error: Exception) -> None:
    expected = isinstance(error, ShopPlugError)
    log.error("%s failed: %s", kind, error, exc_info=None if expected else error)


def report_failure(shop: Shop, kind: str, error: Exception) -> None:
    """Log a failure, and count it for `doctor` if anything can still be written."""
    log_failure(kind, error)
    with suppress(Exception):
        shop.store.soon(
            notes.count_failure, kind=kind, message=str(error), at=shop.clock()
        )
