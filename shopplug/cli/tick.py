"""shopplug tick"""

from pathlib import Path
from typing import Any

import click

from shopplug.cli.common import db_option, open_shop


@click.command("tick")
@db_option
@click.option("--quiet", is_flag=True, help="Print failures only, for cron.")
@click.pass_obj
def command(host: dict[str, Any] | None, db: Path, quiet: bool) -> None:
    """Do whatever is due: sync, remind, prune, train. Run it every few minutes."""
    from shopplug.jobs import tick

    # A host such as Django's manage.py lends its own mailer and catalogue.
    host = host or {}
    report = tick(open_shop(db), send=host.get("send"), source=host.get("source"))
    if not quiet:
        click.echo(str(report))
    if report.failed:
        raise click.ClickException(f"These jobs failed: {', '.join(report.failed)}.")
