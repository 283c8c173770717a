"""Oscar's products and orders. Ids are primary keys; UPCs and SKUs are aliases."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from typing import Any

from django.conf import settings
from django.conf.urls.i18n import is_language_prefix_patterns_used
from django.db.models import Q, QuerySet
from django.utils import translation
from oscar.core.loading import get_class, get_model
from oscar.core.thumbnails import get_thumbnailer

from shopplug.history import Line, Order
from shopplug.hooks.source import Source
from shopplug.product import Fields, Product

_PAGE = 500
_UNDONE = ("cancelled", "canceled", "refunded")


class Oscar(Source):
    def products(self) -> Iterator[list[Product]]:
        return self.families(Q())

    def families(self, which: Q) -> Iterator[list[Product]]:
        """Products with their children, priced as for a guest."""
        read = partial(
            _product, get_class("partner.strategy", "Selector")().strategy(), {}
        )
        heads = get_model("catalogue", "Product").objects.filter(which, parent=None)
        everything = heads.select_related("product_class").prefetch_related(
            "stockrecords",
            "images",
            "categories",
            "primary_recommendations",
            "attribute_values__attribute",
            "children__stockrecords",
            "children__images",
            "children__attribute_values__attribute",
        )
        return (self.each(read, page) for page in _pages(everything))

    def orders(self, since: float | None) -> Iterator[list[Order]]:
        if since is None:
            return self.orders_where(Q())
        after = datetime.fromtimestamp(since, UTC if settings.USE_TZ else None)
        changed = Q(status_changes__date_created__gte=after)
        return self.orders_where(Q(date_placed__gte=after) | changed)

    def orders_where(self, which: Q) -> Iterator[list[Order]]:
        found = get_model("order", "Order").objects.filter(which).distinct()
        whole = found.select_related("user").prefetch_related("lines__product")
        return (self.each(_order, page) for page in _pages(whole))

    def settings(self) -> dict[str, str]:
        return {
            "platform": "oscar",
            "shop_name": str(settings.OSCAR_SHOP_NAME),
            "currency": settings.OSCAR_DEFAULT_CURRENCY,
            "timezone": settings.TIME_ZONE,
            "locale": settings.LANGUAGE_CODE,
        }


def _pages(rows: QuerySet) -> Iterator[list[Any]]:
    rows = rows.order_by("pk")
    page = list(rows[:_PAGE])
    while page:
        yield page
        page = (
            list(rows.filter(pk__gt=page[-1].pk)[:_PAGE]) if len(page) == _PAGE else []
        )


def _product(strategy: Any, paths: dict[int, list[str]], head: Any) -> Product:
    """`paths` remembers each category's names, from the top down."""
    categories = [
        one
        for one in head.categories.all()
        if one.is_public and one.ancestors_are_public
    ]
    for category in categories:
        if category.pk not in paths:
            paths[category.pk] = [one.name for one in category.get_ancestors_and_self()]
    named = [paths[category.pk] for category in categories]
    path = max(named, key=len, default=[head.get_product_class().name])
    brands = (
        one for one in head.attribute_values.all() if one.attribute.code == "brand"
    )
    picked = sorted(head.primary_recommendations.all(), key=lambda one: -one.ranking)
    children = sorted(head.children.all(), key=lambda child: child.pk)
    variants = [
        Product(
            **_fields(child),
            **_offer(strategy, child),
            hidden=not child.is_public,
            options={
                one.attribute.name: str(one.value_as_text)
                for one in child.attribute_values.all()
            },
        )
        for child in children
    ]
    # A parent costs the least of its children, and without any it cannot be bought.
    offer = {"available": head.is_public and bool(variants), "price": None}
    return Product(
        **_fields(head),
        **(offer if head.is_parent else _offer(strategy, head)),
        description=head.description,
        brand=next((one.value_as_text for one in brands), ""),
        category=path[0],
        subcategory=path[-1] if path[1:] else "",
        keywords=", ".join(one[-1] for one in named if one != path),
        related=tuple(one.recommendation_id for one in picked),
        rating=head.rating,
        translations=_links(head),
        hidden=not head.is_public,
        parent=None,
        variants=tuple(variants),
    )


def _fields(product: Any) -> Fields:
    image = min(product.images.all(), key=lambda one: one.display_order, default=None)
    skus = [record.partner_sku for record in product.stockrecords.all()]
    return {
        "id": product.pk,
        "name": product.get_title(),
        "url": _link(product, settings.LANGUAGE_CODE),
        "image": _thumbnail(image.original) if image and image.original else "",
        "aliases": (product.upc or "", *skus),
    }


def _link(product: Any, language: str) -> str:
    """Under i18n_patterns it would otherwise follow whoever caused the save."""
    with translation.override(language):
        return product.get_absolute_url()


def _links(product: Any) -> dict[str, dict[str, str]]:
    if not is_language_prefix_patterns_used(settings.ROOT_URLCONF)[0]:
        return {}
    return {code: {"url": _link(product, code)} for code, _ in settings.LANGUAGES}


def _thumbnail(original: Any) -> str:
    # Each thumbnailer fails in its own way, and a bad picture must not stop a sync.
    with suppress(Exception):
        make = get_thumbnailer().generate_thumbnail
        small = make(original, size="480x480", upscale=False)
        if small.storage.exists(small.name):
            return small.url
    return original.url


def _offer(strategy: Any, product: Any) -> Fields:
    info = strategy.fetch_for_product(product)
    price, on_sale = info.price, info.availability.is_available_to_buy
    if not price.exists:
        return {"available": False, "price": None}
    return {
        "available": bool(product.is_public and on_sale),
        "price": _cents(price.incl_tax if price.is_tax_known else price.excl_tax),
        "currency": price.currency,
    }


def _cents(amount: Decimal) -> Decimal:
    """Tax is worked out to four places, and Oscar's pages show two."""
    return amount.quantize(Decimal("0.01"))


def line_of(product: Any, quantity: int, price: Decimal | None, **options: Any) -> Line:
    """Baskets and orders hold children, which are variants of their parent."""
    variant = product.pk if product.parent_id else None
    return Line(product.parent_id or product.pk, quantity, variant, price, **options)


def _order(order: Any) -> Order:
    lines = [
        line_of(line.product, line.quantity, line.unit_price_incl_tax)
        if line.product
        else Line(
            line.partner_sku or line.title,
            line.quantity,
            None,
            line.unit_price_incl_tax,
        )
        for line in order.lines.all()
    ]
    return Order(
        order.number,
        lines,
        order.date_placed.timestamp(),
        total=order.total_incl_tax,
        currency=order.currency,
        email=order.email,
        customer=order.user_id,
        basket_id=order.basket_id,
        cancelled=order.status.lower() in _UNDONE,
    )
