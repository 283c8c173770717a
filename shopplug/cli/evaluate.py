"""shopplug evaluate"""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopplug.cli.common import (
    db_option,
    echo_table,
    open_shop,
    paragraph,
    printable,
    progress,
)

if TYPE_CHECKING:
    from shopplug.evaluation.backtest.sections import Backtest, Figure, Section


def _report_path(_: click.Context, __: click.Parameter, path: Path | None) -> Any:
    """Checked first, so that a slip costs neither the wait nor another file."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("give a name that ends in .html")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    return path


@click.command("evaluate")
@db_option
@click.option(
    "--html",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_report_path,
    help="Also write a report with charts to this file.",
)
@click.option("--json", "as_json", is_flag=True, help="Give JSON in place of tables.")
@click.option("--theme", metavar="COLUMN", help="The products' column with a theme.")
@click.option("-n", default=8, show_default=True, help="Cards in a panel.")
@click.option("--quick", is_flag=True, help="Leave out the papers' protocols.")
@click.option("--lsh", is_flag=True, help="Include the method lsh, however slow.")
def command(db: Path, html: Path | None, as_json: bool, **options: Any) -> None:
    """Backtest every method on your own history.

    The latest orders and sessions are hidden, and each method predicts them from the
    rest. The live model is not touched.
    """
    from shopplug.evaluation.backtest import backtest, save
    from shopplug.evaluation.backtest.page import as_html

    shop = open_shop(db)
    result = backtest(shop, progress=lambda step: progress(printable(step)), **options)
    if as_json:
        click.echo(json.dumps(asdict(result), indent=2))
    else:
        _echo(result)
    if html:
        html.write_text(as_html(shop, result), "utf-8")
        progress(f"Wrote {html}")
    save(shop, result)


def _echo(result: Backtest) -> None:
    from shopplug.evaluation.backtest.sections import KEY
    from shopplug.evaluation.report import SIMULATED

    # The summary and its evidence come last, where a terminal leaves them in view.
    for section in (*result.protocols, *result.tasks):
        click.secho(f"\n{section.title} ({section.cases:,} cases)", bold=True)
        click.echo(paragraph(section.note))
        columns = section.columns.values()
        rows = (
            [f"{letter}  {row}", *(_said(section, one.get(row)) for one in columns)]
            for row, letter in section.letters.items()
        )
        echo_table([section.rows_are, *section.columns], rows)
    click.echo()
    for line in (KEY, *result.left_out):
        click.echo(paragraph(line))
    said = f"{SIMULATED} {result.summary}" if result.simulated else result.summary
    click.secho(f"\n{paragraph(said)}", bold=True)


def _said(section: Section, figure: Figure | None) -> str:
    if figure is None:
        return "–"
    between = figure.show_range()
    parts = figure.show(), between and f"({between})", section.marks(figure)
    return " ".join(filter(None, parts))
