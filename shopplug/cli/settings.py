from pathlib import Path

import click

from shopplug.cli.common import db_option, echo_table, open_shop


@click.command("settings")
@click.argument("changes", metavar="[NAME=VALUE]...", nargs=-1)
@db_option
def command(changes: tuple[str, ...], db: Path) -> None:
    """Show the settings, or store some. `NAME=` restores a default."""
    from shopplug import settings
    from shopplug.store import controls

    if bare := [change for change in changes if "=" not in change]:
        raise click.UsageError(f"Write NAME=VALUE, such as LOCALE=de, not {bare[0]}.")
    values = {n.upper(): v for n, _, v in (one.partition("=") for one in changes)}
    shop = open_shop(db, create=bool(values))
    if values:
        shop.configure(**values)
    with shop.store.read() as connection:
        stored = controls.settings(connection)
    overrides = settings.from_environment()

    def row(name: str) -> tuple[str, str, str]:
        if name in overrides:
            secret = name in settings.CREDENTIALS
            return name, "(set)" if secret else overrides[name], "environment"
        return name, stored.get(name, ""), "stored" if name in stored else "default"

    echo_table(["Setting", "Value", "From"], map(row, values or settings.NAMES))
