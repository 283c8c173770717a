"""Check an installation, and say how to fix what is wrong."""

from typing import NamedTuple

from shopplug.errors import StoreError
from shopplug.shop import Shop
from shopplug.store import controls


class Finding(NamedTuple):
    check: str
    is_fault: bool
    message: str


def vital_signs(shop: Shop) -> list[Finding]:
    try:
        with shop.store.read() as db:
            controls.revision(db)
    except StoreError as error:
        return [Finding("store", True, str(error))]
    return []
