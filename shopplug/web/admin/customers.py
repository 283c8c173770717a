"""A customer's own panels, as they would see them."""

from flask import Response, request

from shopplug.values import as_optional_id
from shopplug.web.admin.pages import field, page
from shopplug.web.site import current_shop

PANELS = {"for_you": "For you", "buy_again": "Buy again"}


def look_up() -> Response:
    """By POST, which keeps an address out of logs and the browser's history."""
    shop = current_shop()
    asked = field("customer") if request.method == "POST" else None
    customer = as_optional_id(asked and asked[:255], "A customer")
    return page(
        "customers",
        customer=customer,
        remembered=shop.settings.remember_customers,
        orders=shop.ranker.orders_known(customer) if customer else 0,
        panels={
            label: shop.explain(kind=kind, customer=customer, placement="home")
            for kind, label in PANELS.items()
            if customer
        },
    )
