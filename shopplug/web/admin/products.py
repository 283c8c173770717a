"""The product explorer: a product's panels, their evidence, and one-click rules."""

from typing import Any

from werkzeug import Response
from werkzeug.exceptions import NotFound

from shopplug.product import Product
from shopplug.rules import Rule
from shopplug.store import catalogue
from shopplug.web.admin.merchandising import in_words, remove_rule
from shopplug.web.admin.visit import Visit

_LISTED = 50
_MAX_WORDS = 200
PANELS = {
    "auto": "Product page",
    "similar": "Similar",
    "bought_together": "Bought together",
    "replacement": "Replacements",
    "basket": "In the basket",
}


def _find(visit: Visit, words: str, limit: int) -> list[Product]:
    """By name, or exactly by any id or SKU."""
    words = words.strip()[:_MAX_WORDS]
    with visit.shop.store.read() as db:
        found = catalogue.search(db, words, limit)
    if words and (exact := visit.shop.product(words)):
        return [exact, *(one for one in found if one.id != exact.id)]
    return found


def search(visit: Visit) -> Response:
    words = visit.request.args.get("q", "")
    found = _find(visit, words, _LISTED + 1)
    return visit.page(
        "products", words=words, products=found[:_LISTED], more=len(found) > _LISTED
    )


def show(visit: Visit, **context: Any) -> Response:
    shop, asked = visit.shop, visit.request.args
    product = shop.product(asked["id"]) if asked.get("id") else None
    if product is None:
        raise NotFound("There is no such product.")
    panel = asked["panel"] if asked.get("panel") in PANELS else "auto"
    options: dict[str, Any] = {"basket": True} if panel == "basket" else {"kind": panel}
    if panel in ("basket", "replacement"):
        options["placement"] = panel
    words = asked.get("q", "")
    others = (
        [one for one in _find(visit, words, 6) if one.id != product.id] if words else []
    )
    return visit.page(
        "product",
        product=product,
        panels=PANELS,
        panel=panel,
        cards=shop.explain(product.id, **options),
        words=words,
        others=[(one, shop.why_not(one.id, product.id, **options)) for one in others],
        rules=[
            (rule, in_words(shop, rule))
            for rule in shop.rules()
            if product.id in (rule.on_product, rule.product)
        ],
        **context,
    )


def change(visit: Visit) -> Response:
    shop, asked = visit.shop, visit.request.args
    if visit.field("remove"):
        said = remove_rule(visit)
    else:
        rule = shop.add_rule(_rule(visit, asked.get("id", "")))
        said = f"Added: {in_words(shop, rule)}."
    return visit.go("/product", said, id=asked.get("id"), panel=asked.get("panel"))


def _rule(visit: Visit, page: str) -> Rule:
    if visit.field("everywhere"):
        return Rule("exclude", page)
    action = "pin" if visit.field("pin") else "exclude"
    return Rule(action, visit.request.form.get(action), on_product=page)
