"""What the commands share: the --db option, progress lines and tables."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from shopplug.shop import Shop


def of_host(name: str) -> Any:
    """The `db`, `shop`, `source` or `send` that `manage.py` or `flask` gives."""
    context = click.get_current_context(silent=True)
    return ((context and context.obj) or {}).get(name)


def _hosts_db(ctx: click.Context, _: click.Parameter, db: Path) -> Path:
    """Under `manage.py` or `flask`, the project's shop, unless --db names another."""
    typed = ctx.get_parameter_source("db") is click.core.ParameterSource.COMMANDLINE
    return db if typed else of_host("db") or db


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

    if (hosts := of_host("shop")) and hosts.path == db:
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


def echo_lines(text: object, err: bool = False) -> None:
    click.echo("\n".join(map(printable, str(text).split("\n"))), err=err)


def paragraph(text: str) -> str:
    return textwrap.fill(printable(text), 88)


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from tabulate import tabulate

    cells = [["" if c is None else printable(c) for c in row] for row in rows]
    click.echo(tabulate(cells, header, disable_numparse=True))
