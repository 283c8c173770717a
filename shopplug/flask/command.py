"""`flask shopplug COMMAND`: the command line, on the application's shop."""

import click
from flask import current_app
from flask.cli import with_appcontext

from shopplug.web.site import current_site


@click.command(
    "shopplug",
    add_help_option=False,
    context_settings={"ignore_unknown_options": True},
    short_help="Run a shopplug command, such as sync, train or tick.",
)
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
@with_appcontext
def command(args: tuple[str, ...]) -> None:
    from shopplug.cli import main

    site = current_site()
    shop = site.shop
    host = {"shop": shop, "db": shop.path, "send": site.send, "source": site.source}
    # A catalogue may then call url_for, and a mailer render_template.
    with current_app.test_request_context(base_url=shop.settings.shop_url or None):
        main.main([*args] or ["--help"], "flask shopplug", obj=host)
