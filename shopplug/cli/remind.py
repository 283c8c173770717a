"""shopplug remind"""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopplug.cli.common import db_option, echo_table, of_host, open_shop

if TYPE_CHECKING:
    from shopplug.shop import Shop

_LISTED = 1_000


@click.command("remind")
@db_option
@click.option("--dry-run", is_flag=True, help="List who would be mailed. Send nothing.")
@click.option(
    "--previews",
    type=click.Path(file_okay=False, path_type=Path),
    help="Do a dry run, with its emails in this folder.",
)
@click.option(
    "--test", metavar="ADDRESS", help="Send a sample to this address, and no other."
)
def command(db: Path, dry_run: bool, previews: Path | None, test: str | None) -> None:
    """Email shoppers who left a basket and agreed to be reminded."""
    from shopplug.reminders import missing_settings, remind, send_test

    shop, send = open_shop(db), of_host("send")
    if test is not None:
        if dry_run or previews:
            raise click.UsageError("--test sends an email, so it cannot be a dry run.")
        click.echo(send_test(shop, test, send=send))
        return
    report = remind(
        shop, send=send, dry_run=dry_run or previews is not None, previews=previews
    )
    if report.previews is None:
        click.echo(str(report))
        return
    _list_baskets(shop, report.previews)
    click.echo(str(report))
    if missing := missing_settings(shop, send=send):
        names = ", ".join(f"SHOPPLUG_{name}" for name in missing)
        click.echo(f"Nothing can be sent until these are set: {names}.")


def _list_baskets(shop: Shop, folder: Path) -> None:
    from babel.dates import format_timedelta

    from shopplug.reminders import survey

    # Most baskets have no address. The totals count them.
    known = (one for one in survey(shop) if one.basket.address_key)
    rows = [
        (
            one.basket.id,
            one.email or one.basket.visitor,
            format_timedelta(int(shop.clock() - one.basket.updated_at), locale="en"),
            f"send step {one.step}" if one.due else f"skip: {one.why}",
            (folder / f"basket-{one.basket.id}.html").resolve().as_uri()
            if one.due
            else "",
        )
        for one in islice(known, _LISTED)
    ]
    if rows:
        echo_table(("Basket", "Shopper", "Idle", "Decision", "Preview"), rows)
        click.echo("\nOnly the first are listed." if len(rows) == _LISTED else "")
