"""A platform's JSON: a REST reply, one object, or a webhook in its envelope."""

from html import unescape
from typing import Any

import orjson

from shopplug.errors import FileError, InputError
from shopplug.importers import shopify_json, woocommerce_json
from shopplug.importers.payloads import Payload, text
from shopplug.importers.reading import Reading
from shopplug.importers.table import Exact, Table, of_records
from shopplug.importers.unpacking import MB
from shopplug.values import MAX_ID_LENGTH

MAX_BYTES = 256 * MB

_WRAPPERS = (
    "body",
    "products",
    "product",
    "orders",
    "order",
    "checkouts",
    "items",
    "data",
)
_KINDS = {
    "Shopify products": ({"handle", "variants"}, {"handle", "body_html"}),
    "Shopify baskets": ({"abandoned_checkout_url"},),
    "Shopify orders": (
        {"financial_status", "order_number"},
        {"financial_status", "line_items"},
    ),
    "WooCommerce orders": ({"line_items", "status", "number"}, {"order_key"}),
    "WooCommerce products": (
        {"permalink", "regular_price"},
        {"permalink", "stock_status"},
    ),
}


def read(data: bytes) -> Reading | Table:
    """A list of flat objects that is no platform's is a table like any other."""
    if len(data) > MAX_BYTES:
        raise FileError(f"It is over JSON's limit of {MAX_BYTES // MB} MB. Split it.")
    try:
        document = orjson.loads(data.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise FileError(f"It is not valid JSON in UTF-8: {error}.") from error
    topic = text(document, "topic") if isinstance(document, dict) else ""
    while isinstance(document, dict) and not _kind(document):
        inner = [k for k in _WRAPPERS if isinstance(document.get(k), dict | list)]
        if not inner:
            break
        document = document[inner[0]]
    items = document if isinstance(document, list) else [document]
    if not items or not all(isinstance(item, dict) for item in items):
        raise FileError("It is JSON, but holds no list of products or orders.")
    kind = next(filter(None, map(_kind, items)), "")
    if not (kind or topic):
        if not isinstance(document, list):
            raise FileError(f"It is JSON, but no product or order: {document!s:.100}")
        return of_records([(n, _flat(item)) for n, item in enumerate(items, 1)])
    reading = Reading(f"{kind} in JSON" if kind else f"a {topic:.60} webhook")
    reading.rows = len(items)
    owners: dict[str, str] = {}
    for number, item in enumerate(items, 1):
        handle, own_id = text(item, "handle"), text(item, "id")
        if handle and owners.setdefault(handle, own_id) != own_id:
            # Its variants would claim the first product's ids, so they stay out.
            reading.warnings.add(
                "a handle repeats; the number is the id", number, handle
            )
            item = {**item, "handle": own_id, "variants": None}
        try:
            _add(reading, kind, number, item)
        except InputError as error:
            reading.reject(number, error)
    reading.products = list({one.id: one for one in reading.products}.values())
    return reading


def _kind(item: Payload) -> str:
    for kind, marks in _KINDS.items():
        if any(keys <= item.keys() for keys in marks):
            return kind
    return ""


def _add(reading: Reading, kind: str, number: int, item: Payload) -> None:
    platform = shopify_json if kind.startswith("Shopify") else woocommerce_json
    if kind.endswith("products"):
        reading.products.append(platform.product(item))
    elif not kind.endswith("orders"):
        reading.skipped.add("only a live webhook can act on this", number)
    elif platform is woocommerce_json and not woocommerce_json.is_placed(item):
        reading.skipped.add("the order was never paid", number)
    else:
        order = platform.order(item)
        reading.orders.append(order)
        said = {platform.line_id(one): one for one in item.get("line_items") or ()}
        for line in order.lines:
            one, mention = (
                said[line.product_id],
                reading.mention(line.product_id, number),
            )
            mention.name = unescape(text(one, "name") or text(one, "title"))
            mention.sku, mention.brand = (
                text(one, "sku")[:MAX_ID_LENGTH],
                text(one, "vendor"),
            )
            mention.price, mention.currency = line.price, order.currency


def _flat(item: Payload) -> dict[str, str]:
    return {key: _cell(value) for key, value in item.items()}


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(str(one) for one in value if not isinstance(one, dict | list))
    if value is None or isinstance(value, dict):
        return ""
    return Exact(value) if isinstance(value, float) else str(value)
