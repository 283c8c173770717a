"""WooCommerce's JSON in the shop's words: webhooks and the REST API, version 3.

Each function raises InputError for a payload of another shape.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from html import unescape

from shopplug.errors import InputError
from shopplug.history import Line, Order, as_lines
from shopplug.importers.dates import iso_time
from shopplug.importers.payloads import Payload, card_mark, text, translation
from shopplug.product import Fields, Product
from shopplug.values import MAX_ID_LENGTH, as_amount, as_id

#: Pages that list or link to products, with nothing of their own to buy.
NOT_SOLD = ("grouped", "external")
#: Visibilities that keep a product out of the shop's lists.
UNLISTED = ("hidden", "search")
_UNPLACED = ("pending", "failed", "checkout-draft", "auto-draft", "draft")


@translation("a WooCommerce product")
def product(
    payload: Payload,
    variations: Iterable[Payload] | None = None,
    *,
    parent: str | int | None = None,
    title: str = "",
    currency: str = "",
) -> Product:
    """A product or a variation, under its numeric id.

    `variations` are all of a variable product's; without them the stored ones stay.
    A variation that does not name its parent is given `parent`, and its `title`.
    """
    kind = text(payload, "type")
    parent = parent or _parent(payload)
    fields: Fields = {"currency": currency} if currency else {}
    if "shopplug_addable" in payload:
        fields["addable"] = bool(payload["shopplug_addable"])
    own_id = as_id(payload["id"])
    images = [*(payload.get("images") or ()), payload.get("image") or {}]
    live = payload.get("status", "publish") == "publish" and kind not in NOT_SOLD
    stock = payload.get("stock_status", "instock")
    on_sale = payload.get("purchasable", True) and stock != "outofstock"
    # The plugin adds the prices as the shop shows them, which may be with tax.
    offer = _offer({**payload, **(payload.get("shopplug_prices") or {})})
    original = _original(payload)
    if original != own_id:
        fields["language"] = text(payload, "lang")
        parent, variations = parent or original, None
        fields |= {"name": unescape(payload["name"])} if parent == original else {}
    if variations is not None and kind.startswith("variable"):
        fields["variants"] = [
            product(one, parent=own_id, title=unescape(payload["name"]))
            for one in variations
        ]
    if kind.startswith("variable") and (
        fields.get("variants") or payload.get("variations")
    ):
        # Each variation has the last word on its own stock and price.
        on_sale = on_sale or bool(fields.get("variants"))
        offer = _offer({}) if fields.get("variants") else offer
    fields |= {"parent": parent} if parent else _described(payload)
    chosen = [one for one in payload.get("attributes") or () if one.get("option")]
    options = {text(one, "name"): unescape(text(one, "option")) for one in chosen}
    fields |= {"options": options} if parent else {}
    if title:
        fields["name"] = (
            f"{title} - {', '.join(options.values())}" if options else title
        )
    return Product(
        own_id,
        **offer,
        url=text(payload, "permalink"),
        image=text(images[0], "thumbnail") or text(images[0], "src"),
        available=bool(live and on_sale),
        aliases=(text(payload, "sku"), "" if parent else text(payload, "slug")),
        cart_id="" if kind.startswith("variable") or kind in NOT_SOLD else own_id,
        updated_at=iso_time(payload.get("date_modified_gmt")),
        **fields,
    )


def _offer(payload: Payload) -> Fields:
    starts = iso_time(payload.get("date_on_sale_from_gmt"))
    ends = iso_time(payload.get("date_on_sale_to_gmt"))
    dated = (starts or ends) and payload.get("sale_price")
    return {
        "price": dated or payload.get("price"),
        "regular_price": payload.get("regular_price"),
        "sale_starts": starts if dated else None,
        "sale_ends": ends if dated else None,
    }


def _original(payload: Payload) -> str:
    """Polylang and WPML keep a product for each language. The first stands for all."""
    listed = payload.get("lang") and payload.get("translations")
    ids = listed.values() if isinstance(listed, dict) else ()
    return as_id(min(map(int, [payload["id"], *ids])) if ids else payload["id"])


def _parent(payload: Payload) -> str | None:
    """Only a variation has one. The REST API gives it as a link."""
    if payload.get("type", "variation") not in ("variation", "subscription_variation"):
        return None
    if payload.get("parent_id"):
        return text(payload, "parent_id")
    for link in (payload.get("_links") or {}).get("up", ()):
        if found := re.search(r"/products/(\d+)", link["href"]):
            return found[1]
    return None


def _described(payload: Payload) -> Fields:
    def names(key: str) -> list[str]:
        return [unescape(text(one, "name")) for one in payload.get(key) or ()]

    categories = [one for one in names("categories") if one != "Uncategorized"] or [""]
    texts = (text(payload, "short_description"), text(payload, "description"))
    return {
        "name": unescape(payload["name"]),
        "description": "\n".join(filter(None, texts)),
        "keywords": names("tags") + categories[1:-1],
        "brand": next(iter(names("brands")), ""),
        "category": categories[0],
        "subcategory": categories[-1] if categories[1:] else "",
        "rating": payload.get("average_rating"),
        "rating_count": payload.get("rating_count"),
        "hidden": payload.get("catalog_visibility") in UNLISTED
        or bool(payload.get("post_password")),
        # related_ids is WooCommerce's own random pick, not the merchant's.
        "related": [
            *(payload.get("upsell_ids") or ()),
            *(payload.get("cross_sell_ids") or ()),
        ],
    }


def line_id(item: Payload) -> str:
    """A deleted product leaves 0 for its id."""
    keys = ("product_id", "sku", "name")
    return next((text(item, key) for key in keys if item.get(key)), "")[:MAX_ID_LENGTH]


@translation("a WooCommerce order")
def is_placed(payload: Payload) -> bool:
    """False for a draft, unpaid or failed order, which should not be stored yet.

    It is no purchase, yet it may still be paid.
    """
    return text(payload, "status") not in _UNPLACED


@translation("a WooCommerce order")
def order(payload: Payload) -> Order:
    """The id is the order's number. Ask `is_placed` first."""
    at = iso_time(payload.get("date_created_gmt") or payload.get("date_created"))
    if at is None:
        raise InputError("This is not a WooCommerce order: it has no date_created_gmt.")
    meta = {one["key"]: one.get("value") for one in payload.get("meta_data") or ()}
    items = [item for item in payload.get("line_items") or () if line_id(item)]
    # WooCommerce itself cancels an unpaid order when its stock is no longer held.
    abandoned = text(payload, "status") in ("cancelled", "trash") and not payload.get(
        "date_paid"
    )
    return Order(
        payload.get("number") or payload["id"],
        as_lines(map(_line, items)),
        at,
        visitor=meta.get("_shopplug_visitor"),
        total=_total(payload),
        currency=text(payload, "currency"),
        email=text(payload.get("billing") or {}, "email") or None,
        customer=payload.get("customer_id") or None,
        basket_id=meta.get("_shopplug_basket"),
        cancelled=text(payload, "status") in ("cancelled", "refunded", "trash"),
        from_basket=not (abandoned or text(payload, "created_via") == "subscription"),
        updated_at=iso_time(payload.get("date_modified_gmt")),
    )


def _total(payload: Payload) -> Decimal | None:
    """Refunds are listed apart, as negative sums. They name no lines."""
    refunded = sum(abs(Decimal(one["total"])) for one in payload.get("refunds") or ())
    total = as_amount(payload.get("total"))
    return total - refunded if total and refunded < total else total


def _line(item: Payload) -> Line:
    # The price is a float: the line's total over its quantity.
    price = float(item.get("price") or 0)
    each = Decimal(str(round(price, 4))) if price > 0 else None
    quantity = max(item.get("quantity", 1), 0)
    marks = card_mark(item.get("meta_data"), "key")
    return Line(line_id(item), quantity, item.get("variation_id") or None, each, marks)
