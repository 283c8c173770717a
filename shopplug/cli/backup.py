from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop


@click.command("backup")
@click.argument("copy", type=click.Path(dir_okay=False, path_type=Path))
@db_option
def command(copy: Path, db: Path) -> None:
    """Copy the shop's file to COPY, even while it is serving.

    To restore, stop the servers, put the copy in the file's place with no -wal or
    -shm file beside it, and run `shopplug train`.
    """
    open_shop(db).backup(copy)
    click.echo(f"Wrote {copy}.")
