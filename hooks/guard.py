"""The shop comes first: a failure is logged and counted, never raised into a page."""

import logging
from contextlib import suppress

from shopplug.errors import ShopPlugError
from shopplug.records import Failed
from shopplug.shop import Shop

log = logging.getLogger("shopplug")


def log_failure(kind: str, error: Exception) -> None:
    expected = isinstance(error, ShopPlugError)
    log.error("%s failed: %s", kind, error, exc_info=None if expected else error)


def report_failure(shop: Shop, kind: str, error: Exception) -> None:
    """Log a failure, and count it for `doctor` if anything can still be written."""
    log_failure(kind, error)
    with suppress(Exception):
        shop.record(Failed(at=shop.clock(), kind=kind, message=str(error)))
