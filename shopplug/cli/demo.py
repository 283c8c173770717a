"""shopplug demo"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from shopplug.cli import import_files
from shopplug.cli.common import echo_lines, progress

_HOST, _USUAL_PORT = "127.0.0.1", 8000
_FILE = click.Path(dir_okay=False, path_type=Path)
_SAVING = ("files", "db", "dry_run", "undo", "plan")
_READING = [p for p in import_files.command.params if p.name not in _SAVING]


@click.command("demo", params=_READING)
@click.argument("files", nargs=-1, type=_FILE)
# Not the shared option, whose default and SHOPPLUG_DB both name the real shop.
@click.option("--db", type=_FILE, help="Keep the demo's data in this new file.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="[default: 8000, or any free one]"
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def command(
    files: tuple[Path, ...],
    db: Path | None,
    port: int | None,
    no_browser: bool,
    **options: Any,
) -> None:
    """Open a working storefront, on sample data or your own files.

    FILES are products and orders, as for `shopplug import`. Without them it is a
    costume shop with simulated shoppers. No email is ever sent.
    """
    port = _free_port(port)
    from shopplug.demo import prepare
    from shopplug.demo.storefront import create_app
    from shopplug.flask.server import serve

    say = partial(echo_lines, err=True)

    def ready(url: str) -> None:
        click.echo(f"The demo is at {url}/ (Ctrl+C stops it)")
        click.echo(f"Its dashboard is at {url}/shopplug/admin")
        if not no_browser:
            # A process of its own, since a browser may not return until it is closed.
            _start("webbrowser", "-t", f"{url}/")

    folder, owner = Path(tempfile.mkdtemp(prefix="shopplug-demo-")), os.getpid()
    leaving = ExitStack()
    leaving.callback(shutil.rmtree, folder, ignore_errors=True)
    try:
        shop = prepare(f"http://{_HOST}:{port}", folder, files, db, say, **options)
        if not files:
            # The dashboard's backtest page fills while the visitor looks around.
            arguments = ("evaluate", "--quick", "--db", str(shop.path))
            backtest = _start("shopplug", *arguments, TMPDIR=str(folder))
            leaving.callback(backtest.wait)
            leaving.callback(backtest.kill)
        app = create_app(shop, Path(f"{db}.inbox") if db else folder)
        serve(app, shop, host=_HOST, port=port, jobs=False, ready=ready)
    finally:
        # The server's workers leave through here too.
        if os.getpid() == owner:
            leaving.close()


def _free_port(wanted: int | None) -> int:
    """Settled before any work, and because the reminders' links must name it."""
    for port in (_USUAL_PORT, 0) if wanted is None else (wanted,):
        try:
            with socket.create_server((_HOST, port)) as listener:
                return listener.getsockname()[1]
        except OSError:
            progress(f"Port {port} is busy or not allowed.")
    raise click.ClickException(
        "Choose another --port, or leave it out for any free one."
    )


def _start(*module: str, **environment: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", *module],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    )
