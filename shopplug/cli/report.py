"""shopplug report"""

import json
from pathlib import Path

import click

from shopplug.cli.common import db_option, echo_table, open_shop, paragraph, printable


@click.command("report")
@db_option
@click.option(
    "--days", default=30, show_default=True, help="How far back, today included."
)
@click.option("--json", "form", flag_value="json", help="Give JSON.")
@click.option("--csv", "form", flag_value="csv", help="Give CSV, one figure to a row.")
def command(db: Path, days: int, form: str | None) -> None:
    """Show what panels and reminders earn, and each experiment's verdict."""
    from shopplug.evaluation import tables
    from shopplug.evaluation.cells import Cell
    from shopplug.evaluation.report import SIMULATED, build_report
    from shopplug.evaluation.spreadsheet import as_csv

    shop = open_shop(db)
    report, locale = build_report(shop, days), shop.settings.locale

    def said(cell: Cell) -> str:
        between = cell.show_range(locale)
        return cell.show(locale) + (between and f" ({between})")

    if form == "json":
        click.echo(json.dumps(report, indent=2))
    elif form == "csv":
        click.echo(as_csv(report), nl=False)
    else:
        click.echo(f"From {report['dates'][0]} to {report['dates'][-1]}.")
        if report["simulated"]:
            click.secho(SIMULATED, bold=True)
        if report["first_visit"] is None:
            click.echo(
                "No visits have been recorded yet. Imported history is not counted."
            )
        for table in tables.everything(report):
            if table.rows:
                click.secho(f"\n{printable(table.title)}", bold=True)
                rows = ([label, *map(said, cells)] for label, cells in table.rows)
                echo_table(table.header, rows)
                click.echo(paragraph(table.note))
