"""A product, and how its variants fold into it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any

from shopplug.values import as_amount, as_id, as_optional_id, as_time


@dataclass(frozen=True, slots=True)
class Product:
    """Something the shop sells. Only `id` is needed.

    A variant is a Product too: it names its `parent`, or sits in the parent's
    `variants`, which then lists all of them.
    """

    id: str
    name: str = ""
    description: str = ""
    keywords: str = ""
    brand: str = ""
    category: str = ""
    subcategory: str = ""
    price: Decimal | None = None
    currency: str = ""
    url: str = ""
    image: str = ""
    #: A shopper can buy it now: published, and in stock or on backorder.
    available: bool = True
    parent: str | None = None
    #: For sale by direct link only, so never recommended.
    hidden: bool = False
    #: SKUs and platform ids that mean this product too.
    aliases: tuple[str, ...] = ()
    #: Hand-picked products, best first. They act as pins.
    related: tuple[str, ...] = ()
    #: What the platform's add-to-basket call takes, where that is not `id`.
    cart_id: str = ""
    #: Any other columns of the file, such as a theme.
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)
    #: When the platform last changed it. An older copy never replaces a newer one.
    updated_at: float | None = None
    variants: tuple[Product, ...] = ()
    #: It has left the catalogue, so it is neither available nor shown.
    withdrawn: bool = False
    #: Values that are not its own, but follow from its variants or its parent.
    borrowed: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    #: The fields that were passed. Saving leaves the others as they are stored.
    given: frozenset[str] = field(init=False, repr=False, compare=False)

    def __new__(cls, *args: Any, **named: Any) -> Product:
        product = object.__new__(cls)
        passed = FIELDS[: len(args)] + tuple(named)
        given = _GIVEN.get(passed) or _GIVEN.setdefault(passed, frozenset(passed))
        object.__setattr__(product, "given", given)
        return product

    def __post_init__(self) -> None:
        put = object.__setattr__
        put(self, "id", as_id(self.id))
        put(self, "price", as_amount(self.price, f"The price of {self.id}"))
        if self.parent is not None:
            parent = as_optional_id(self.parent, "A parent id")
            put(self, "parent", None if parent == self.id else parent)
        for name in TEXT_FIELDS:
            if type(text := getattr(self, name)) is not str:
                put(self, name, _as_text(text))
        for name in ("aliases", "related"):
            if (ids := getattr(self, name)) != ():
                ids = [ids] if isinstance(ids, str | int) else ids or ()
                put(self, name, tuple(as_id(one) for one in ids if one != ""))
        if type(self.variants) is not tuple:
            put(self, "variants", tuple(self.variants))
        if self.attributes != {}:
            given = (self.attributes or {}).items()
            put(self, "attributes", {str(k): _as_text(text) for k, text in given})
        for name in ("available", "hidden"):
            put(self, name, bool(getattr(self, name)))
        if self.updated_at is not None:
            put(self, "updated_at", as_time(self.updated_at, "updated_at"))

    def own(self) -> Fields:
        """The fields to save. A product that was read and saved again changes none."""
        fields = {name: getattr(self, name) for name in sorted(self.given - _APART)}
        if not self.borrowed:
            return fields
        was = Product(self.id, **self.borrowed)
        return {
            name: value
            for name, value in fields.items()
            if name not in self.borrowed or value != getattr(was, name)
        }

    def revised(self, **changes: Any) -> Product:
        """A copy with some fields changed, and still only the given ones to save."""
        return Product(**{name: getattr(self, name) for name in self.given} | changes)

    def variant(self, some_id: str) -> Product | None:
        """The variant with this id, SKU or platform id."""
        for variant in self.variants:
            if some_id == variant.id or some_id in variant.aliases:
                return variant
        return None


FIELDS = tuple(f.name for f in fields(Product) if f.init and f.name != "borrowed")
_APART = {"parent", "variants", "updated_at", "withdrawn", "borrowed"}
TEXT_FIELDS = tuple(f.name for f in fields(Product) if f.type == "str")[1:]
_GIVEN: dict[tuple[str, ...], frozenset[str]] = {}
_SHARED = (*(name for name in TEXT_FIELDS if name != "cart_id"), "attributes")
_INHERITED = ("name", "price", "currency", "url", "image")

Fields = dict[str, Any]


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def product_from(fields: Fields) -> Product:
    """A product from its fields as JSON has them."""
    if "variants" in fields:
        fields = fields | {"variants": tuple(map(product_from, fields["variants"]))}
    if "borrowed" in fields:
        fields = fields | {
            "borrowed": {name: fields[name] for name in fields["borrowed"]}
        }
    return Product(**fields)


def borrow(own: Fields, **values: Any) -> Fields:
    """Fields with some values put over them, which `borrowed` names."""
    return {**own, **values, "borrowed": [*own.get("borrowed", ()), *values]}


def fold(product_id: str, head: Fields | None, variants: Sequence[Fields]) -> Fields:
    """One product's fields from its own (if it has a record) and its variants'.

    It is available if it is so itself and some variant is. It borrows what it
    lacks from its variants, and without a price costs the least of them.
    """
    own = {**(head or {}), "id": product_id}
    if not variants:
        return own
    product = borrow(own, **_lacking(own, _SHARED, variants))
    unsold = {} if own.get("available", True) else {"available": False}
    product["variants"] = variants = [
        borrow(one, **_lacking(one, _INHERITED, [product]), **unsold)
        | {"parent": product_id}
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


def _lacking(own: Fields, names: Sequence[str], others: Sequence[Fields]) -> Fields:
    """For each name that `own` has no value for, the first value among the others."""
    return {
        name: other[name]
        for other in reversed(others)
        for name in names
        if other.get(name) and not own.get(name)
    }
