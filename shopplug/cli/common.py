"""What the commands share: the --db option, progress lines and tables."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from shopplug.shop import Shop


def _hosts_db(ctx: click.Context, _: click.Parameter, db: Path) -> Path:
    """Under `manage.py` or `flask`, the project's shop, unless --db names another."""
    typed = ctx.get_parameter_source("db") is click.core.ParameterSource.COMMANDLINE
    return db if typed else (ctx.obj or {}).get("db", db)


db_option = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    default="shop.db",
    envvar="SHOPPLUG_DB",
    show_default=True,
    callback=_hosts_db,
    help="The shop's file.",
)


def open_shop(db: Path, *, create: bool = False) -> Shop:
    """Only commands that put something in make the file, so a typo is noticed."""
    from shopplug.shop import Shop

    context = click.get_current_context(silent=True)
    if (hosts := context and (context.obj or {}).get("shop")) and hosts.path == db:
        return hosts
    if not create and not db.exists():
        raise click.ClickException(
            f"There is no shop at {db}. Run `shopplug import FILE`, or pass --db."
        )
    return Shop(db)


def progress(step: str) -> None:
    click.echo(step, err=True)


def warn_of_dead_links(shop: Shop) -> None:
    from shopplug.doctor.traffic import dead_links

    if finding := dead_links(shop):
        progress(printable(f"{finding.message} {finding.fix}"))


def printable(text: object) -> str:
    """Shop text with nothing left in it that a terminal would act on."""
    return "".join(" " if unicodedata.category(c) == "Cc" else c for c in str(text))


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from tabulate import tabulate

    cells = [["" if c is None else printable(c) for c in row] for row in rows]
    click.echo(tabulate(cells, header, disable_numparse=True))
