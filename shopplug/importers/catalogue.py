"""Any table of products, read as its format describes it.

Fields that are not a Product's own:

variant, variant_id, options   The row is a variant, with these choices.
parent, children               What it is a variant of, or its variants' ids.
translation                    It repeats a product in another language.
off                            It is not for sale, whatever its stock.
stock, untracked, one_stock    Counts or words; they do not matter; variants have none.
needs_variants                 Without variants there is nothing to buy.
sale_price, discount, discount_percent   These hold from sale_from to sale_to.
surcharge                      What a variant costs more than its product.
main_image, variant_image      The product's picture on any of its rows; a variant's.
"""

import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

from shopplug.errors import FileError, InputError
from shopplug.importers import doubts, families
from shopplug.importers.dates import Dates
from shopplug.importers.headings import Columns
from shopplug.importers.numbers import Numbers, currency_of
from shopplug.importers.reading import BadValueError, Options, Reading
from shopplug.importers.rules import Rules, Values
from shopplug.importers.shopify_json import variant_key, variant_name
from shopplug.importers.table import Table
from shopplug.importers.words import category_fields, flag
from shopplug.product import Fields, Product
from shopplug.values import MAX_ID_LENGTH


def read(table: Table, columns: Columns, options: Options) -> Reading:
    format, reading = columns.format, Reading(columns.format.label)
    if "id" not in format.rules:
        columns.need("the product's id", "id", "sku", "barcode", "name")
        columns.found.setdefault("id", columns.every("sku", "barcode", "name")[:1])
    rules, reader = Rules(table, columns), _Reader(table, columns, options, reading)
    rows, seen = [], Counter[str]()
    for line, cells in table.rows(reading):
        try:
            rows.append(row := rules.apply(line, cells))
        except BadValueError as error:
            reading.reject(line, error)
            continue
        if reader.attributes:
            row["attributes"] = [cells[index] for index in reader.attributes]
        if format.namesakes and (title := row.first("id")):
            seen[title] += 1
            row["id"] = [f"{title} ({seen[title]})" if seen[title] > 1 else title]
    for product_id, family in families.of(rows, columns, reading).items():
        try:
            reader.add(product_id, family)
        except FileError:
            raise
        except InputError as error:
            reading.reject(family[0].line, error)
    if format.like == "products":
        doubts.about_catalogue(table, columns, options, rows, reading)
    return reading


class _Reader:
    def __init__(
        self, table: Table, columns: Columns, options: Options, reading: Reading
    ) -> None:
        self.columns, self.format = columns, columns.format
        self.now, self.reading = options.now, reading
        prices = columns.every("price", "sale_price")
        self.numbers = Numbers(table, prices, options, not self.format.variants)
        dated = columns.every(
            "sale_from",
            "sale_to",
            "created_at",
            "updated_at",
            "discount_from",
            "discount_to",
        )
        self.dates = Dates(table, dated, options)
        self.attributes = {
            index: found[1]
            for index in doubts.public_columns(table, columns)
            if (found := re.match(self.format.attributes, table.header[index]))
        }

    def add(self, product_id: str, rows: list[Values]) -> None:
        """Only what the file has columns for, so that a partial file wipes nothing."""
        shared = self.format.variants == "shared"
        heads = [row for row in rows if not row["variant"]]
        # Only the first row has the title, unless the sheet was sorted since.
        head = next(
            (row for row in heads if row["name"]), heads[0] if heads else Values()
        )
        chosen: dict[str, Values] = {}
        for row in rows:
            if row["variant"] or (
                shared
                and (row["options"] or row["sku"] or row["price"] or row["variant_id"])
            ):
                options = row["options"] or row["sku"][: len(rows) > 1]
                key = row.first("variant_id") or variant_key(product_id, options)
                chosen.setdefault(key, row).amend(row)
        variants = [self._variant(key, row, head) for key, row in chosen.items()]
        if not heads:
            for row, variant in zip(chosen.values(), variants, strict=True):
                self.reading.strays.append(
                    (row.line, variant.revised(parent=product_id))
                )
                if more := self._number(row, "surcharge"):
                    self.reading.surcharges[variant.id] = more
            return
        fields = self._described(head)
        if "image" in head:
            images = [row.first("main_image") for row in heads]
            images += [row.first("image") for row in (head, *heads)]
            fields["image"] = next(filter(None, images), "")
        if not shared:
            fields |= self._codes(product_id, head)
            fields |= (
                {"price": None}
                if variants and "price" in head
                else self._price(head, head)
            )
        counted = not shared and (not variants or bool(head["one_stock"]))
        off = bool(head["off"] or (head["needs_variants"] and not variants))
        fields |= self._available(head, off, counted, "published" in self.columns)
        if variants:
            fields["variants"] = variants
        self.reading.products.append(Product(product_id, **fields))

    def _variant(self, key: str, row: Values, head: Values) -> Product:
        fields = self._codes(key, row) | self._price(row, head)
        # Where the product shares its row, what takes it off sale is the product's.
        own = self.format.variants != "shared"
        fields |= self._available(
            row,
            own and bool(row["off"]),
            not head["one_stock"],
            own and "published" in self.columns,
        )
        if self.format.variants == "linked":
            fields |= {
                name: row.first(name) for name in ("name", "image") if name in row
            }
        elif head["name"]:
            fields["name"] = variant_name(head.first("name"), row["options"])
        if "variant_image" in row:
            fields["image"] = row.first("variant_image")
        return Product(key, **fields)

    def _described(self, row: Values) -> Fields:
        texts = ("name", "brand", "url", "subcategory")
        fields: Fields = {name: row.first(name) for name in texts if name in row}
        if "description" in row:
            fields["description"] = "\n".join(dict.fromkeys(row["description"]))
        # Of a platform's categories the deepest counts, and the rest are keywords.
        paths, levels = (
            row["category"][: 1 if self.format.like else None],
            self.format.levels,
        )
        paths = sorted(paths, key=lambda path: -path.count(levels)) or [""]
        first, *others = (category_fields(path, levels) for path in paths)
        if "category" in row:
            whole = "subcategory" not in row and (
                first["subcategory"] or not self.format.like
            )
            fields |= first if whole else {"category": paths[0]}
        if "keywords" in row:
            more = [one["subcategory"] or one["category"] for one in others]
            more = [one for one in more if one not in first.values()]
            fields["keywords"] = list(dict.fromkeys(row["keywords"] + more))
        if "currency" in row:
            fields["currency"] = currency_of(f"1 {row.first('currency').upper()}")
        if "hidden" in row:
            fields["hidden"] = bool(row["hidden"])
        if "parent" in row and not self.format.variants:
            fields["parent"] = row.first("parent")
        if "related" in row:
            fields["related"] = _ids(row["related"])
        if self.attributes:
            pairs = zip(self.attributes.values(), row["attributes"], strict=False)
            fields["attributes"] = {
                k: v for k, v in pairs if v and not doubts.EMAIL.search(v)
            }
        return fields

    def _codes(self, own_id: str, row: Values) -> Fields:
        fields: Fields = {"cart_id": row.first("cart_id")} if "cart_id" in row else {}
        codes = _ids(row["sku"] + row["barcode"])
        if codes != [own_id] and ("sku" in row or "barcode" in row):
            fields["aliases"] = [code for code in codes if code != own_id]
        return fields

    def _available(self, row: Values, off: bool, counted: bool, told: bool) -> Fields:
        stated = row.first("available")
        if stated and flag(stated) is None:
            raise BadValueError("the availability is unknown (write yes or no)", stated)
        # A stated availability outranks the count, since backorders sell at zero.
        counts = [stated] if stated else row["stock"]
        if counted and counts and not row["untracked"]:
            off = off or all(flag(count) is False for count in counts)
        told = told or "available" in self.columns or (counted and "stock" in row)
        return {"available": not off} if off or told else {}

    def _price(self, row: Values, head: Values) -> Fields:
        """A variant without a price has its product's, and that one's sale."""
        priced = row if row["price"] or self.format.variants != "below" else head
        text, sale = (
            priced.first("price"),
            row.first("sale_price") or priced.first("sale_price"),
        )
        reduced = sale or priced["discount"] or priced["discount_percent"]
        on = bool(reduced) and self._is_on(priced)
        if on and sale:
            text = sale
        price = self.numbers.price(text, row.line, self.reading)
        if price is None:
            return {} if text or "price" not in row else {"price": None}
        price += self._number(row, "surcharge")
        if on and (
            less := self._number(priced, "discount")
            or price * self._number(priced, "discount_percent") / 100
        ):
            price = (price - less).quantize(Decimal("0.01"), ROUND_HALF_UP)
        named = currency_of(text)
        return {"price": max(price, Decimal(0))} | (
            {"currency": named} if named else {}
        )

    def _number(self, row: Values, name: str) -> Decimal:
        return self.numbers.read(row.first(name), row.line) or Decimal(0)

    def _is_on(self, row: Values) -> bool:
        start, end = row.first("sale_from"), row.first("sale_to")
        try:
            if start and self.dates.read(start, row.line) > self.now:
                return False
            # A sale lasts through its last day.
            return (
                not end
                or self.dates.read(end, row.line) + 86400 * (":" not in end) >= self.now
            )
        except BadValueError as error:
            self.reading.warnings.add(
                "a sale's date cannot be read", row.line, error.value
            )
            return False


def _ids(texts: list[str]) -> list[str]:
    return [one for one in dict.fromkeys(texts) if 0 < len(one) <= MAX_ID_LENGTH]
