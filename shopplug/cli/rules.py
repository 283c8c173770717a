from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from shopplug.cli.common import db_option, echo_table, open_shop, printable
from shopplug.rules import ACTIONS, STRENGTH, Rule, dated

_ACTIONS = [action.replace("_", "-") for action in ACTIONS]


@click.command("rules")
@click.argument(
    "action", required=False, type=click.Choice([*_ACTIONS, "remove", "kept-out"])
)
@click.argument("product", required=False, metavar="[PRODUCT | RULE]")
@db_option
@click.option("--brand", help="Act on this brand.")
@click.option("--category", help="Act on this category or subcategory.")
@click.option("--keyword", help="Act on products with this in their name or keywords.")
@click.option("--min-price", help="Act on products from this price.")
@click.option("--max-price", help="Act on products up to this price.")
@click.option("--on-product", help="Only beside this product.")
@click.option("--on-brand", help="Only beside this brand.")
@click.option("--on-category", help="Only beside this category.")
@click.option("--placement", help="Only in these panels, such as checkout.")
@click.option(
    "--amount",
    help=f"Times higher or lower to rank (default {STRENGTH}); or a number of cards.",
)
@click.option("--attribute", help="match: what must be as on the page, such as size.")
@click.option("--min-ratio", help="price-limit: least multiple of the page's price.")
@click.option("--max-ratio", help="price-limit: greatest multiple of the page's price.")
@click.option("--starts", help="First day, such as 2030-12-01, in TIMEZONE.")
@click.option("--ends", help="Last day.")
def command(action: str | None, product: str | None, db: Path, **fields: Any) -> None:
    """List the merchandising rules, add one, or remove one by its number.

    \b
    shopplug rules pin tea --on-product mug
    shopplug rules boost --brand Clay --ends 2030-12-24
    shopplug rules offer --category Tea --on-category Mugs
    shopplug rules match --attribute size
    shopplug rules remove 2
    shopplug rules kept-out
    """
    shop = open_shop(db)
    if action == "remove":
        if not (product or "").isdecimal():
            raise click.UsageError("Give the number of the rule to remove.")
        shop.remove_rule(int(product or 0))
        click.echo(f"Removed rule {product}.")
    elif action == "kept-out":
        if found := shop.kept_out():
            rows = [(product.id, product.name, cause) for product, cause in found]
            echo_table(["Id", "Kept out unless pinned", "It is"], rows)
        else:
            click.echo("Everything on sale counts as merchandise.")
    elif action:
        zone = ZoneInfo(shop.settings.timezone)
        rule = shop.add_rule(Rule(action, product, **dated(fields, zone)))
        click.echo(f"Rule {rule.id}: {printable(shop.describe(rule))}.")
    elif rules := shop.rules():
        echo_table(
            ["Rule", "What it does"], [(rule.id, shop.describe(rule)) for rule in rules]
        )
    else:
        click.echo("There are no rules yet. See `shopplug rules --help`.")
