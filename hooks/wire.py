"""Cards, queries and reminders as JSON and back, for the API and for RemoteHooks."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from shopplug.history import Line
from shopplug.messages import line_of
from shopplug.product import FIELDS, Product, product_from
from shopplug.ranking import Query
from shopplug.recommendation import Recommendation
from shopplug.values import as_amount
from shopplug.widget.query import product_of, query_for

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
    return found


def product_as_json(product: Product) -> Json:
    return {name: getattr(product, name) for name in FIELDS} | {
        "price": amount_as_json(product.price),
        "regular_price": amount_as_json(product.regular_price),
        "prices": {k: amount_as_json(v) for k, v in product.prices.items()},
        "regular_prices": {
            k: amount_as_json(v) for k, v in product.regular_prices.items()
        },
        "attributes": dict(product.attributes),
        "variants": [product_as_json(variant) for variant in product.variants],
    }


def card_as_json(card: Recommendation) -> Json:
    product = product_as_json(card.product)
    return card._asdict() | {"product": product, "score": float(card.score)}


def card_from_json(card: Json) -> Recommendation:
    return Recommendation(**card)._replace(product=product_from(card["product"]))


def query_as_json(query: Query) -> Json:
    same = (
        "viewed",
        "n",
        "kind",
        "method",
        "exclude",
        "placement",
        "category",
        "brand",
        "customer",
    )
    return {name: getattr(query, name) for name in same} | {
        "product": product_of(query),
        "basket": [line_as_json(one) for one in query.seeds] if query.basket else None,
        "total": amount_as_json(as_amount(query.total)),
    }


def query_from_json(call: Json) -> Query:
    names = call.keys() & {"product", *Query._fields}
    options = {name: call[name] for name in names}
    if call.get("basket"):
        options["basket"] = map(line_of, call["basket"])
    return query_for(**options)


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
            line_of(item["line"]),
            product_from(item["product"]),
            item["variant"] and product_from(item["variant"]),
            as_amount(item["price"]),
            item["substitute"] and product_from(item["substitute"]),
        )
        for item in reminder["items"]
    ]
    cards = [card_from_json(card) for card in reminder["recommendations"]]
    fields: Json = reminder | {"items": items, "recommendations": cards}
    return Reminder(**fields)
