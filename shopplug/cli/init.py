"""`shopplug init PLATFORM`."""

from __future__ import annotations

import os
import re
import secrets
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from shopplug.cli.common import db_option, open_shop, printable

PLATFORMS = ("flask", "django", "oscar", "shopify", "woocommerce", "other")
#: What the merchant has to fetch from the platform.
_TO_FETCH = {
    "shopify": ("WEBHOOK_SECRET", "SHOPIFY_CLIENT_ID", "SHOPIFY_CLIENT_SECRET")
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
@click.option("--no-check", is_flag=True, help="Do not try the addresses at the end.")
def command(
    platform: str, db: Path, feed: str | None, no_check: bool, **given: str | None
) -> None:
    """Make the settings and secrets for a platform, and say what to paste where.

    Secrets go to shopplug.env beside the shop's file. Running it again keeps them,
    changes only the settings that are given, and checks the connection again.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from shopplug.doctor import connection
    from shopplug.hooks.implied import HOSTED, set_platform
    from shopplug.hooks.shopify import PRODUCT_PANEL
    from shopplug.hooks.shopify.webhooks import NEEDED
    from shopplug.hooks.woocommerce import connection as woocommerce
    from shopplug.settings import CREDENTIALS, as_stored
    from shopplug.widget.assets import script_tags

    chosen = {
        name: value for name, value in (given | {"sync_url": feed}).items() if value
    }
    for name, value in chosen.items():
        as_stored(name.upper(), value)
    shop = open_shop(db, create=True)
    set_platform(shop, platform, **chosen)
    secrets_file = db.with_name("shopplug.env")
    found = _secrets(secrets_file, platform)
    # As they will be once the file is loaded.
    loaded: dict[str, Any] = {n.lower(): found[n] for n in CREDENTIALS if n in found}
    settings = replace(shop.settings, **loaded)
    plugin, code = db.with_name(woocommerce.PLUGIN), ""
    if platform == "woocommerce":
        plugin.write_bytes(woocommerce.plugin_zip(settings))
        code = settings.public_url and woocommerce.connection_code(settings)
    steps = Environment(
        loader=PackageLoader("shopplug.cli", "steps"),
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    steps.filters["shell"] = lambda value: shlex.quote(str(value))
    steps.globals["script_tags"] = script_tags
    public_url = settings.public_url.removesuffix("/shopplug")
    click.echo(
        steps.get_template(f"{platform}.txt").render(
            platform=platform,
            settings=settings,
            hosted=platform in HOSTED,
            url=public_url or "https://recs.example.com",
            db=db,
            at="" if db == Path("shop.db") else f" --db {shlex.quote(str(db))}",
            whole_db=shop.path,
            plugin=plugin,
            code=code,
            product_panel=PRODUCT_PANEL,
            topics=NEEDED.values(),
            secrets_file=secrets_file.resolve(),
        )
    )
    if not no_check:
        click.echo("\nThe connection, as it is now. Run this again to check it anew.\n")
        for step in connection.check(shop, settings):
            said = step.title if step.done else f"{step.title}: {step.how}"
            click.echo(f"  {'done ' if step.done else 'to do'}  {printable(said)}")


def _secrets(path: Path, platform: str) -> dict[str, str]:
    """Add what the file lacks. A secret that is in use is never replaced."""
    text = path.read_text("utf-8") if path.exists() else ""
    pairs = re.findall(r"(?m)^(?:export )?SHOPPLUG_(\w+)=(.*)", text)
    found = {name: value.strip().strip("'\"") for name, value in pairs}
    made = ["SECRET"]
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
