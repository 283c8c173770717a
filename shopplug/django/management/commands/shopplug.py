"""`manage.py shopplug COMMAND`: the command line, on the project's shop."""

from argparse import REMAINDER, ArgumentParser
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import click
from django.core.management.base import BaseCommand, CommandError

from shopplug.cli import main
from shopplug.django.site import get_app, get_shop, has_oscar, mailer
from shopplug.errors import ShopPlugError


class Command(BaseCommand):
    help = "Run a shopplug command, such as sync, train or tick. With none, list them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("args", nargs=REMAINDER, metavar="COMMAND")

    def handle(self, *args: str, **options: Any) -> None:
        try:
            with redirect_stdout(self.stdout._out), redirect_stderr(self.stderr._out):
                status = self._run(list(args) or ["--help"])
        except click.ClickException as error:
            raise CommandError(
                error.format_message(), returncode=error.exit_code
            ) from None
        except ShopPlugError as error:
            raise CommandError(error) from None
        if status:
            raise SystemExit(status)

    def _run(self, args: list[str]) -> int | None:
        shop = get_shop()
        host: dict[str, object] = {"db": shop.path}
        # Making it records where the endpoints are, for the links in emails.
        get_app()
        # Every project has a mail backend, so MAIL_FROM is what turns reminders on.
        if shop.settings.mail_from or args[0] == "remind":
            host["send"] = mailer()
        if has_oscar():
            from shopplug.hooks.oscar.source import Oscar

            host["source"] = Oscar()
        return main.main(args, "manage.py shopplug", standalone_mode=False, obj=host)
