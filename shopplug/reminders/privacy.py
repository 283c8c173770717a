"""Personal data: export it, erase it, and let it go when it is old."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from shopplug.errors import InputError
from shopplug.shop import Shop
from shopplug.store import addresses, privacy, pruning
from shopplug.store.privacy import Person
from shopplug.values import Id, as_address, as_id


def export_personal_data(
    shop: Shop, *, email: str | None = None, visitor: Id | None = None
) -> dict[str, list[dict[str, Any]]]:
    """Everything held about one address or visitor, by kind, ready for JSON."""
    person = _person(shop, email, visitor)
    with shop.store.read() as db:
        return {
            kind: [
                {name: _readable(name, v) for name, v in row.items()} for row in rows
            ]
            for kind, rows in privacy.export(db, person).items()
        }


def erase_personal_data(
    shop: Shop, *, email: str | None = None, visitor: Id | None = None
) -> int:
    """Forget an address and its visitors, or a visitor and the addresses they gave.

    Views and orders stay for training, tied to nobody. Of an address only a keyed
    hash stays, so that its refusal is remembered. Gives the records touched.
    """
    person = _person(shop, email, visitor)
    with shop.store.read() as db:
        names = [*person.visitors, *privacy.emails(db, person), *filter(None, [email])]
    count = privacy.erase(shop.store, person, names, shop.clock())
    for key in person.keys:
        (exports_folder(shop) / f"{key}.json").unlink(missing_ok=True)
    spool = shop.store.spool
    for name in spool.waiting(".failed"):
        text = (spool.folder / name).read_text("utf-8", "replace").lower()
        if any(one.strip().lower() in text for one in names):
            (spool.folder / name).unlink()
    return count


def prune(shop: Shop) -> int:
    """Let go of what is older than KEEP_PERSONAL_DATA; give the records touched."""
    before, spool = shop.clock() - shop.settings.keep_personal_data, shop.store.spool
    spool.drain()
    strays = spool.waiting(".failed") + spool.waiting(".draft")
    for file in [*(spool.folder / n for n in strays), *exports_folder(shop).glob("*")]:
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < before:
                file.unlink()
    return pruning.prune(shop.store, before, shop.clock())


def unsubscribe(shop: Shop, email: str) -> None:
    """Stop an address's reminders for good, as the link in them does."""
    with shop.store.write(durable=True) as db:
        key = addresses.address_key(db, _address(email))
        addresses.suppress(db, key=key, why="unsubscribed", at=shop.clock())


def resubscribe(shop: Shop, email: str) -> bool:
    """Let an address consent again. False if it was not on the suppression list."""
    with shop.store.write(durable=True) as db:
        return addresses.unsuppress(db, addresses.address_key(db, _address(email)))


def exports_folder(shop: Shop) -> Path:
    """Where exports that a platform asked for wait, each named by its address's key."""
    return Path(f"{shop.path}.exports")


def _person(shop: Shop, email: str | None, visitor: Id | None) -> Person:
    if (email is None) == (visitor is None):
        raise InputError("Give either an email address or a visitor.")
    shop.store.spool.drain()
    with shop.store.read() as db:
        if email is not None:
            return privacy.by_address(db, addresses.address_key(db, _address(email)))
        return privacy.by_visitor(db, as_id(visitor, "A visitor"))


def _address(email: str) -> str:
    if address := as_address(email):
        return address
    raise InputError(f"{email!r:.80} is not an email address.")


def _readable(name: str, value: Any) -> Any:
    if value is not None and (name == "at" or name.endswith("_at")):
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="seconds")
    return value
