from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopplug.cli.common import db_option, echo_table, open_shop, printable, progress
from shopplug.recommendation import KINDS, METHODS, Recommendation

if TYPE_CHECKING:
    from shopplug.shop import Shop


@click.command("recommend")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@db_option
@click.option("-n", "--count", "n", default=8, show_default=True, help="How many.")
@click.option("--basket", is_flag=True, help="Treat a single ID as a basket too.")
@click.option("--viewed", multiple=True, help="A product seen earlier; oldest first.")
@click.option("--kind", type=click.Choice(KINDS), default="auto", show_default=True)
@click.option("--method", type=click.Choice(METHODS), help="In place of the setting.")
@click.option("--category", help="Only products of this category or subcategory.")
@click.option("--brand", help="Only products of this brand.")
@click.option("--customer", help="Draw on this account's or address's orders.")
@click.option("--explain", is_flag=True, help="Show the evidence for each product.")
@click.option("--why-not", metavar="ID", help="Say why this product is not shown.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    ids: tuple[str, ...],
    db: Path,
    explain: bool,
    why_not: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Show the panel for a product. Several IDs are a basket."""
    shop = open_shop(db)
    _warn(shop, ids)
    if why_not:
        answer = shop.why_not(why_not, *ids, **options)
        click.echo(json.dumps({"why_not": answer}) if as_json else printable(answer))
        return
    panel = shop.explain(*ids, **options)
    if as_json:
        cards = [_as_json(c) | ({"evidence": e} if explain else {}) for c, e in panel]
        click.echo(json.dumps(cards, indent=2, ensure_ascii=False))
    elif not panel:
        click.echo("There is nothing to recommend: no product that suits is on sale.")
    elif explain:
        for place, (card, evidence) in enumerate(panel, 1):
            title = f"{place}. {card.product.name} [{card.product.id}]: {card.reason}"
            click.echo("\n   ".join(map(printable, [title, *evidence])))
    else:
        rows = [
            (c.product.id, c.product.name, c.product.price, c.reason) for c, _ in panel
        ]
        echo_table(["Id", "Name", "Price", "Reason"], rows)


def _warn(shop: Shop, ids: tuple[str, ...]) -> None:
    for some_id in ids:
        if shop.product(some_id) is None:
            progress(f"There is no product {printable(some_id)}; it is left aside.")
    if fault := shop.ranker.model_status():
        progress(f"{fault} Run `shopplug train` for better panels.")


def _as_json(card: Recommendation) -> dict[str, Any]:
    product = card.product
    return {
        "id": product.id,
        "name": product.name,
        "price": None if product.price is None else str(product.price),
        "currency": product.currency,
        "url": product.url,
        "image": product.image,
        "score": card.score,
        "source": card.source,
        "reason": card.reason,
    }
