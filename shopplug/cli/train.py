from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop, progress, warn_of_dead_links


@click.command("train")
@db_option
@click.option(
    "--lsh", is_flag=True, help="Also build the slow index of the lsh method."
)
def command(db: Path, lsh: bool) -> None:
    """Learn from the catalogue and history. Running servers pick the model up."""
    shop = open_shop(db)
    click.echo(shop.train(lsh=lsh, progress=progress))
    warn_of_dead_links(shop)
