"""shopplug doctor"""

import json
from pathlib import Path

import click

from shopplug.cli.common import db_option, of_host, open_shop, printable

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command("doctor")
@db_option
@click.option("--json", "as_json", is_flag=True, help="Give JSON.")
def command(db: Path, as_json: bool) -> None:
    """Check the installation, and say how to fix what is wrong.

    Exits with 1 on a fault. Run it as the server's user, with the server's environment.
    """
    from shopplug.doctor import examine

    findings = examine(open_shop(db), thorough=True, send=of_host("send"))
    if as_json:
        click.echo(json.dumps([finding._asdict() for finding in findings], indent=2))
    else:
        for finding in findings:
            level = click.style(f"{finding.level:8}", _COLOURS[finding.level])
            click.echo(f"{level}{finding.check:11}{printable(finding.message)}")
            if finding.fix:
                click.echo(f"{'':19}Fix: {printable(finding.fix)}")
    if any(finding.is_fault for finding in findings):
        raise SystemExit(1)
