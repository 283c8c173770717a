"""shopplug tick"""

from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop


@click.command("tick")
@db_option
@click.option("--quiet", is_flag=True, help="Print failures only, for cron.")
def command(db: Path, quiet: bool) -> None:
    """Do whatever is due: sync, train, remind, prune. Run it every few minutes."""
    from shopplug.jobs import tick

    report = tick(open_shop(db))
    if not quiet:
        click.echo(str(report))
    if report.failed:
        raise click.ClickException(f"These jobs failed: {', '.join(report.failed)}.")
