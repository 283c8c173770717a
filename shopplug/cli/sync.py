"""`shopplug sync`."""

from pathlib import Path

import click

from shopplug.cli.common import db_option, echo_lines, of_host, open_shop, progress


@click.command("sync")
@db_option
def command(db: Path) -> None:
    """Fetch the catalogue and orders from SYNC_URL.

    That is a Shopify or WooCommerce store, as PLATFORM says, or a product feed.
    """
    from shopplug.hooks.sync import sync
    from shopplug.settings import from_environment

    shop = open_shop(db, create="SYNC_URL" in from_environment())
    echo_lines(sync(shop, progress, source=of_host("source")))
