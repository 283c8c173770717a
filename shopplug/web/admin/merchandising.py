"""Rules, and the weights that shape every panel."""

from dataclasses import fields
from typing import Any
from zoneinfo import ZoneInfo

from flask import Response

from shopplug import settings
from shopplug.errors import InputError
from shopplug.model.vocabulary import plain, split
from shopplug.product import Product
from shopplug.recommendation import PLACEMENTS
from shopplug.rules import STRENGTH, Rule, dated
from shopplug.shop import Shop
from shopplug.store import catalogue
from shopplug.web.admin import tasks
from shopplug.web.admin.pages import field, form_of, go, page
from shopplug.web.admin.settings import save
from shopplug.web.site import current_shop

_TRAINED = ("brand_weight", "category_weight", "subcategory_weight")
_TUNABLE = (*_TRAINED, "diversity", "free_shipping")
_PRODUCTS = ("product", "on_product")
_SEARCHED = 200


def show(**context: Any) -> Response:
    shop = current_shop()
    return page(
        "merchandising",
        rules=[(rule, shop.describe(rule)) for rule in shop.rules()],
        now=shop.clock(),
        kept_out=shop.kept_out(),
        values={name: getattr(shop.settings, name) for name in _TUNABLE},
        overridden=[name.lower() for name in settings.from_environment()],
        placements=PLACEMENTS,
        strength=STRENGTH,
        **context,
    )


@form_of(show)
def change() -> Response:
    if field("remove"):
        return go(".merchandising", remove_rule())
    return _add_rule() if field("action") else _tune()


def remove_rule() -> str:
    """Gives the sentence to show."""
    for rule in current_shop().rules():
        if rule.id and str(rule.id) == field("remove"):
            current_shop().remove_rule(rule.id)
            return f"Removed: {current_shop().describe(rule)}."
    raise InputError("That rule has already been removed.")


def _add_rule() -> Response:
    shop = current_shop()
    names = [one.name for one in fields(Rule) if one.name != "id"]
    given: dict[str, Any] = {name: field(name) for name in names if field(name)}
    for side in given.keys() & _PRODUCTS:
        given[side] = _product_id(shop, given[side])
    rule = shop.add_rule(Rule(**dated(given, ZoneInfo(shop.settings.timezone))))
    return go(".merchandising", f"Added: {shop.describe(rule)}.")


def _product_id(shop: Shop, words: str) -> str:
    if product := shop.product(words):
        is_one_of_many = len(product.variants) > 1 and product.variant(words)
        if is_one_of_many and field("action") != "pin":
            raise InputError(
                f"“{words}” is one variant of “{product.name or product.id}”, and this "
                f"rule would act on all of them. If that is meant, write {product.id}."
            )
        return words
    with shop.store.read() as db:
        near = catalogue.search(db, words, _SEARCHED)
    if not near:
        raise InputError(f"No product matches “{words}”.")
    # A rule acts at once, so part of a word is not enough to choose its product.
    named = [one for one in near if one.name.casefold() == words.casefold()]
    found = named or [one for one in near if _has_words(one, words)]
    if len(found) == 1 and (named or len(near) < _SEARCHED):
        return found[0].id
    some = ", ".join(f"{one.name} ({one.id})" for one in (found or near)[:4])
    if not found and len(near) < _SEARCHED:
        raise InputError(
            f"“{words}” matches only part of a word, as in {some}. "
            "Give whole words or an id."
        )
    raise InputError(f"Several products match “{words}”, such as {some}. Give its id.")


def _has_words(product: Product, words: str) -> bool:
    label = f"{product.name} {product.brand} {product.category} {product.subcategory}"
    wanted = set(split(plain(words)))
    return bool(wanted) and wanted.issubset(split(plain(label)))


def _tune() -> Response:
    shop, before = current_shop(), current_shop().settings
    save({name: name.replace("_", " ").capitalize() for name in _TUNABLE})
    if all(getattr(before, name) == getattr(shop.settings, name) for name in _TRAINED):
        return go(".merchandising", "Saved. Shoppers see the change at once.")
    try:
        tasks.start(shop, "Training", ["train"])
    except InputError:
        return go(".merchandising", "Saved. The weights apply from the next training.")
    return go(".data", "Saved. The weights apply once this training is done.")
