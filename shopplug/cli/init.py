"""`shopplug init PLATFORM`."""

from __future__ import annotations

import os
import re
import secrets
import shlex
from importlib.resources import files
from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop

PLATFORMS = ("flask", "django", "oscar", "shopify", "woocommerce", "other")
#: These run beside the shop, as `shopplug serve`.
_HOSTED = ("shopify", "woocommerce", "other")
_ADD_URLS = {"shopify": "/cart/add?id={id}", "woocommerce": "/?add-to-cart={id}"}
#: What the merchant has to fetch from the platform.
_TO_FETCH = {
    "shopify": ("WEBHOOK_SECRET",),
    "woocommerce": ("WOOCOMMERCE_KEY", "WOOCOMMERCE_SECRET"),
}


@click.command("init")
@click.argument("platform", type=click.Choice(PLATFORMS, case_sensitive=False))
@db_option
@click.option(
    "--shop-url", help="The shop's address, such as https://shop.example.com."
)
@click.option("--public-url", help="Where shoppers reach shopplug, if not at the shop.")
@click.option("--feed", help="A product feed to sync from.")
@click.option("--currency", help="Such as EUR.")
@click.option("--locale", help="Such as en_GB or de.")
def command(platform: str, db: Path, feed: str | None, **given: str | None) -> None:
    """Make the settings and secrets for a platform, and say what to paste where.

    Secrets go to shopplug.env beside the shop's file. Running it again keeps them,
    and changes only the settings that are given.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from shopplug.settings import as_stored
    from shopplug.widget.assets import script_tags

    chosen = {
        name: value for name, value in (given | {"sync_url": feed}).items() if value
    }
    for name, value in chosen.items():
        as_stored(name.upper(), value)
    shop = open_shop(db, create=True)
    before = shop.settings
    shop.configure(platform=platform, **chosen)
    # What follows from SHOP_URL moves with it. What the merchant has set stays.
    implied = _implied(platform, before.shop_url)
    shop.configure(
        **{
            name: value
            for name, value in _implied(platform, shop.settings.shop_url).items()
            if name not in chosen and getattr(before, name) in ("", implied.get(name))
        }
    )
    plugin = db.with_name("shopplug.php")
    if platform == "woocommerce":
        plugin.write_bytes(
            files("shopplug.hooks.woocommerce").joinpath(plugin.name).read_bytes()
        )
    secrets_file = db.with_name("shopplug.env")
    steps = Environment(
        loader=PackageLoader("shopplug.cli", "steps"),
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    steps.filters["shell"] = lambda value: shlex.quote(str(value))
    steps.filters["php"] = lambda text: "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"
    steps.globals["script_tags"] = script_tags
    public_url = shop.settings.public_url.removesuffix("/shopplug")
    click.echo(
        steps.get_template(f"{platform}.txt").render(
            platform=platform,
            settings=shop.settings,
            hosted=platform in _HOSTED,
            url=public_url or "https://recs.example.com",
            db=db,
            at="" if db == Path("shop.db") else f" --db {shlex.quote(str(db))}",
            whole_db=shop.path,
            plugin=plugin,
            secrets_file=secrets_file.resolve(),
            secrets=_secrets(secrets_file, platform),
        )
    )


def _implied(platform: str, shop_url: str) -> dict[str, str]:
    implied = {"add_url": _ADD_URLS[platform]} if platform in _ADD_URLS else {}
    if shop_url and platform in _ADD_URLS:
        implied["sync_url"] = shop_url
    if shop_url and platform == "woocommerce":
        implied["restore_url"] = f"{shop_url}/?shopplug=restore"
        # WordPress may live in a folder.
        implied["add_url"] = shop_url + _ADD_URLS[platform]
    if shop_url and platform not in _HOSTED:
        implied["public_url"] = shop_url
    return implied


def _secrets(path: Path, platform: str) -> dict[str, str]:
    """Add what the file lacks. A secret that is in use is never replaced."""
    text = path.read_text("utf-8") if path.exists() else ""
    pairs = re.findall(r"(?m)^(?:export )?SHOPPLUG_(\w+)=(.*)", text)
    found = {name: value.strip().strip("'\"") for name, value in pairs}
    made = ["SECRET", *["WEBHOOK_SECRET"] * (platform == "woocommerce")]
    made += ["ADMIN_PASSWORD"] * (platform not in ("django", "oscar"))
    new = {
        name: os.environ.get(f"SHOPPLUG_{name}") or secrets.token_urlsafe(32)
        for name in made
        if not found.get(name)
    }
    # Commented out, since an empty value would replace one that is set elsewhere.
    lines = [f"SHOPPLUG_{name}={shlex.quote(value)}\n" for name, value in new.items()]
    blanks = (f"SHOPPLUG_{name}=" for name in _TO_FETCH.get(platform, ()))
    lines += [f"# {blank}\n" for blank in blanks if blank not in text]
    if lines:
        with open(path, "a", encoding="utf-8", opener=_owner_only) as file:
            file.write("\n" * (not text.endswith("\n") and bool(text)) + "".join(lines))
    return found | new


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
