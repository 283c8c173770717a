"""shopplug import"""

import json
import warnings
from pathlib import Path
from typing import Any

import click

from shopplug.cli.common import (
    db_option,
    echo_lines,
    open_shop,
    printable,
    progress,
    warn_of_dead_links,
)

_LARGE = 2_000_000


def _mapping(
    _: click.Context, __: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        name, equals, heading = pair.partition("=")
        if not (name and equals):
            raise click.BadParameter('write FIELD=HEADING, such as order_id="Bon Nr"')
        columns[name.strip().lower()] = heading.strip()
    return columns


@click.command("import")
@click.argument("files", nargs=-1, type=click.Path(dir_okay=False, path_type=Path))
@db_option
@click.option(
    "--dry-run", is_flag=True, help="Show how the files are read and what would change."
)
@click.option(
    "--undo", is_flag=True, help="Take back the last import, with all its files."
)
@click.option(
    "--kind",
    "expect",
    type=click.Choice(["products", "events"]),
    help="What a file lists, where that is in doubt. Orders are events.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=HEADING",
    callback=_mapping,
    help='Name a column that is not recognised, such as order_id="Bon Nr". Repeatable.',
)
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"]),
    help="How to read 01/02/2024, where the file does not show it.",
)
@click.option(
    "--decimal",
    type=click.Choice(["point", "comma"]),
    help="The decimal mark in 1,234 or 1.234, where the file does not show it.",
)
@click.option("--encoding", help="The text's encoding, if accents come out wrong.")
@click.option("--sheet", help="The sheet of a workbook to read.")
@click.option("--timezone", help="For times without an offset, in place of TIMEZONE.")
# The dashboard's: a JSON list of each file's path and own options.
@click.option("--plan", hidden=True, type=click.Path(exists=True, path_type=Path))
def command(
    files: tuple[Path, ...],
    db: Path,
    dry_run: bool,
    undo: bool,
    plan: Path | None,
    **given: Any,
) -> None:
    """Import products, orders or events from files.

    Each file is recognised by its content: a shop platform's export, a Google Merchant
    feed, or any table as CSV, TSV or xlsx, zipped or not. If one file cannot be
    understood, none is imported. Importing a file twice changes nothing, and importing
    it with other options replaces what it said before.
    """
    options = {name: value for name, value in given.items() if value}
    if undo and (files or dry_run or options):
        raise click.UsageError("--undo takes no files and no other option but --db.")
    if undo:
        names = ", ".join(open_shop(db).undo_import())
        click.echo(printable(f"Took back the import of {names}."))
        progress("Next, run `shopplug train`.")
        return
    if not (files or plan):
        raise click.UsageError("Name the files to import.")

    from shopplug import importers, settings
    from shopplug.cli import import_preview

    # They are about a workbook's styles and extensions, which do not matter here.
    warnings.filterwarnings("ignore", module="openpyxl")
    zone = (open_shop(db).settings if db.exists() else settings.load({})).timezone
    options = {"timezone": zone, "shared_columns": len(files) > 1} | options
    planned = json.loads(plan.read_bytes()) if plan else [(one, {}) for one in files]
    wanted = [(Path(path), options | own) for path, own in planned]
    if plan and dry_run:
        import_preview.write(db, wanted, plan.with_name("preview.json"))
        return
    readings = []
    for path, own in wanted:
        if path.is_file() and path.stat().st_size > _LARGE:
            progress(f"Reading {printable(path.name)}")
        readings.append(importers.read_file(path, **own))
    for name, heading in given["columns"].items():
        if heading and not any(reading.columns.get(name) for reading in readings):
            raise click.ClickException(
                f"No file has the column {heading!r} for {name}."
            )
    if dry_run:
        import_preview.show(db, readings, given["timezone"] or zone)
        return
    shop = open_shop(db, create=True)
    reports = importers.save(shop.store, readings, progress)
    for report in sorted(reports, key=lambda one: one.id):
        echo_lines(report)
    warn_of_dead_links(shop)
    if not shop.model_path.exists():
        progress("Next, run `shopplug train`.")
