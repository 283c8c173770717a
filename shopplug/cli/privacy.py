"""shopplug privacy"""

import json
from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop

_email = click.option("--email", help="An email address, in any letter case.")
_visitor = click.option("--visitor", help="A visitor, as the hooks were given it.")
_customer = click.option("--customer", help="The id of a customer's account.")


@click.group("privacy")
def command() -> None:
    """Export or erase everything about one person."""


@command.command()
@db_option
@_email
@_visitor
@_customer
def export(db: Path, **who: str | None) -> None:
    """Print everything held about one person, as JSON."""
    from shopplug.privacy import export_personal_data

    held = export_personal_data(open_shop(db), **who)
    click.echo(json.dumps(held, indent=2, ensure_ascii=False))


@command.command()
@db_option
@_email
@_visitor
@_customer
def erase(db: Path, **who: str | None) -> None:
    """Forget one person. Their views and orders stay, tied to nobody."""
    from shopplug.privacy import erase_personal_data

    count = erase_personal_data(open_shop(db), **who)
    click.echo(
        f"Records erased or unlinked: {count:,}." if count else "Nothing was held."
    )


@command.command()
@db_option
@click.option("--email", required=True)
def unsubscribe(db: Path, email: str) -> None:
    """Put an address on the suppression list."""
    from shopplug import privacy

    privacy.unsubscribe(open_shop(db), email)
    click.echo("That address will get no more reminders.")


@command.command()
@db_option
@click.option("--email", required=True)
def resubscribe(db: Path, email: str) -> None:
    """Take an address off the suppression list, at its owner's request."""
    from shopplug import privacy

    if not privacy.resubscribe(open_shop(db), email):
        raise click.ClickException("That address is not on the suppression list.")
    click.echo("That address gets reminders once it has consented again at checkout.")


@command.command("token-key")
@db_option
def token_key(db: Path) -> None:
    """Print the key with which a theme or another site signs customers' tokens."""
    from shopplug import signing

    click.echo(signing.token_key(open_shop(db).settings.secret))


@command.command("free-rejected")
@db_option
def free_rejected(db: Path) -> None:
    """Take off the suppression list every address that a mail server rejected."""
    from shopplug import privacy

    count = privacy.free_rejected(open_shop(db))
    click.echo(f"Addresses freed: {count:,}. Each must consent again at checkout.")
