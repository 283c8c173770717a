"""`shopplug sync`."""

from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop, printable, progress


@click.command("sync")
@db_option
def command(db: Path) -> None:
    """Fetch the catalogue and orders from SYNC_URL.

    That is a Shopify or WooCommerce store, as PLATFORM says, or a product feed.
    """
    from shopplug.hooks.sync import sync
    from shopplug.settings import from_environment

    shop = open_shop(db, create="SYNC_URL" in from_environment())
    # Under `manage.py` or `flask`, the shop's own database may be the source.
    source = (click.get_current_context().obj or {}).get("source")
    for line in str(sync(shop, progress, source=source)).splitlines():
        click.echo(printable(line))
