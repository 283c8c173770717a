"""A product as a shopper is shown it: in a panel, an email or the API."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from shopplug.phrases import phrases, reason
from shopplug.product import Product, language_key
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
    regular_price: str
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
    #: Only during a sale.
    regular_price: str
    #: Such as `★ 4.5 (12)`, and the same for a screen reader.
    stars: str
    rating_text: str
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
            "regular_price_text": self.regular_price,
            "rating": self.product.rating,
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

    def cards(
        self, found: Iterable[Recommendation], seeds: Iterable[Product] = ()
    ) -> list[Card]:
        """`seeds` are the products that the reasons may name."""
        names = {seed.name: self._translated(seed)[0] for seed in seeds}
        return [
            self.card(one.product, one.source, names.get(one.because, one.because))
            for one in found
        ]

    def card(self, product: Product, source: str = "", because: str = "") -> Card:
        settings, words = self._settings, self.words
        currency = self._currency or (product.currency or settings.currency).upper()
        for_sale = [v for v in product.variants if v.available and not v.hidden]
        for_sale = for_sale or [product]
        offers = [one.price_in(currency, settings.currency) for one in for_sale]
        priced = [offer for offer in offers if offer[0] is not None]
        amount, regular = min(priced, key=lambda o: o[0] or 0, default=(None, None))
        is_range = any(offer[0] != amount for offer in priced)
        price = display.money(amount, currency, self.locale)
        name, url = self._translated(product)
        rating = display.rating(product.rating, self.locale) if product.rating else ""
        reviews = f" ({product.rating_count})" if product.rating_count else ""
        choices: tuple[Choice, ...] = ()
        addable = product.addable and all(one.addable for one in for_sale)
        if settings.add_url and addable and len(for_sale) <= MAX_CHOICES:
            choices = tuple(self._choice(product, one, currency) for one in for_sale)
        is_simple = len(product.variants) < 2
        return Card(
            product=product,
            name=name,
            url=display.page_url(
                product.parent or product.id, url, settings, self.locale
            ),
            image=display.image_url(product, settings),
            amount=amount,
            currency=currency,
            is_range=is_range,
            price=words["buy.from"].replace("{price}", price) if is_range else price,
            regular_price=display.money(regular, currency, self.locale),
            stars=rating and f"★ {rating}{reviews}",
            rating_text=rating and words["buy.rated"].replace("{rating}", rating),
            choices=choices,
            add_url=choices[0].add_url if choices and is_simple else "",
            cart_id=_cart_id(product, for_sale[0]) if is_simple else "",
            source=source,
            reason=source
            and reason(words, source, because or words["panel.this_product"]),
        )

    def _translated(self, product: Product) -> tuple[str, str]:
        """Its name and address in the page's language, as far as it has them."""
        name, url = product.name or product.id, product.url
        if not (translations := product.translations):
            return name, url
        key = language_key(self.locale)
        found = translations.get(key) or translations.get(key.partition("-")[0], {})
        return found.get("name") or name, found.get("url") or url

    def _choice(self, product: Product, one: Product, currency: str) -> Choice:
        settings = self._settings
        amount, regular = one.price_in(currency, settings.currency)
        variant, cart_id = None if one is product else one.id, _cart_id(product, one)
        values = {"id": cart_id, "product": product.id, "variant": variant or ""}
        return Choice(
            variant,
            cart_id,
            variant_label(product, one) if variant else "",
            amount,
            display.money(amount, currency, self.locale),
            display.money(regular, currency, self.locale),
            display.address(settings.add_url, values, settings, self.locale),
            {name: display.fill(text, values) for name, text in settings.add_fields},
        )


def variant_label(product: Product, variant: Product) -> str:
    """What tells a variant from its siblings, such as `Blue / M`."""
    rest = variant.name.replace(product.name, "", 1).strip(" ,-–/")
    return " / ".join(variant.options.values()) or rest or variant.id


def _cart_id(product: Product, one: Product) -> str:
    shared = product.cart_id if len(product.variants) < 2 else ""
    return one.cart_id or shared or one.id
