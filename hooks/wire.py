"""The shop's records as JSON and back, for the API and for RemoteHooks."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import orjson

from shopplug.history import Line
from shopplug.product import FIELDS, Product
from shopplug.recommendation import Recommendation
from shopplug.values import as_amount, as_id, as_optional_id
from shopplug.widget.ask import Ask

if TYPE_CHECKING:
    from shopplug.reminders import Reminder

Json = dict[str, Any]


def amount_as_json(amount: Decimal | None) -> str | None:
    """Plain digits, whatever exponent the number was written with."""
    return None if amount is None else f"{abs(amount):f}"[:40]


def line_as_json(line: Line) -> Json:
    found: Json = {"product": line.product_id, "quantity": line.quantity}
    if line.variant is not None:
        found["variant"] = line.variant
    if line.price is not None:
        found["price"] = amount_as_json(line.price)
    if line.options:
        found["options"] = dict(line.options)
    # Options may hold anything, and must be fit for the spool.
    return orjson.loads(
        orjson.dumps(found, default=str, option=orjson.OPT_NON_STR_KEYS)
    )


def line_from_json(line: Mapping[str, Any]) -> Line:
    return Line(
        line["product"],
        line.get("quantity", 1),
        line.get("variant"),
        line.get("price"),
        line.get("options") or {},
    )


def product_as_json(product: Product) -> Json:
    return {name: getattr(product, name) for name in FIELDS} | {
        "price": amount_as_json(product.price),
        "attributes": dict(product.attributes),
        "variants": [product_as_json(variant) for variant in product.variants],
    }


def product_from_json(fields: Json) -> Product:
    if "variants" in fields:
        fields = fields | {
            "variants": tuple(map(product_from_json, fields["variants"]))
        }
    return Product(**fields)


def card_as_json(card: Recommendation) -> Json:
    product = product_as_json(card.product)
    return card._asdict() | {"product": product, "score": float(card.score)}


def card_from_json(card: Json) -> Recommendation:
    return Recommendation(**card)._replace(product=product_from_json(card["product"]))


def ask_as_json(ask: Ask) -> Json:
    basket = None if ask.basket is None else [line_as_json(one) for one in ask.basket]
    return ask._asdict() | {"basket": basket}


def ask_from_json(query: Json) -> Ask:
    basket = query.get("basket")
    return Ask(
        as_optional_id(query.get("product"), "A product id"),
        None if basket is None else tuple(map(line_from_json, basket)),
        tuple(map(as_id, query.get("viewed", ()))),
        query.get("n", 8),
        query.get("kind", "auto"),
        query.get("method"),
        tuple(map(as_id, query.get("exclude", ()))),
        query.get("placement"),
        amount_as_json(as_amount(query.get("total"))),
    )


def reminder_as_json(reminder: Reminder) -> Json:
    items = [
        {
            "line": line_as_json(item.line),
            "product": product_as_json(item.product),
            "variant": item.variant and product_as_json(item.variant),
            "price": amount_as_json(item.price),
            "substitute": item.substitute and product_as_json(item.substitute),
        }
        for item in reminder.items
    ]
    cards = [card_as_json(card) for card in reminder.recommendations]
    return vars(reminder) | {"items": items, "recommendations": cards}


def reminder_from_json(reminder: Json) -> Reminder:
    from shopplug.reminders.content import Item, Reminder

    items = [
        Item(
            line_from_json(item["line"]),
            product_from_json(item["product"]),
            item["variant"] and product_from_json(item["variant"]),
            as_amount(item["price"]),
            item["substitute"] and product_from_json(item["substitute"]),
        )
        for item in reminder["items"]
    ]
    cards = [card_from_json(card) for card in reminder["recommendations"]]
    fields: Json = reminder | {"items": items, "recommendations": cards}
    return Reminder(**fields)
