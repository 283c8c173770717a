"""Any table with a product in each row: products.csv, a feed, a back office's list."""

import re
from collections import Counter
from functools import cached_property
from itertools import takewhile
from typing import Any
from zoneinfo import ZoneInfo

from shopplug.errors import InputError
from shopplug.importers.dates import iso_time
from shopplug.importers.headings import ABSENT, Columns
from shopplug.importers.numbers import Ids, Numbers, currency_of, is_positive
from shopplug.importers.reading import BadValueError, Options, Reading
from shopplug.importers.table import Table
from shopplug.importers.words import category_fields, flag, split_ids
from shopplug.product import Fields, Product

_TEXTS = ("name", "description", "keywords", "brand", "category", "subcategory", "url")
#: Attributes can reach shoppers, so what is the shop's own business stays out.
_PRIVATE = re.compile(
    "^cost|cost$|margin|supplier|wholesale|purchaseprice|internal|einkauf"
)
_FEED_PLUMBING = re.compile(
    "shipping|link$|^tax|identifier|^mpn|customlabel|date$|^ads|destination|^unitpricing"
)


def read(table: Table, columns: Columns, options: Options) -> Reading:
    columns.need("the product's id", "id", "sku", "barcode", "name")
    is_feed = {"id", "link"} <= set(table.keys) and "availability" in table.keys
    is_feed = is_feed or "itemgroupid" in table.keys
    reading = Reading("a Google Merchant feed" if is_feed else "a table of products")
    reader = _Rows(table, columns, options, reading, is_feed)
    records = []
    for line, cells in table.rows(reading):
        try:
            records.append((line, reader.fields(line, cells)))
        except BadValueError as error:
            reading.reject(line, error)
    if "id" in columns and "sku" in columns and "parent" not in columns:
        _split_shared_ids([fields for _, fields in records])
    if is_feed:
        records += _group_heads(records)
    found: dict[str, Product] = {}
    for line, fields in records:
        try:
            product = Product(**fields)
        except InputError as error:
            reading.reject(line, error)
            continue
        if product.id in found:
            reading.warnings.add("an id repeats; its last row counts", line, product.id)
        found[product.id] = product
    reading.products = list(found.values())
    return reading


class _Rows:
    def __init__(
        self,
        table: Table,
        columns: Columns,
        options: Options,
        reading: Reading,
        feed: bool,
    ) -> None:
        self.table = table
        self.columns, self.reading, self.options = columns, reading, options
        self.key = next(
            columns[n] for n in ("id", "sku", "barcode", "name") if n in columns
        )
        self.aliases = [i for i in columns.every("sku", "barcode") if i != self.key]
        ids = (self.key, columns["parent"], columns["cart_id"], *self.aliases)
        self.ids = {index: Ids(table, index) for index in ids}
        self.numbers = Numbers(
            table, [columns["price"], columns["sale_price"]], options
        )
        self.texts = {
            name: columns.every(name)
            for name in (*_TEXTS, "image", "currency")
            if name in columns
        }
        self.on_sale = columns.every("available", "stock", "published")
        # Magento's "product_online" says 2 for a product that is switched off.
        self.online = (
            table.keys.index("productonline")
            if "productonline" in table.keys
            else ABSENT
        )
        taken = columns.taken()
        self.others = [
            (index, table.header[index])
            for index, key in enumerate(table.keys)
            if key and index not in taken and not _PRIVATE.search(key)
            and not (feed and _FEED_PLUMBING.search(key))
        ]  # fmt: skip

    def fields(self, line: int, cells: list[str]) -> Fields:
        """Only what the file has columns for, so that a partial file wipes nothing."""
        columns = self.columns
        fields: Fields = {"id": self.ids[self.key](cells[self.key])}
        if not fields["id"]:
            raise BadValueError("no product id")
        for name, indexes in self.texts.items():
            fields[name] = next((cells[i] for i in indexes if cells[i]), "")
        if "image" in fields:
            fields["image"] = re.split(r"[,|;]\s*(?=https?://)", fields["image"])[0]
        if "subcategory" not in fields and ">" in fields.get("category", ""):
            fields |= category_fields(fields["category"])
        if "currency" in fields:
            fields["currency"] = currency_of(f"1 {fields['currency'].upper()}")
        if "price" in columns or "sale_price" in columns:
            fields |= self._price(line, cells)
        if self.on_sale:
            fields["available"] = self._available(cells)
        if "hidden" in columns:
            fields["hidden"] = bool(flag(cells[columns["hidden"]]))
        for name in ("parent", "cart_id"):
            if name in columns:
                fields[name] = self.ids[columns[name]](cells[columns[name]])
        if fields.get("parent") == "0" and not self._has_product_zero:
            fields["parent"] = ""
        if self.aliases:
            aliases = (self.ids[i].optional(cells[i]) for i in self.aliases)
            fields["aliases"] = tuple(dict.fromkeys(filter(None, aliases)))
        if "related" in columns:
            fields["related"] = split_ids(cells[i] for i in columns.every("related"))
        if self.others:
            fields["attributes"] = {
                name: cells[i] for i, name in self.others if cells[i]
            }
        return fields

    @cached_property
    def _has_product_zero(self) -> bool:
        """Many databases write 0 for "no parent"."""
        return any(text == "0" for _, text in self.table.values([self.key]))

    def _price(self, line: int, cells: list[str]) -> dict[str, Any]:
        columns = self.columns
        text, sale = cells[columns["price"]], cells[columns["sale_price"]]
        if is_positive(sale) and self._is_on(cells[columns["sale_dates"]]):
            text = sale
        price = self.numbers.price(text, line, self.reading)
        if price is None and (text or "price" not in columns):
            return {}
        named = currency_of(text)
        return {"price": price, "currency": named} if named else {"price": price}

    def _is_on(self, period: str) -> bool:
        zone, now = ZoneInfo(self.options.timezone), self.options.now
        start, _, end = (part.strip() for part in period.partition("/"))
        return (iso_time(start, zone) or now) <= now <= (iso_time(end, zone) or now)

    def _available(self, cells: list[str]) -> bool:
        columns = self.columns
        stated = cells[columns["available"]]
        if stated and flag(stated) is None:
            raise BadValueError("the availability is unknown (write yes or no)", stated)
        # A stated availability outranks the count, since backorders sell at zero.
        said = [stated or cells[columns["stock"]]]
        said += [cells[index] for index in columns.every("published")]
        return cells[self.online] != "2" and all(flag(one) is not False for one in said)


def _split_shared_ids(records: list[Fields]) -> None:
    """Rows that share an id but not a SKU are the variants of one product."""
    skus = {(one["id"], one["aliases"][0]) for one in records if one["aliases"]}
    shared = Counter(product_id for product_id, _ in skus)
    for fields in records:
        if shared[fields["id"]] > 1 and fields["aliases"]:
            fields["parent"], fields["id"] = fields["id"], fields["aliases"][0]


def _group_heads(records: list[tuple[int, Fields]]) -> list[tuple[int, Fields]]:
    """A feed has no row for a group. It is named by what its items' titles share."""
    groups: dict[str, list[tuple[int, Fields]]] = {}
    for record in records:
        if group := record[1].get("parent"):
            groups.setdefault(group, []).append(record)
    heads = []
    for group, items in groups.items():
        if len(items) == 1 and items[0][1]["id"] == group:
            continue
        titles = [fields.get("name", "").split() for _, fields in items]
        shared = takewhile(
            lambda words: len(set(words)) == 1, zip(*titles, strict=False)
        )
        name = " ".join(words[0] for words in shared).rstrip(" -–/,|(:")
        for _, fields in items:
            if fields["id"] == group:
                fields["id"] = f"{group}:item"
        enough = len(name) * 2 >= len(items[0][1].get("name", ""))
        head: Fields = {"id": group, "available": True, "price": None}
        if "name" in items[0][1]:
            head["name"] = name if enough else ""
        heads.append((items[0][0], head))
    return heads
