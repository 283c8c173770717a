"""What a reminder offers, from the stock and prices of this moment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from shopplug.history import Line
from shopplug.product import Product
from shopplug.recommendation import Recommendation
from shopplug.shop import Shop
from shopplug.store import baskets
from shopplug.store.baskets import Basket
from shopplug.widget.display import known_locale

#: An email lists this many lines and counts the rest.
SHOWN_LINES = 12
COMPLEMENTS = 4


@dataclass(frozen=True)
class Item:
    """A line of the basket as the catalogue now has it."""

    line: Line
    product: Product
    variant: Product | None
    #: For one unit, in the basket's currency. None if that is not known.
    price: Decimal | None
    #: Offered in its place when it has sold out.
    substitute: Product | None = None

    @property
    def chosen(self) -> Product:
        return self.variant or self.product

    @property
    def available(self) -> bool:
        return self.chosen.available

    @property
    def amount(self) -> Decimal | None:
        return None if self.price is None else self.price * self.line.quantity

    @property
    def name(self) -> str:
        """A variant may be named in full, or by no more than its size or colour."""
        whole, part = self.product.name, self.chosen.name
        if whole.casefold() in part.casefold():
            return part or self.chosen.id
        return f"{whole} – {part}"


@dataclass(frozen=True)
class Reminder:
    """The content of a reminder, for shopplug's email or for one of your own."""

    #: The basket's number, which its restore link holds.
    basket: int
    items: list[Item]
    recommendations: list[Recommendation]
    locale: str
    currency: str

    @property
    def lines(self) -> list[Line]:
        """What can still be bought."""
        return [item.line for item in self.items if item.available]

    @property
    def total(self) -> Decimal | None:
        """Of what can still be bought. None unless every price is known."""
        amounts = [item.amount for item in self.items if item.available]
        return None if None in amounts else sum(filter(None, amounts), Decimal(0))


def reminder_for(shop: Shop, visitor: str | None) -> Reminder | None:
    """For a visitor's open basket, or None if it has nothing to buy. Sends nothing."""
    with shop.store.read() as db:
        basket = baskets.current(db, visitor)
    return reminder_of(shop, basket) if basket else None


def reminder_of(shop: Shop, basket: Basket) -> Reminder | None:
    plain = contents(shop, basket)
    if not plain.lines:
        return None
    items, taken = list(plain.items), [item.product.id for item in plain.items]
    for at, item in enumerate(items[:SHOWN_LINES]):
        if not item.available:
            for card in shop.recommend(
                item.chosen.id, 1, kind="replacement", exclude=taken, placement="email"
            ):
                items[at] = replace(item, substitute=card.product)
                taken.append(card.product.id)
    cards = shop.recommend_for_basket(
        plain.lines, COMPLEMENTS, exclude=taken, placement="email"
    )
    return replace(plain, items=items, recommendations=cards)


def contents(shop: Shop, basket: Basket) -> Reminder:
    """The basket alone, without substitutes or complements."""
    items = list(_items(shop, basket))
    listed = (
        next((item.chosen.currency for item in items), "") or shop.settings.currency
    )
    currency = (basket.currency or listed).upper()
    locale = known_locale(basket.locale, shop.settings.locale)
    return Reminder(basket.id, items, [], locale, currency)


def can_be_bought(shop: Shop, basket: Basket) -> bool:
    return any(item.available for item in _items(shop, basket))


def price_in(currency: str | None, product: Product, default: str) -> Decimal | None:
    """The catalogue's price, unless it is in another currency."""
    wanted = (currency or product.currency or default).upper()
    return product.price_in(wanted, default)[0]


def _items(shop: Shop, basket: Basket) -> Iterator[Item]:
    """A line that the catalogue does not know is left out: it may be anything."""
    default = shop.settings.currency
    for line in basket.lines:
        ids = [one for one in (line.variant, line.product_id) if one]
        if product := next(filter(None, map(shop.product, ids)), None):
            variant = next(filter(None, map(product.variant, ids)), None)
            price = price_in(basket.currency, variant or product, default)
            if price is None and basket.signed:
                price = line.price
            yield Item(line, product, variant, price)
