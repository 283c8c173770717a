"""The list of addresses that are never mailed."""

from shopplug.privacy.export import key_of
from shopplug.records import Suppressed
from shopplug.shop import Shop
from shopplug.store import addresses


def unsubscribe(shop: Shop, email: str) -> None:
    """Stop an address's reminders for good, as the link in them does."""
    key = key_of(shop, email)
    shop.record(Suppressed(at=shop.clock(), key=key, why="unsubscribed"), wait=True)


def resubscribe(shop: Shop, email: str) -> bool:
    """Let an address consent again. False if it was not on the suppression list."""
    freed = Suppressed(at=shop.clock(), key=key_of(shop, email), why=None)
    return bool(shop.record(freed, wait=True))


def free_rejected(shop: Shop) -> int:
    """Let every address that a mail server rejected consent again; give how many."""
    with shop.store.read() as db:
        keys = addresses.rejected(db)
    freed = (Suppressed(at=shop.clock(), key=key, why=None) for key in keys)
    return shop.record(freed, wait=True)
