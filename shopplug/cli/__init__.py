"""The command line. A command's module is imported only when it runs."""

import os
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from shopplug.errors import ShopPlugError

#: Each command is the click command `command` in the module of its name.
COMMANDS = {
    "demo": "Open a working storefront, on sample data or your own files.",
    "init": "Make the settings for a platform, and say what to paste where.",
    "import": "Import products, orders or events from files.",
    "sync": "Fetch the catalogue and orders from the shop's platform.",
    "train": "Learn from the catalogue and history.",
    "recommend": "Show the panel for a product or a basket.",
    "evaluate": "Backtest every method on your own history.",
    "serve": "Serve panels, the widget, the API and the dashboard.",
    "settings": "Show or change settings.",
    "rules": "Pin, exclude, boost and bury products.",
    "remind": "Email shoppers who left a basket.",
    "tick": "Do whatever is due: sync, remind, prune, train.",
    "privacy": "Export or erase everything about one person.",
    "experiment": "Start or stop an A/B test.",
    "report": "Show what panels and reminders earn.",
    "doctor": "Check the installation, and say how to fix what is wrong.",
    "backup": "Copy the shop's file, even while it is serving.",
}
#: These give way to a server on the same host.
_LONG = ("import", "sync", "train", "evaluate", "remind", "tick", "report")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = "import_files" if cmd_name == "import" else cmd_name
        return import_module(f"shopplug.cli.{module}").command

    def format_commands(
        self, ctx: click.Context, formatter: click.HelpFormatter
    ) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ShopPlugError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group("shopplug", cls=_Commands)
@click.version_option(package_name="shopplug")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Recommendations and basket reminders for a small online shop."""
    if ctx.invoked_subcommand in _LONG and hasattr(os, "nice"):
        os.nice(max(0, 10 - os.nice(0)))
        # If memory runs out, Linux then kills this process and spares the server.
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
