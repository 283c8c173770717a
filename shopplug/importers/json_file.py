"""A platform's JSON: a REST reply, one object, or a webhook in its envelope."""

import re
from html import unescape
from types import ModuleType
from typing import Any, NamedTuple

import orjson

from shopplug.errors import FileError, InputError
from shopplug.history import Order
from shopplug.importers import shopify_json, woocommerce_json
from shopplug.importers.payloads import Payload, text
from shopplug.importers.reading import Reading
from shopplug.importers.table import Exact, Table, of_records
from shopplug.importers.unpacking import MB
from shopplug.product import Product
from shopplug.values import MAX_ID_LENGTH

MAX_BYTES = 256 * MB
MAX_OBJECTS = 2_000_000

_WRAPPERS = re.compile("body|products?|orders?|checkouts|items|data")


class _Kind(NamedTuple):
    """An object is of this kind if it has all the keys of one of the `marks`."""

    name: str
    platform: ModuleType
    holds: type | None
    marks: tuple[str, ...]


_KINDS = (
    _Kind("Shopify products", shopify_json, Product,
          ("handle variants", "handle body_html")),
    _Kind("Shopify baskets", shopify_json, None, ("abandoned_checkout_url",)),
    _Kind("Shopify orders", shopify_json, Order,
          ("financial_status order_number", "financial_status line_items")),
    _Kind("WooCommerce orders", woocommerce_json, Order,
          ("line_items status number", "order_key")),
    _Kind("WooCommerce products", woocommerce_json, Product,
          ("permalink regular_price", "permalink stock_status")),
)  # fmt: skip


def read(data: bytes) -> Reading | Table:
    """A list of flat objects that is no platform's is a table like any other."""
    if len(data) > MAX_BYTES or data.count(b"{") + data.count(b"[") > MAX_OBJECTS:
        limits = f"{MAX_BYTES // MB} MB or {MAX_OBJECTS:,} objects and lists"
        raise FileError(f"It is over JSON's limit of {limits}. Split it.")
    try:
        document = orjson.loads(data.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise FileError(f"It is not valid JSON in UTF-8: {error}.") from error
    topic = text(document, "topic") if isinstance(document, dict) else ""
    while isinstance(document, dict) and not _kind(document):
        keys = filter(_WRAPPERS.fullmatch, document)
        inner = [key for key in keys if isinstance(document[key], dict | list)]
        if not inner:
            break
        document = document[inner[0]]
    items = document if isinstance(document, list) else [document]
    if not any(items) or not all(isinstance(item, dict) for item in items):
        raise FileError("It is JSON, but holds no list of products or orders.")
    kind = next(filter(None, map(_kind, items[:100])), None)
    if not (kind or topic):
        if not isinstance(document, list):
            raise FileError(f"It is JSON, but no product or order: {document!s:.100}")
        return of_records([{k: _cell(v) for k, v in one.items()} for one in items])
    reading = Reading(f"{kind.name} in JSON" if kind else f"a {topic:.60} webhook")
    reading.rows = len(items)
    owners: dict[str, str] = {}
    for number, item in enumerate(items, 1):
        handle, own_id = text(item, "handle"), text(item, "id")
        if handle and owners.setdefault(handle, own_id) != own_id:
            # Its variants would claim the first product's ids, so they stay out.
            reading.warnings.add("a handle repeats; the id counts", number, handle)
            item = {**item, "handle": own_id, "variants": None}
        try:
            _add(reading, kind, number, item)
        except InputError as error:
            reading.reject(number, error)
    reading.products = list({one.id: one for one in reading.products}.values())
    return reading


def _kind(item: Payload) -> _Kind | None:
    marked = ((kind, set(keys.split())) for kind in _KINDS for keys in kind.marks)
    return next((kind for kind, keys in marked if item.keys() >= keys), None)


def _add(reading: Reading, kind: _Kind | None, number: int, item: Payload) -> None:
    if not (kind and kind.holds):
        reading.skipped.add("only a live webhook can act on this", number)
    elif kind.holds is Product:
        reading.products.append(kind.platform.product(item))
    elif kind.platform is woocommerce_json and not woocommerce_json.is_placed(item):
        reading.skipped.add("the order was never paid", number)
    else:
        order = kind.platform.order(item)
        reading.orders.append(order)
        said = {kind.platform.line_id(one): one for one in item.get("line_items") or ()}
        for line in order.lines:
            one = said[line.product_id]
            mention = reading.mention(line.product_id, number)
            mention.name = unescape(text(one, "name") or text(one, "title"))
            mention.sku = text(one, "sku")[:MAX_ID_LENGTH]
            mention.brand = text(one, "vendor")
            mention.price, mention.currency = line.price, order.currency


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(str(one) for one in value if not isinstance(one, dict | list))
    if value is None or isinstance(value, dict):
        return ""
    return Exact(value) if isinstance(value, float) else str(value)
