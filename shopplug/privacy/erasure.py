"""Erasing one person on request, and everyone's old data in time."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shopplug.privacy.export import exports_folder, find_person
from shopplug.shop import Shop
from shopplug.values import Id


def erase_personal_data(
    shop: Shop,
    *,
    email: str | None = None,
    visitor: Id | None = None,
    customer: Id | None = None,
) -> int:
    """Forget an address or a customer with their visitors, or a visitor and addresses.

    Views and orders stay for training, tied to nobody. Of an address only a keyed
    hash stays, so that its refusal is remembered. Gives the records touched.
    """
    person = find_person(shop, email, visitor, customer)
    count = shop.erase(person)
    names = [name.lower() for name in person.visitors + person.emails + person.keys]
    for file in _loose_files(shop):
        with suppress(FileNotFoundError):
            text = f"{file.name} {file.read_text('utf-8', 'replace')}".lower()
            if file.parent == previews_folder(shop) or any(n in text for n in names):
                file.unlink()
    return count


def prune(shop: Shop, now: float | None = None, keep: float | None = None) -> int:
    """Let go of what is older than KEEP_PERSONAL_DATA; give the records touched."""
    now = shop.clock() if now is None else now
    before = now - (shop.settings.keep_personal_data if keep is None else keep)
    shop.store.spool.drain()
    for file in _loose_files(shop):
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < before or keep == 0:
                file.unlink()
    return shop.prune(before, now)


def previews_folder(shop: Shop) -> Path:
    return Path(f"{shop.path}.previews")


def _loose_files(shop: Shop) -> Iterator[Path]:
    for folder in (exports_folder(shop), previews_folder(shop)):
        yield from folder.glob("*")
    yield from shop.store.spool.ordered.folder.rglob("*.failed")
