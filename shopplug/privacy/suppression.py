"""The list of addresses that are never mailed."""

from shopplug.privacy.export import key_of
from shopplug.records import Suppressed
from shopplug.shop import Shop


def unsubscribe(shop: Shop, email: str) -> None:
    """Stop an address's reminders for good, as the link in them does."""
    key = key_of(shop, email)
    shop.record(Suppressed(at=shop.clock(), key=key, why="unsubscribed"), wait=True)


def resubscribe(shop: Shop, email: str) -> bool:
    """Let an address consent again. False if it was not on the suppression list."""
    freed = Suppressed(at=shop.clock(), key=key_of(shop, email), why=None)
    return bool(shop.record(freed, wait=True))
