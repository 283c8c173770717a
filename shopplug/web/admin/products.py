"""The product explorer: a product's panels, their evidence, and one-click rules."""

from typing import Any

from flask import Response, request
from werkzeug.exceptions import NotFound

from shopplug.errors import InputError
from shopplug.product import Product
from shopplug.rules import Rule
from shopplug.store import catalogue
from shopplug.web.admin.merchandising import remove_rule
from shopplug.web.admin.pages import field, form_of, go, page
from shopplug.web.site import current_shop

_LISTED = 50
_MAX_WORDS = 200
PANELS = {
    "auto": "Product page",
    "similar": "Similar",
    "bought_together": "Bought together",
    "replacement": "Replacements",
    "basket": "In the basket",
}


def _find(words: str, limit: int) -> list[Product]:
    """By name, or exactly by any id or SKU."""
    words = words.strip()[:_MAX_WORDS]
    with current_shop().store.read() as db:
        found = catalogue.search(db, words, limit)
    if words and (exact := current_shop().product(words)):
        return [exact, *(one for one in found if one.id != exact.id)]
    return found


def search() -> Response:
    words = request.args.get("q", "")
    found = _find(words, _LISTED + 1)
    return page(
        "products", words=words, products=found[:_LISTED], more=len(found) > _LISTED
    )


def show(**context: Any) -> Response:
    shop, asked = current_shop(), request.args
    product = shop.product(asked["id"]) if asked.get("id") else None
    if product is None:
        raise NotFound("There is no such product.")
    panel = asked["panel"] if asked.get("panel") in PANELS else "auto"
    options: dict[str, Any] = {"basket": True} if panel == "basket" else {"kind": panel}
    if panel in ("basket", "replacement"):
        options["placement"] = panel
    words = asked.get("q", "")
    others = [one for one in _find(words, 6) if one.id != product.id] if words else []
    return page(
        "product",
        product=product,
        panels=PANELS,
        panel=panel,
        cards=shop.explain(product.id, **options),
        words=words,
        others=[(one, shop.why_not(one.id, product.id, **options)) for one in others],
        rules=[
            (rule, shop.describe(rule))
            for rule in shop.rules()
            if any(
                some_id and (named := shop.product(some_id)) and named.id == product.id
                for some_id in (rule.on_product, rule.product)
            )
        ],
        **context,
    )


@form_of(show)
def change() -> Response:
    shop, asked = current_shop(), request.args
    if field("remove"):
        said = remove_rule()
    else:
        rule = shop.add_rule(_rule(asked.get("id", "")))
        said = f"Added: {shop.describe(rule)}."
    return go(".product", said, id=asked.get("id"), panel=asked.get("panel"))


def _rule(product: str) -> Rule:
    if field("everywhere"):
        return Rule("exclude", product)
    if not field("pin"):
        return Rule("exclude", request.form.get("exclude"), on_product=product)
    panel, pinned = request.args.get("panel"), current_shop().product(field("pin"))
    if panel == "similar":
        raise InputError("A panel of similar products takes no pins.")
    if pinned and (pinned.hidden or not pinned.available):
        raise InputError("That product is not for sale, so a pin would not show.")
    # A panel of replacements shows only the pins that name it.
    placement = panel if panel == "replacement" else None
    return Rule("pin", request.form["pin"], on_product=product, placement=placement)
