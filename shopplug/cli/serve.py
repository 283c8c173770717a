"""shopplug serve"""

from pathlib import Path

import click

from shopplug.cli.common import db_option, open_shop, progress, warn_of_dead_links


@click.command("serve")
@db_option
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Put a proxy with HTTPS in front of it.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    default=1,
    show_default=True,
    help="Processes. Each takes up to 150 MB.",
)
@click.option(
    "--no-jobs",
    is_flag=True,
    help="Do not run `shopplug tick` every minute, as cron does.",
)
def command(db: Path, port: int, host: str, workers: int, no_jobs: bool) -> None:
    """Serve panels, the widget, the API and the dashboard."""
    from shopplug.flask import create_app
    from shopplug.flask.server import serve

    if not db.exists():
        progress(f"There was no shop at {db}, so this is a new, empty one.")
    shop = open_shop(db, create=True)
    warn_of_dead_links(shop)
    serve(
        create_app(shop),
        shop,
        host=host,
        port=port,
        workers=workers,
        jobs=not no_jobs,
        ready=lambda url: click.echo(f"Serving {db} at {url}/ (Ctrl+C stops it)"),
    )
