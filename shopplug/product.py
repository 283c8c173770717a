"""A product, and its fields as JSON has them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from decimal import Decimal
from functools import lru_cache
from operator import is_not
from typing import Any

from shopplug.errors import InputError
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
    #: What it costs outside a sale. Cards strike it out beside a lower `price`.
    regular_price: Decimal | None = None
    #: `price` holds between these times, and `regular_price` before and after.
    sale_starts: float | None = None
    sale_ends: float | None = None
    #: The same two prices in other currencies, by code.
    prices: Mapping[str, Decimal] = field(default_factory=dict, hash=False)
    regular_prices: Mapping[str, Decimal] = field(default_factory=dict, hash=False)
    #: What sets a variant apart, such as {"Size": "M"}.
    options: Mapping[str, str] = field(default_factory=dict, hash=False)
    #: Out of 5, and from how many reviews.
    rating: float | None = None
    rating_count: int = 0
    #: Its `name` and `url` in other languages, such as {"de": {"name": "Becher"}}.
    translations: Mapping[str, Mapping[str, str]] = field(
        default_factory=dict, hash=False
    )
    #: With `parent`: this is no variant, but the parent's translation.
    language: str = ""
    #: False where its page asks for more, such as an engraving. Cards then only link.
    addable: bool = True
    #: The platform last counted none of it. If it sells even so, stock is not tracked.
    none_counted: bool = False
    #: It has left the catalogue, so it is neither available nor shown.
    withdrawn: bool = False
    #: Values that are not its own, but follow from its variants or its parent.
    borrowed: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    #: The fields that were passed. Saving leaves the others as they are stored.
    given: frozenset[str] = field(init=False, repr=False, compare=False)

    def __new__(cls, *args: Any, **named: Any) -> Product:
        product = object.__new__(cls)
        object.__setattr__(product, "given", _given(FIELDS[: len(args)] + tuple(named)))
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
        for name in self.given.intersection(_CHECKS):
            put(self, name, _CHECKS[name](getattr(self, name), name))

    def price_in(
        self, currency: str, default: str = ""
    ) -> tuple[Decimal | None, Decimal | None]:
        """The price and, during a sale, the regular one. Nothing is ever converted.

        `default` is the currency of a product that names none.
        """
        if currency in self.prices:
            price, regular = self.prices[currency], self.regular_prices.get(currency)
        elif self.price is None or (self.currency or default).upper() not in (
            "",
            currency,
        ):
            return None, None
        else:
            price, regular = self.price, self.regular_price
        return price, regular if regular and regular > price else None

    def at(self, now: float) -> Product:
        """With the prices of that moment: a sale's only between its dates."""
        if not self.sale_times():
            return self
        changes: Fields = {}
        variants = tuple([variant.at(now) for variant in self.variants])
        if any(map(is_not, variants, self.variants)) and "price" in self.borrowed:
            on_sale = [one for one in variants if one.available] or variants
            prices = [one.price for one in on_sale if one.price is not None]
            changes["price"] = min(prices, default=None)
        if not (self.sale_starts or 0) <= now < (self.sale_ends or math.inf):
            changes = {"price": self.regular_price, "regular_price": None}
            changes |= (
                {"prices": {**self.prices, **self.regular_prices}}
                if self.prices
                else {}
            )
        if not changes and not any(map(is_not, variants, self.variants)):
            return self
        family: Fields = {"variants": variants} if variants else {}
        return self.revised(**changes, **family, borrowed={**self.borrowed, **changes})

    def sale_times(self) -> list[float]:
        """When its price, or a variant's, changes by itself."""
        if not (self.variants or self.sale_starts or self.sale_ends):
            return []
        family = (self, *self.variants)
        return [at for one in family for at in (one.sale_starts, one.sale_ends) if at]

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
#: Products with the same fields share one set of their names.
_given = lru_cache(4_096)(frozenset[str])
_DEFAULTS = {f.name: f.default for f in fields(Product)}
_MAPPINGS = [f.name for f in fields(Product) if f.default_factory is not MISSING]
_SETTERS = [vars(Product)[name].__set__ for name in _DEFAULTS]
#: These say what a price is reduced from and when, so they go where that price goes.
SALE = ("regular_price", "sale_starts", "sale_ends")

Fields = dict[str, Any]


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _optional_time(value: object, what: str) -> float | None:
    return None if value is None else as_time(value, what)


def _mapping(value: Any, what: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping | None):
        raise InputError(f"{what} must be a dict, not {value!r:.80}.")
    return value or {}


def _amounts(value: Any, what: str) -> Fields:
    pairs = _mapping(value, what).items()
    amounts = {str(code).upper(): as_amount(one, what) for code, one in pairs}
    return {code: one for code, one in amounts.items() if one is not None}


def _texts(value: Any, what: str) -> dict[str, str]:
    return {str(name): _as_text(one) for name, one in _mapping(value, what).items()}


def _translations(value: Any, what: str) -> Fields:
    pairs = _mapping(value, what).items()
    return {language_key(code): _texts(one, what) for code, one in pairs}


def language_key(locale: str) -> str:
    return str(locale).lower().replace("_", "-")


def _rating(value: Any, what: str) -> float | None:
    if (rating := as_amount(value, what)) and rating > 5:
        raise InputError(f"A rating is out of 5, so it cannot be {rating}.")
    return float(rating) if rating else None


#: How each of the rarer fields is checked, if it was given.
_CHECKS: dict[str, Callable[[Any, str], object]] = {
    "updated_at": _optional_time,
    "sale_starts": _optional_time,
    "sale_ends": _optional_time,
    "regular_price": as_amount,
    "prices": _amounts,
    "regular_prices": _amounts,
    "options": _texts,
    "rating": _rating,
    "rating_count": lambda value, what: int(as_amount(value, what) or 0),
    "translations": _translations,
}
#: The fields of types that JSON lacks.
_FROM_JSON: dict[str, Callable[[Any, str], object]] = {
    "price": as_amount,
    "regular_price": as_amount,
    "prices": _amounts,
    "regular_prices": _amounts,
    "aliases": lambda ids, _: tuple(ids),
    "related": lambda ids, _: tuple(ids),
}


def merged(stored: Fields, given: Fields) -> Fields:
    """An update changes what it names. A new price also ends the old one's sale."""
    if given.get("price", stored.get("price")) != stored.get("price"):
        ended = {*SALE, "regular_prices"}
        if regular := stored.get("regular_prices"):
            stored = stored | {"prices": stored.get("prices", {}) | regular}
        stored = {name: one for name, one in stored.items() if name not in ended}
    return stored | given


def product_from(fields: Fields) -> Product:
    return Product(**_unfolded(fields, product_from))


def stored_product(fields: Fields) -> Product:
    """As `product_from`, but quicker: what was saved has been checked."""
    values: Fields = _DEFAULTS | {name: {} for name in _MAPPINGS}
    values |= _unfolded(fields, stored_product)
    for name in fields.keys() & _FROM_JSON:
        values[name] = _FROM_JSON[name](values[name], name)
    values["given"] = _given(tuple(fields))
    product = object.__new__(Product)
    for put, value in zip(_SETTERS, values.values(), strict=True):
        put(product, value)
    return product


def _unfolded(fields: Fields, read: Callable[[Fields], Product]) -> Fields:
    if "variants" in fields:
        fields = fields | {"variants": tuple(map(read, fields["variants"]))}
    if "borrowed" in fields:
        borrowed = {name: fields[name] for name in fields["borrowed"]}
        fields = fields | {"borrowed": borrowed}
    return fields
