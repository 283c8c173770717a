"""What a reminder offers, from the stock and prices of this moment."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import get_currency_precision

from shopplug.history import SESSION_GAP, Line
from shopplug.product import Product
from shopplug.recommendation import Recommendation
from shopplug.shop import Shop
from shopplug.store import addresses, baskets, events, orders
from shopplug.store.baskets import Basket
from shopplug.store.customers import BY_ADDRESS
from shopplug.values import Id, as_optional_id
from shopplug.widget.display import known_locale

#: An email lists this many lines and counts the rest.
SHOWN_LINES = 12
COMPLEMENTS = 4
_WORD = re.compile(r"\w+")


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
    def options(self) -> str:
        """What the shopper chose or typed, where the name does not say it already."""
        said, found = set(_WORD.findall(self.name.casefold())), dict[str, object]()
        for name, value in {**self.chosen.options, **self.line.options}.items():
            plain = isinstance(value, str | int | float) and not name.startswith("_")
            if plain and not said.issuperset(_WORD.findall(str(value).casefold())):
                # WooCommerce calls a size `attribute_pa_size`.
                label = name.removeprefix("attribute_").removeprefix("pa_")
                found.setdefault(label.replace("_", " ").capitalize(), value)
        return ", ".join(f"{label}: {value}" for label, value in found.items())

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
        if not basket or orders.is_echo(db, basket, shop.clock()):
            return None
    return reminder_of(shop, basket)


def restored_address(shop: Shop, visitor: Id | None) -> str | None:
    """The address to offer at checkout, if the visitor's basket was restored."""
    with shop.store.read() as db:
        basket = baskets.current(db, as_optional_id(visitor, "A visitor"))
        key = basket.address_key if basket and basket.restored_at else None
        return addresses.recipient(db, key).email


def reminder_of(shop: Shop, basket: Basket) -> Reminder | None:
    plain = contents(shop, basket)
    if not is_worth_it(plain.items):
        return None
    items, taken = list(plain.items), [item.product.id for item in plain.items]
    with shop.store.read() as db:
        taken += events.removed(db, basket.visitor, basket.updated_at - SESSION_GAP)
    for at, item in enumerate(items[:SHOWN_LINES]):
        if not item.available:
            for card in shop.recommend(
                item.chosen.id, 1, kind="replacement", exclude=taken, placement="email"
            ):
                items[at] = replace(item, substitute=card.product)
                taken.append(card.product.id)
    # The mail goes to this address, so only that address's past may show in it.
    customer = basket.address_key and BY_ADDRESS + basket.address_key
    cards = shop.recommend_for_basket(
        plain.lines, COMPLEMENTS, exclude=taken, placement="email", customer=customer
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
    return is_worth_it(_items(shop, basket))


def is_worth_it(items: Iterable[Item]) -> bool:
    """A free sample is no reason to write."""
    return any(item.available and item.price != 0 for item in items)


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
            chosen, price = variant or product, line.price if basket.signed else None
            listed = price_in(basket.currency, chosen, default)
            was = Decimal(basket.listed.get(ids[0]) or 0)
            if price is None:
                price = listed
            elif was and chosen.price not in (None, was) and price != listed:
                # The shop's price has its tax and currency, and moves as ours has.
                exact = Decimal(1).scaleb(
                    -get_currency_precision(basket.currency or default)
                )
                price = (price * (chosen.price or 0) / was).quantize(
                    exact, ROUND_HALF_UP
                )
            yield Item(line, product, variant, price)
