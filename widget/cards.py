"""A product as a shopper is shown it: in a panel, an email or the API."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from shopplug.phrases import phrases, reason
from shopplug.product import Product
from shopplug.recommendation import Recommendation
from shopplug.settings import Settings
from shopplug.widget import display

#: With more variants for sale than this, a shopper chooses on the product's page.
MAX_CHOICES = 100


class Choice(NamedTuple):
    """What an add button puts in the basket: a variant, or a product with none."""

    variant: str | None
    cart_id: str
    label: str
    amount: Decimal | None
    price: str
    add_url: str
    #: ADD_FIELDS, filled in.
    fields: dict[str, str]


class Card(NamedTuple):
    """Text that is missing is ""."""

    product: Product
    name: str
    url: str
    image: str
    #: The least that the product costs.
    amount: Decimal | None
    currency: str
    #: Some variants cost more.
    is_range: bool
    #: The amount as the shopper's locale writes it, with "from" before a range.
    price: str
    #: Empty without ADD_URL.
    choices: tuple[Choice, ...]
    #: Both are empty where a variant must be chosen first.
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
        currency = self._currency or (product.currency or settings.currency).upper()
        for_sale = [v for v in product.variants if v.available and not v.hidden]
        for_sale = for_sale or [product]
        amounts = {self._amount(one, currency) for one in for_sale} - {None}
        amount = min(amounts, default=None)  # type: ignore[type-var]
        price = display.money(amount, currency, self.locale)
        choices: tuple[Choice, ...] = ()
        if settings.add_url and len(for_sale) <= MAX_CHOICES:
            choices = tuple(self._choice(product, one, currency) for one in for_sale)
        is_simple = len(product.variants) < 2
        return Card(
            product=product,
            name=product.name or product.id,
            url=display.product_url(product, settings, self.locale),
            image=display.image_url(product, settings),
            amount=amount,
            currency=currency,
            is_range=len(amounts) > 1,
            price=words["buy.from"].replace("{price}", price)
            if len(amounts) > 1
            else price,
            choices=choices,
            add_url=choices[0].add_url if choices and is_simple else "",
            cart_id=_cart_id(product, for_sale[0]) if is_simple else "",
            source=source,
            reason=source
            and reason(words, source, because or words["panel.this_product"]),
        )

    def _amount(self, product: Product, currency: str) -> Decimal | None:
        own = (product.currency or self._settings.currency).upper()
        return product.price if own in ("", currency) else None

    def _choice(self, product: Product, one: Product, currency: str) -> Choice:
        settings, amount = self._settings, self._amount(one, currency)
        variant, cart_id = None if one is product else one.id, _cart_id(product, one)
        values = {"id": cart_id, "product": product.id, "variant": variant or ""}
        return Choice(
            variant,
            cart_id,
            variant_label(product, one) if variant else "",
            amount,
            display.money(amount, currency, self.locale),
            display.address(settings.add_url, values, settings, self.locale),
            {name: display.fill(text, values) for name, text in settings.add_fields},
        )


def variant_label(product: Product, variant: Product) -> str:
    """What tells a variant from its siblings, such as `Blue / M`."""
    return variant.name.replace(product.name, "", 1).strip(" ,-–/") or variant.id


def _cart_id(product: Product, one: Product) -> str:
    shared = product.cart_id if len(product.variants) < 2 else ""
    return one.cart_id or shared or one.id
