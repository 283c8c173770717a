"""Merchandising: what the merchant wants panels to show or leave out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from shopplug.errors import InputError
from shopplug.product import Product
from shopplug.recommendation import check_placement
from shopplug.values import as_amount, as_optional_id

ACTIONS = (
    "pin",
    "exclude",
    "boost",
    "bury",
    "never_pair",
    "price_limit",
    "brand_cap",
    "offer",
    "match",
)
STRENGTH = 10
_TARGET = ("product", "brand", "category", "keyword", "min_price", "max_price")
_PAGE = ("on_product", "on_brand", "on_category")


@dataclass(frozen=True)
class Rule:
    """Do `action` to the products that match, on the pages that match.

    Every condition that is given must hold. A category may be a subcategory.
    """

    action: str
    product: str | None = None
    brand: str | None = None
    category: str | None = None
    keyword: str | None = None
    min_price: float | None = None
    max_price: float | None = None
    #: The page: the product being viewed, or any product in the basket.
    on_product: str | None = None
    on_brand: str | None = None
    on_category: str | None = None
    placement: str | None = None
    #: boost and bury: how many times higher or lower it ranks (default STRENGTH).
    #: brand_cap: the most cards of one brand. offer: how many cards (default 2).
    amount: float | None = None
    #: price_limit: bounds as multiples of the price of the page's product.
    min_ratio: float | None = None
    max_ratio: float | None = None
    #: A date, a datetime or ISO text (UTC unless it says), kept as seconds since 1970.
    #: A date in `ends` includes that day.
    starts: Any = None
    ends: Any = None
    #: match: what must be as on the page. One of `Product.attributes`, or the brand,
    #: category or subcategory.
    attribute: str | None = None
    id: int | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        put = object.__setattr__
        put(self, "action", self.action.replace("-", "_"))
        for name in (
            "product",
            "brand",
            "category",
            "keyword",
            *_PAGE,
            "placement",
            "attribute",
        ):
            put(self, name, as_optional_id(getattr(self, name), f"A rule's {name}"))
        for name in ("min_price", "max_price", "amount", "min_ratio", "max_ratio"):
            said = name.replace("min_", "least ").replace("max_", "greatest ")
            number = as_amount(getattr(self, name), f"A rule's {said}")
            put(self, name, None if number is None else float(number))
        put(self, "starts", _as_time(self.starts, days=0))
        put(self, "ends", _as_time(self.ends, days=1))
        if self.placement:
            check_placement(self.placement)
        if fault := self._fault():
            raise InputError(fault)

    @property
    def has_target(self) -> bool:
        return any(getattr(self, name) is not None for name in _TARGET)

    @property
    def has_page(self) -> bool:
        return any(getattr(self, name) for name in _PAGE)

    @property
    def reads_prices(self) -> bool:
        bounds = self.min_price, self.max_price, self.min_ratio, self.max_ratio
        return any(bound is not None for bound in bounds)

    def _fault(self) -> str | None:
        action = self.action
        if action not in ACTIONS:
            return f"A rule's action is one of {', '.join(ACTIONS)}."
        if None not in (self.starts, self.ends) and self.ends <= self.starts:
            return "A rule must end after it starts."
        if action == "pin" and not self.product:
            return "A pin needs the product to show."
        if action == "never_pair" and not (self.has_target and self.has_page):
            return (
                "Keeping things apart takes two sides: products, and a page for them."
            )
        if action == "offer" and not (self.has_target and self.has_page):
            return "An offer takes two sides: products, and a page for them."
        if action == "offer" and self.amount is not None and self.amount < 1:
            return "The amount to offer is a number of cards, from 1."
        if (action == "match") != bool(self.attribute):
            return (
                "match needs an attribute, such as size, and no other rule takes one."
            )
        if action == "price_limit" and not (self.min_ratio or self.max_ratio):
            return "A price limit needs a least or a greatest ratio, such as 0.5 or 2."
        if action == "brand_cap" and (self.amount or 0) < 1:
            return "A brand cap needs an amount: the most cards of one brand."
        if action in ("exclude", "boost", "bury") and not self.has_target:
            return "This rule needs a product, brand, category, keyword or price."
        if action in ("boost", "bury") and self.amount is not None and self.amount <= 1:
            return f"The amount to {action} by must be above 1."
        return None

    def is_active(self, now: float) -> bool:
        return (self.starts or 0) <= now and (self.ends is None or now < self.ends)

    def __str__(self) -> str:
        return self._in_words(UTC)

    def describe(
        self, find: Callable[[str], Product | None], zone: tzinfo, matches: int
    ) -> str:
        """The rule in words, with its products' names and how many it matches."""
        names: dict[str, Any] = {}
        for side in ("product", "on_product"):
            some_id = getattr(self, side)
            if some_id and (product := find(some_id)):
                # Only a pin tells variants apart.
                pinned = (self.action, side) == ("pin", "product")
                named = (pinned and product.variant(some_id)) or product
                names[side] = f"“{named.name[:200] or some_id}”"
        said = replace(self, **names)._in_words(zone).replace("product “", "“")
        reach = {0: "nothing", 1: "1 product"}.get(matches, f"{matches:,} products")
        return f"{said} (matches {reach} on sale)"

    def _in_words(self, zone: tzinfo) -> str:
        """The rule as a merchant would say it."""
        target = self._words(
            product="product {}",
            brand="brand {}",
            category="category {}",
            keyword='products matching "{}"',
            min_price="priced from {:g}",
            max_price="priced up to {:g}",
        )
        page = self._words(
            on_product="product {}", on_brand="brand {}", on_category="category {}"
        )
        ratios = self._words(min_ratio="at least {:g}", max_ratio="at most {:g}")
        times = f"{self.amount or STRENGTH:g}"
        said = {
            "pin": f"Pin {target}",
            "exclude": f"Exclude {target}",
            "boost": f"Boost {target} {times} times",
            "bury": f"Bury {target} {times} times",
            "never_pair": f"Never pair {target}",
            "price_limit": f"Keep {target or 'prices'} {ratios} times the page's price",
            "brand_cap": f"Show at most {times} of {target or 'one brand'}",
            "offer": f"Offer {target}",
            "match": f"Match {target or 'cards'} to the page's {self.attribute}",
        }[self.action]
        if page:
            said += (
                f" {'with' if self.action in ('never_pair', 'offer') else 'on'} {page}"
            )
        if self.placement:
            said += f" in {self.placement} panels"
        for word, at in (("from", self.starts), ("until", self.ends)):
            if at is not None:
                said += f" {word} {datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M %Z}"
        return said

    def _words(self, **forms: str) -> str:
        given = ((form, getattr(self, name)) for name, form in forms.items())
        return ", ".join(form.format(v) for form, v in given if v is not None)


def dated(fields: dict[str, Any], zone: tzinfo) -> dict[str, Any]:
    """A rule's fields as a merchant typed them, with dates in the shop's zone."""
    days = {"starts": 0, "ends": 1}
    return fields | {k: _as_time(fields.get(k), days[k], zone) for k in days}


def _as_time(value: Any, days: int, zone: tzinfo = UTC) -> float | None:
    if value is None or isinstance(value, float | int):
        return value
    if isinstance(value, str):
        if not value:
            return None
        try:
            value = (date if len(value) <= 10 else datetime).fromisoformat(value)
        except ValueError:
            raise InputError(
                f"Write a date as 2030-12-24, not {value!r:.80}."
            ) from None
    if not isinstance(value, datetime):
        value = datetime.combine(min(value, date(9000, 1, 1)) + timedelta(days), time())
    return value.replace(tzinfo=value.tzinfo or zone).timestamp()
