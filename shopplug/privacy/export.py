"""Finding one person, and everything that is held about them."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

from shopplug.errors import InputError, StoreError
from shopplug.shop import Shop
from shopplug.store import addresses, files, privacy
from shopplug.values import Id, as_address, as_id


def export_personal_data(
    shop: Shop,
    *,
    email: str | None = None,
    visitor: Id | None = None,
    customer: Id | None = None,
) -> dict[str, list[dict[str, Any]]]:
    """Everything held about one address, visitor or customer, by kind, for JSON."""
    person = find_person(shop, email, visitor, customer, likely=False)
    with shop.store.read() as db:
        found = privacy.export(db, person)
    return {
        kind: [{name: _readable(name, v) for name, v in row.items()} for row in rows]
        for kind, rows in found.items()
    }


def save_export(shop: Shop, email: str | None, customer: str | None = None) -> Path:
    """Leave an export for the merchant to send, of an address or else an account."""
    who = {"email": email} if email else {"customer": customer}
    export = {**who, **export_personal_data(shop, **who)}
    with shop.store.read() as db:
        key = addresses.address_key(db, email or str(customer))
    path = exports_folder(shop) / f"{key}.json"
    files.create(path.parent, shop.path, folder=True)
    try:
        with files.publish(path, like=shop.path) as draft:
            draft.write_bytes(orjson.dumps(export, option=orjson.OPT_INDENT_2))
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from error
    return path


def exports_folder(shop: Shop) -> Path:
    return Path(f"{shop.path}.exports")


def key_of(shop: Shop, email: str) -> str:
    if not as_address(email):
        raise InputError(f"{email!r:.80} is not an email address.")
    with shop.store.read() as db:
        return addresses.address_key(db, email)


def find_person(
    shop: Shop,
    email: str | None,
    visitor: Id | None,
    customer: Id | None,
    likely: bool = True,
) -> privacy.Person:
    if [email, visitor, customer].count(None) != 2:
        raise InputError("Give one of an email address, a visitor and a customer.")
    shop.store.spool.drain()
    with shop.store.read() as db:
        if email is not None:
            return privacy.by_key(db, key_of(shop, email), as_address(email), likely)
        if customer is not None:
            return privacy.by_customer(db, as_id(customer, "A customer"), likely)
        return privacy.by_visitor(db, as_id(visitor, "A visitor"))


def _readable(name: str, value: Any) -> Any:
    if value is not None and (name == "at" or name.endswith("_at")):
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="seconds")
    return value
