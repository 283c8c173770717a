from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop, progress


@click.command("train")
@db_option
@click.option(
    "--lsh", is_flag=True, help="Also build the slow index of the lsh method."
)
def command(db: Path, lsh: bool) -> None:
    """Learn from the catalogue and history. Running servers pick the model up."""
    click.echo(open_shop(db).train(lsh=lsh, progress=progress))
