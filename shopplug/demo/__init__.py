"""A working storefront, on a sample catalogue or on the user's own files."""

import hmac
import os
import secrets
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from shopplug import importers, settings
from shopplug.demo.shoppers import simulate
from shopplug.errors import InputError
from shopplug.evaluation.report import is_simulated
from shopplug.jobs import tick
from shopplug.product import Product
from shopplug.shop import Shop
from shopplug.store import controls

#: What the user's environment may still say about their own files.
_KEPT = ("LOCALE", "CURRENCY", "TIMEZONE")
#: A basket counts as left after the first of these.
_REMIND_AFTER = "5s,1d"


def prepare(
    url: str,
    folder: Path,
    files: Sequence[Path] = (),
    db: Path | None = None,
    say: Callable[[str], None] = lambda line: None,
    **options: Any,
) -> Shop:
    """The shop for a demo at `url`: in `folder`, or kept at `db`.

    It takes over this process's SHOPPLUG_ variables. So no real mail server, platform
    or file is reached, and a kept file holds none of the demo's own settings.
    """
    for name in list(os.environ):
        own = name.removeprefix("SHOPPLUG_")
        if own != name and not (files and own in _KEPT):
            del os.environ[name]
    os.environ.update(
        SHOPPLUG_PUBLIC_URL=url,
        SHOPPLUG_PRODUCT_URL="/product?id={id}",
        SHOPPLUG_ADD_URL="/basket/add?id={id}",
        SHOPPLUG_ADD_STAYS="yes",
        SHOPPLUG_MAIL_FROM="demo@shop.example",
        SHOPPLUG_POSTAL_ADDRESS="1 Example Street, Sampleton",
        SHOPPLUG_SECRET=secrets.token_hex(),
        # Once is enough for the start, and the dashboard has a button for more.
        SHOPPLUG_TRAIN_EVERY="365d",
    )
    if db and db.exists():
        if files or not is_simulated(Shop(db)):
            raise InputError(
                f"{db} exists, and the demo would put made-up orders in it. "
                "Give --db a new name, or leave it out."
            )
    elif db and not db.parent.is_dir():
        raise InputError(f"There is no folder {db.parent}.")
    else:
        # Made aside, so that a bad file or Ctrl+C leaves no half-made shop behind.
        draft = folder / "demo.db"
        if files:
            _import(Shop(draft), files, say, options)
        else:
            say("Stocking the sample shop and simulating its shoppers")
            simulate(draft, time.time())
        if db:
            Shop(draft).backup(db)
            shutil.copy(Shop(draft).model_path, f"{db}.model")
    os.environ.update(
        SHOPPLUG_REMIND_AFTER=_REMIND_AFTER, SHOPPLUG_REMIND_COOLDOWN="0s"
    )
    path = db or folder / "demo.db"
    # The same at every start, so that the links in a kept inbox go on working.
    salt = controls.salt(Shop(path).store.db)
    os.environ["SHOPPLUG_SECRET"] = hmac.new(salt, b"demo", "sha256").hexdigest()
    shop = Shop(path)
    tick(shop, send=lambda email: None)
    return shop


def _import(
    shop: Shop, files: Sequence[Path], say: Callable[[str], None], options: Any
) -> None:
    options |= {
        "timezone": options.get("timezone") or settings.load({}).timezone,
        "shared_columns": len(files) > 1,
    }
    readings = [importers.read_file(path, **options) for path in files]
    for reading in readings:
        reading.products = [_without_url(product) for product in reading.products]
    for report in importers.save(shop.store, readings):
        say(str(report))
    if not shop.products():
        raise InputError("These files have no products. Add a catalogue.")
    shop.configure(shop_name="Your shop")
    say("Training")
    say(str(shop.train()))


def _without_url(product: Product) -> Product:
    """Its cards then lead to the demo's own page for it, and not to the real shop."""
    if product.variants:
        product = product.revised(variants=tuple(map(_without_url, product.variants)))
    return product.revised(url="", translations={})
