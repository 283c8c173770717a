"""Carrying out the privacy requests that a platform passes on."""

import logging

import orjson

from shopplug import reminders
from shopplug.errors import StoreError
from shopplug.hooks.delivery import PrivacyRequest
from shopplug.reminders.privacy import exports_folder
from shopplug.shop import Shop
from shopplug.store import addresses, pruning
from shopplug.store.files import publish

log = logging.getLogger("shopplug")


def answer(shop: Shop, request: PrivacyRequest) -> None:
    """Raises StoreError unless it is done, so that the platform asks again."""
    folder = exports_folder(shop)
    with shop.store.read() as db:
        path = folder / f"{addresses.address_key(db, request.email)}.json"
    try:
        if request.action == "export":
            found = reminders.export_personal_data(shop, email=request.email)
            folder.mkdir(mode=0o700, exist_ok=True)
            with publish(path) as draft:
                export = {"email": request.email, **found}
                draft.write_bytes(orjson.dumps(export, option=orjson.OPT_INDENT_2))
            log.warning("A customer asked for their data. Send them %s.", path)
        elif request.action == "erase":
            reminders.erase_personal_data(shop, email=request.email)
        else:
            shop.store.spool.drain()
            pruning.prune(shop.store, shop.clock() + 1, shop.clock())
            for path in folder.glob("*"):
                path.unlink()
    except OSError as error:
        raise StoreError(f"Cannot write to {folder}: {error.strerror}.") from error
