"""How variants fold into their product, and what each borrows from the other."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from shopplug.product import SALE, TEXT_FIELDS, Fields, language_key

_SHARED = (*(n for n in TEXT_FIELDS if n not in ("cart_id", "language")), "attributes")
_INHERITED = ("name", "currency", "url", "image")
_PRICES = ("price", *SALE, "prices", "regular_prices")


def borrow(own: Fields, **values: Any) -> Fields:
    """Fields with some values put over them, which `borrowed` names."""
    return {**own, **values, "borrowed": [*own.get("borrowed", ()), *values]}


def fold(product_id: str, head: Fields | None, variants: Sequence[Fields]) -> Fields:
    """One product's fields from its own (if it has a record) and its variants'.

    It is available if it is so itself and some variant is. It borrows what it
    lacks from its variants, and without a price costs the least of them.
    """
    own = {**(head or {}), "id": product_id}
    translations = {
        language_key(one["language"]): {
            n: one.get(n, "") for n in ("id", "name", "url")
        }
        for one in variants
        if one.get("language") and one.get("name") and one.get("available", True)
    }
    if translations:
        own = borrow(own, translations=own.get("translations", {}) | translations)
    if not (variants := [one for one in variants if not one.get("language")]):
        return own
    product = borrow(own, **_lacking(own, _SHARED, variants))
    unsold = {} if own.get("available", True) else {"available": False}
    product["variants"] = variants = [
        borrow(one, **_inherited(one, product), **unsold) | {"parent": product_id}
        for one in variants
    ]
    on_sale = [variant for variant in variants if variant.get("available", True)]
    found: Fields = {} if unsold else {"available": bool(on_sale)}
    if head is None:
        found["hidden"] = all(variant.get("hidden") for variant in variants)
    if own.get("price") is None:
        prices = [one["price"] for one in on_sale or variants if one.get("price")]
        found["price"] = min(prices, key=Decimal, default=None)
    return borrow(product, **found)


def _inherited(variant: Fields, product: Fields) -> Fields:
    names = _INHERITED if variant.get("price") else (*_INHERITED, *_PRICES)
    return _lacking(variant, names, [product])


def _lacking(own: Fields, names: Sequence[str], others: Sequence[Fields]) -> Fields:
    """For each name that `own` has no value for, the first value among the others."""
    return {
        name: other[name]
        for other in reversed(others)
        for name in names
        if other.get(name) and not own.get(name)
    }
