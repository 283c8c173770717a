"""shopplug import"""

from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop, printable, progress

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
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path)
)
@db_option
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
def command(
    files: tuple[Path, ...], db: Path, columns: dict[str, str], **options: object
) -> None:
    """Import products, orders or events from files.

    Each file is recognised by its content: a Shopify or WooCommerce export, a Google
    Merchant feed, or any table as CSV, TSV or xlsx, zipped or not. If one file cannot
    be understood, none is imported. Importing a file twice changes nothing.
    """
    from shopplug import importers, settings

    timezone = (open_shop(db).settings if db.exists() else settings.load({})).timezone
    options |= {"columns": columns, "shared_columns": len(files) > 1}
    readings = []
    for path in files:
        if path.is_file() and path.stat().st_size > _LARGE:
            progress(f"Reading {printable(path.name)}")
        readings.append((path, importers.read_file(path, timezone=timezone, **options)))
    for name, heading in columns.items():
        if not any(
            name in reading.columns and (not heading or reading.columns[name])
            for _, reading in readings
        ):
            raise click.ClickException(
                f"No file has the column {heading!r} for {name}."
            )
    shop = open_shop(db, create=True)
    # Catalogues go first, so that orders find their products.
    readings.sort(key=lambda one: (not one[1].products, not one[1].strays))
    for path, reading in readings:
        report = importers.save(shop.store, reading, path.name, shop.clock(), progress)
        for line in str(report).split("\n"):
            click.echo(printable(line))
    if not shop.model_path.exists():
        progress("Next, run `shopplug train`.")
