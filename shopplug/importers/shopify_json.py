"""Shopify's JSON in the shop's words: webhooks, REST and the public products.json.

Each function raises InputError for a payload of another shape.
"""

import hashlib
from collections.abc import Iterable

from shopplug.errors import InputError
from shopplug.history import Line, Order, as_lines
from shopplug.importers.dates import iso_time
from shopplug.importers.payloads import Payload, card_mark, text, translation
from shopplug.product import Fields, Product
from shopplug.values import MAX_ID_LENGTH, as_id

_NO_OPTIONS = "Default Title"


def variant_key(handle: str, options: Iterable[str]) -> str:
    """A variant's id in the product CSV, which has no other. An alias in JSON."""
    key = f"{handle}:{'/'.join(filter(None, options)) or _NO_OPTIONS}"
    fits = len(key) <= MAX_ID_LENGTH
    return key if fits else hashlib.sha256(key.encode()).hexdigest()


def variant_name(title: str, options: Iterable[str]) -> str:
    """As Shopify writes it on an order line."""
    chosen = " / ".join(one for one in options if one and one != _NO_OPTIONS)
    return f"{title} - {chosen}" if title and chosen else title


def named_options(names: Iterable[str], values: Iterable[str]) -> dict[str, str]:
    pairs = zip(names, values, strict=False)
    return {name: value for name, value in pairs if value not in ("", _NO_OPTIONS)}


def number_in(gid: str) -> str:
    """The number in an id such as gid://shopify/Product/123."""
    return gid.rpartition("/")[2]


@translation("a Shopify product")
def product(payload: Payload, *, currency: str = "") -> Product:
    """The id is the handle. The payload names no currency, so the caller may."""
    handle, status = (
        as_id(text(payload, "handle"), "A Shopify product's handle"),
        text(payload, "status").lower(),
    )
    title, tags = text(payload, "title"), payload.get("tags")
    images = [*(payload.get("images") or ()), payload.get("image") or {}]
    pictures = {image.get("id"): text(image, "src") for image in images}
    names = [text(one, "name") for one in payload.get("options") or ()]
    variants = tuple(
        _variant(one, handle, title, pictures, names)
        for one in payload.get("variants") or ()
    )
    fields: Fields = {"currency": currency} if currency else {}
    if category := text(payload, "product_type"):
        # Without a type, the product CSV may have given a category.
        fields["category"] = category
    if variants:
        # With a choice to make, there is nothing to add from a card.
        cart_id = variants[0].cart_id if len(variants) == 1 else ""
        fields |= {"variants": variants, "cart_id": cart_id, "price": None}
    published = payload.get("published_at", True) is not None
    return Product(
        handle,
        name=title,
        description=text(payload, "body_html"),
        keywords=", ".join(tags) if isinstance(tags, list) else text(payload, "tags"),
        brand=text(payload, "vendor"),
        url=f"/products/{handle}",
        image=text(images[0], "src"),
        available=published and status in ("", "active", "unlisted"),
        hidden=status == "unlisted",
        aliases=(text(payload, "id"),),
        updated_at=iso_time(payload.get("updated_at")),
        **fields,
    )


def _variant(
    payload: Payload,
    handle: str,
    title: str,
    pictures: dict[object, str],
    names: list[str],
) -> Product:
    number = as_id(payload["id"], "A variant id")
    options = [text(payload, f"option{n}") for n in (1, 2, 3)]
    if not any(options):
        options = text(payload, "title").split(" / ")
    available, quantity = payload.get("available"), payload.get("inventory_quantity")
    tracked = bool(payload.get("inventory_management", True))
    oversells = text(payload, "inventory_policy").lower() == "continue"
    counted: Fields = {}
    if quantity is not None:
        counted["none_counted"] = not tracked or (quantity <= 0 and not oversells)
    if available is None:
        # Newer payloads do not say whether stock is tracked. None at all looks the
        # same as sold out, and a missed card costs less than a sold-out one.
        available = not tracked or not counted.get("none_counted")
    image = text(payload.get("featured_image") or {}, "src")
    return Product(
        number,
        name=variant_name(title, options),
        price=payload.get("price"),
        regular_price=payload.get("compare_at_price"),
        options=named_options(names, options),
        url=f"/products/{handle}?variant={number}",
        image=image or pictures.get(payload.get("image_id") or "", ""),
        available=bool(available),
        aliases=(
            text(payload, "sku"),
            text(payload, "barcode"),
            variant_key(handle, options),
        ),
        cart_id=number,
        **counted,
    )


def line_id(item: Payload) -> str:
    """The SKU if there is one, since a catalogue from a CSV knows no numeric ids."""
    keys = ("sku", "product_id", "variant_id", "name", "title")
    return next((text(item, key) for key in keys if item.get(key)), "")[:MAX_ID_LENGTH]


@translation("a Shopify order, checkout or cart")
def lines(payload: Payload) -> list[Line]:
    """What is left after refunds and edits. Each keeps its numeric variant id."""
    found = []
    for item in payload.get("line_items") or ():
        quantity = item.get("current_quantity")
        if quantity is None or _is_cancelled(payload):
            quantity = item.get("quantity", 1)
        if product_id := line_id(item):
            variant = item.get("variant_id") or None
            marks = card_mark(item.get("properties"), "name")
            found.append(Line(product_id, quantity, variant, item.get("price"), marks))
    return as_lines(found)


@translation("a Shopify order")
def order(payload: Payload) -> Order:
    """The id is the order's name, as in the orders CSV."""
    at = iso_time(payload.get("created_at") or payload.get("processed_at"))
    if at is None:
        raise InputError("This is not a Shopify order: it has no time in created_at.")
    email = text(payload, "email") or text(payload, "contact_email") or None
    customer = payload.get("customer") or {}
    return Order(
        payload.get("name") or payload.get("order_number") or payload["id"],
        lines(payload),
        at,
        total=(not _is_cancelled(payload) and payload.get("current_total_price"))
        or payload.get("total_price"),
        currency=text(payload, "currency"),
        email=email,
        customer=customer.get("id"),
        # Shopify has one customer for each address, who signs in by its mailbox.
        email_verified=str(customer.get("email", email)).lower() == str(email).lower(),
        basket_id=text(payload, "cart_token").partition("?")[0],
        # A trial through the test gateway is no sale.
        cancelled=_is_cancelled(payload) or payload.get("test") is True,
        from_basket=not text(payload, "source_name").startswith(
            "subscription_contract"
        ),
        updated_at=iso_time(payload.get("updated_at")),
    )


def _is_cancelled(payload: Payload) -> bool:
    undone = text(payload, "financial_status").lower() in ("refunded", "voided")
    return undone or bool(payload.get("cancelled_at"))
