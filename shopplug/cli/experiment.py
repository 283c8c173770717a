"""shopplug experiment"""

from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop
from shopplug.experiment import ARMS


@click.group("experiment")
def command() -> None:
    """Start or stop an A/B test. `shopplug report` gives its verdict."""


@command.command(epilog=f"Arms: {', '.join(ARMS)}.")
@db_option
@click.argument("a")
@click.argument("b")
def start(db: Path, a: str, b: str) -> None:
    """Show half the visitors A and half B: a method, a layout, or `none`."""
    shop = open_shop(db)
    experiment = shop.start_experiment(a, b)
    if "lsh" in (a, b):
        click.echo("Training, to build the index that lsh needs.", err=True)
        shop.train()
    click.echo(
        f"Started experiment {experiment.id}: {a} against {b}. See `shopplug report`."
    )


@command.command()
@db_option
def stop(db: Path) -> None:
    """End the test. Every visitor gets the usual panel again."""
    shop = open_shop(db)
    running = shop.experiment
    shop.stop_experiment()
    if running:
        click.echo(
            f"Stopped experiment {running.id}. Its result stays in `shopplug report`."
        )
    else:
        click.echo("No experiment is running.")
