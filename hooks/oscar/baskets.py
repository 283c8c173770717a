"""Oscar's baskets as lines, and lines put back into a basket."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import get_language
from oscar.core.loading import get_model

from shopplug.history import Line
from shopplug.hooks.oscar.source import line_of
from shopplug.phrases import phrases


def lines_of(basket: Any) -> list[Line]:
    if basket.pk is None:
        return []
    rows = basket.lines.select_related("product").prefetch_related("attributes__option")
    return [
        line_of(
            row.product,
            row.quantity,
            row.price_incl_tax or row.price_excl_tax,
            options={one.option.code: one.value for one in row.attributes.all()},
        )
        for row in rows.order_by("pk")
    ]


def restore(request: HttpRequest, lines: Sequence[Line]) -> str:
    """Top this browser's basket up to the lines, as far as stock allows.

    Doing it twice adds nothing, and nobody is signed in.
    """
    basket = request.basket
    held = {_choice(line): line.quantity for line in lines_of(basket)}
    products = get_model("catalogue", "Product").objects.public()
    for line in lines:
        some_id = line.variant or line.product_id
        product = products.filter(pk=some_id).first() if some_id.isdecimal() else None
        if product is None or (product.is_child and not product.parent.is_public):
            continue
        info = basket.strategy.fetch_for_product(product)
        if not (info.availability.is_available_to_buy and info.price.exists):
            continue
        limits = [line.quantity - held.get(_choice(line), 0)]
        if (stock := getattr(info.availability, "num_available", None)) is not None:
            limits.append(stock - basket.product_quantity(product))
        if (room := basket.max_allowed_quantity()[0]) is not None:
            limits.append(room)
        if min(limits) > 0 and basket.currency in (None, info.price.currency):
            known = get_model("catalogue", "Option").objects.filter(
                code__in=line.options
            )
            options = [
                {"option": one, "value": line.options[one.code]} for one in known
            ]
            basket.add_product(product, min(limits), options)
    held = {_choice(line): line.quantity for line in lines_of(basket)}
    whole = all(held.get(_choice(line), 0) >= line.quantity for line in lines)
    said = "restored" if whole else "partly_restored" if held else "nothing"
    words = phrases(get_language() or "en", {})
    messages.info(request, words[f"page.{said}"], fail_silently=True)
    return reverse("basket:summary")


def _choice(line: Line) -> str:
    return repr((line.product_id, line.variant, sorted(line.options.items())))
