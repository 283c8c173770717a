"""Shopify's product CSV, under either set of headings."""

import re

from shopplug.errors import FileError, InputError
from shopplug.importers.headings import Columns
from shopplug.importers.numbers import Ids, Numbers, is_positive
from shopplug.importers.reading import BadValueError, Options, Reading
from shopplug.importers.shopify_json import can_be_bought, variant_key, variant_name
from shopplug.importers.table import Row, Table
from shopplug.importers.words import category_fields, flag, split_ids
from shopplug.product import Fields, Product

_OPTIONS = ("option1", "option2", "option3")
_OWN_HEADINGS = {"bodyhtml", "variantsku", "variantprice", "option1value", "imagesrc"}


def recognises(table: Table) -> bool:
    keys = set(table.keys)
    if "urlhandle" in keys or ("handle" in keys and keys & _OWN_HEADINGS):
        return True
    return {"handle", "title"} <= keys and not keys & {"id", "productid", "sku"}


def read(table: Table, columns: Columns, options: Options) -> Reading:
    reading = Reading("Shopify products")
    reader = _Products(table, columns, options, reading)
    by_handle: dict[str, list[Row]] = {}
    for line, cells in table.rows(reading):
        if handle := cells[columns["handle"]].removeprefix("'"):
            by_handle.setdefault(handle, []).append((line, cells))
        else:
            reading.reject(line, BadValueError("no handle"))
    for handle, rows in by_handle.items():
        try:
            reading.products.append(reader.product(handle, rows))
        except FileError:
            raise
        except InputError as error:
            reading.reject(rows[0][0], error)
    return reading


class _Products:
    def __init__(
        self, table: Table, columns: Columns, options: Options, reading: Reading
    ) -> None:
        self.columns, self.reading = columns, reading
        self.numbers = Numbers(table, [columns["price"]], options, grouped=False)
        self.ids = [(columns[n], Ids(table, columns[n])) for n in ("sku", "barcode")]
        self.links = [
            index
            for ending in ("complementaryproducts", "relatedproducts")
            for index, key in enumerate(table.keys)
            if key.endswith(f"productrecommendation{ending}")
        ]
        # Shopify's standard metafields, such as colour and material.
        self.traits = [
            (index, heading.partition(" (product.metafields")[0])
            for index, heading in enumerate(table.header)
            if "(product.metafields.shopify." in heading
        ]

    def product(self, handle: str, rows: list[Row]) -> Product:
        columns = self.columns
        # Only the first row has the title, unless the sheet was sorted since.
        head = next((c for _, c in rows if c[columns["name"]]), rows[0][1])
        fields: Fields = {
            name: head[columns[name]]
            for name in ("name", "description", "brand", "keywords")
            if name in columns
        }
        if "type" in columns or "category" in columns:
            path = re.sub("^Uncategorized$", "", head[columns["category"]])
            fields |= category_fields(path)
            if kind := head[columns["type"]]:
                narrowest = fields["subcategory"] or fields["category"]
                fields |= {"category": kind, "subcategory": narrowest}
        if "image" in columns:
            images = (cells[columns["image"]] for _, cells in rows)
            fields["image"] = head[columns["image"]] or next(filter(None, images), "")
        if "status" in columns or "published" in columns:
            status = head[columns["status"]].lower()
            published = flag(head[columns["published"]]) is not False
            fields["available"] = published and status in ("", "active", "unlisted")
            fields["hidden"] = status == "unlisted"
        if self.links:
            fields["related"] = split_ids(head[index] for index in self.links)
        if self.traits:
            fields["attributes"] = {name: head[i] for i, name in self.traits if head[i]}
        if variants := self._variants(handle, fields.get("name", ""), rows):
            fields["variants"] = variants
        return Product(handle, url=f"/products/{handle}", **fields)

    def _variants(self, handle: str, title: str, rows: list[Row]) -> list[Product]:
        columns, found = self.columns, dict[str, Product]()
        for line, cells in rows:
            chosen = [cells[columns[name]] for name in _OPTIONS]
            sku, price = cells[columns["sku"]], cells[columns["price"]]
            if not (any(chosen) or sku or price):
                continue  # A further picture.
            fields: Fields = {"name": variant_name(title, chosen)} if title else {}
            if "sku" in columns:
                fields["aliases"] = [ids.optional(cells[i]) for i, ids in self.ids]
            amount = self.numbers.price(price, line, self.reading)
            if amount is not None:
                fields["price"] = amount
            if "variant_image" in columns:
                fields["image"] = cells[columns["variant_image"]]
            if "stock" in columns:
                policy = cells[columns["policy"]].lower()
                fields["available"] = can_be_bought(
                    "tracker" not in columns or bool(cells[columns["tracker"]]),
                    policy == "continue" or bool(flag(policy)),
                    is_positive(cells[columns["stock"]]),
                )
            if not any(chosen) and len(rows) > 1 and sku:
                chosen = [sku]
            key = variant_key(handle, chosen)
            found[key] = Product(key, **fields)
        return list(found.values())
