"""A product as a shopper is shown it: in a panel, an email or the API."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from shopplug.phrases import phrases, reason
from shopplug.product import Product
from shopplug.recommendation import Recommendation
from shopplug.settings import Settings
from shopplug.widget import display


class Card(NamedTuple):
    """Text that is missing is ""."""

    product: Product
    name: str
    url: str
    image: str
    amount: Decimal | None
    currency: str
    #: The amount as the shopper's locale writes it.
    price: str
    add_url: str
    cart_id: str
    source: str
    reason: str

    def as_json(self) -> dict[str, Any]:
        same = ("name", "currency", "url", "image", "add_url", "source", "reason")
        return {
            "id": self.product.id,
            "price": None if self.amount is None else f"{self.amount:f}",
            "price_text": self.price,
            **{name: getattr(self, name) for name in same},
        }


class CardMaker:
    """Makes cards in one language. Given a currency, it shows no other's prices."""

    def __init__(
        self, settings: Settings, locale: str | None, currency: str | None = None
    ) -> None:
        self._settings, self._currency = settings, (currency or "").upper()
        self.locale = display.known_locale(locale, settings.locale)
        self.words = phrases(self.locale, settings.phrases)

    def cards(self, found: Iterable[Recommendation]) -> list[Card]:
        return [self.card(one.product, one.source, one.because) for one in found]

    def card(self, product: Product, source: str = "", because: str = "") -> Card:
        settings, words = self._settings, self.words
        currency = (product.currency or settings.currency or self._currency).upper()
        amount = product.price if self._currency in ("", currency) else None
        return Card(
            product,
            product.name or product.id,
            display.product_url(product, settings),
            display.image_url(product, settings),
            amount,
            currency,
            display.money(amount, currency, self.locale),
            display.add_url(product, settings),
            display.cart_id(product),
            source,
            source and reason(words, source, because or words["panel.this_product"]),
        )
