"""Any table of products, read as its format describes it.

Fields that are not a Product's own:

variant, variant_id, options   The row is a variant, with these choices.
parent, children               What it is a variant of, or its variants' ids.
translation                    It repeats a product in another language.
off                            It is not for sale, whatever its stock.
stock, untracked, one_stock    Counts or words; they do not matter; variants have none.
none_counted                   As in Product.
needs_variants                 Without variants there is nothing to buy.
sale_price, discount, discount_percent   These hold from sale_from to sale_to.
compare_at                     The regular price, where `price` is a sale's.
option_names, option_values    A variant's choices, in pairs.
surcharge                      What a variant costs more than its product.
main_image, variant_image      The product's picture on any of its rows; a variant's.
"""

import re
from decimal import ROUND_HALF_UP, Decimal

from shopplug.errors import FileError, InputError
from shopplug.importers import doubts, families
from shopplug.importers.dates import Dates
from shopplug.importers.headings import Columns
from shopplug.importers.numbers import Numbers, currency_of
from shopplug.importers.reading import BadValueError, Options, Reading
from shopplug.importers.rules import Rules, Values
from shopplug.importers.shopify_json import named_options, variant_key, variant_name
from shopplug.importers.table import Table
from shopplug.importers.words import category_fields, flag
from shopplug.product import SALE, Fields, Product
from shopplug.values import MAX_ID_LENGTH

_STARS = r"[0-4](?:[.,]\d+)?\b|5\b(?![.,]0*[1-9])"
_ZERO = Decimal(0)
_SALE_COLUMNS = ("compare_at", "sale_price", "discount", "discount_percent")


def read(table: Table, columns: Columns, options: Options) -> Reading:
    format, reading = columns.format, Reading(columns.format.label)
    if "id" not in format.rules:
        columns.need("the product's id", "id", "sku", "barcode", "name")
        columns.found.setdefault("id", columns.every("sku", "barcode", "name")[:1])
    rules, reader = Rules(table, columns), _Reader(table, columns, options, reading)
    rows = []
    for line, cells in table.rows(reading):
        try:
            rows.append(rules.apply(line, cells))
        except BadValueError as error:
            reading.reject(line, error)
    for product_id, family in families.of(rows, columns, reading).items():
        try:
            reader.add(product_id, family)
        except FileError:
            raise
        except InputError as error:
            reading.reject(family[0].line, error)
    if format.like == "products":
        keys = [row.first("id") for row in rows]
        doubts.about_catalogue(table, columns, options, keys, reading)
    return reading


class _Reader:
    def __init__(
        self, table: Table, columns: Columns, options: Options, reading: Reading
    ) -> None:
        self.columns, self.format = columns, columns.format
        self.now, self.reading = options.now, reading
        prices = columns.every("price", "sale_price", "compare_at")
        self.numbers = Numbers(table, prices, options, not self.format.variants)
        dated = columns.every("sale_from", "sale_to", "dates")
        self.dates = Dates(table, dated, options)
        self.shared = self.format.variants == "shared"

    def add(self, product_id: str, rows: list[Values]) -> None:
        """Only what the file has columns for, so that a partial file wipes nothing."""
        heads = [row for row in rows if not row["variant"]]
        # Only the first row has the title, unless the sheet was sorted since.
        head = max(heads, key=lambda row: bool(row["name"]), default=Values())
        chosen: dict[str, Values] = {}
        for row in rows:
            offered = row["options"] or row["sku"] or row["price"] or row["variant_id"]
            if row["variant"] or (self.shared and offered):
                options = row["options"] or row["sku"][: len(rows) > 1]
                key = row.first("variant_id") or variant_key(product_id, options)
                chosen.setdefault(key, row).amend(row)
        variants = [self._variant(key, row, head) for key, row in chosen.items()]
        if heads:
            fields = self._head(product_id, head, variants) | _image([head, *heads])
            self.reading.products.append(Product(product_id, **fields))
            return
        for row, one in zip(chosen.values(), variants, strict=True):
            self.reading.strays.append((row.line, one.revised(parent=product_id)))
            if row["surcharge"]:
                self.reading.surcharges[one.id] = self._number(row, "surcharge")

    def _head(self, product_id: str, row: Values, variants: list[Product]) -> Fields:
        fields = self._described(row) | ({"variants": variants} if variants else {})
        if not self.shared:
            fields |= _codes(product_id, row) | self._price(row, row)
            if variants and "price" in row:
                fields["price"] = None
        if row["needs_variants"] and not variants:
            row["off"] = row["needs_variants"]
        counted = not self.shared and (not variants or bool(row["one_stock"]))
        return fields | self._available(row, True, counted)

    def _variant(self, key: str, row: Values, head: Values) -> Product:
        fields = _codes(key, row) | self._price(row, head)
        # Where the product shares its row, what takes it off sale is the product's.
        fields |= self._available(row, not self.shared, not head["one_stock"])
        if self.format.variants == "linked":
            fields |= row.texts("name", "image")
        elif head["name"]:
            fields["name"] = variant_name(head.first("name"), row["options"])
        names = row["option_names"] or head["option_names"] * (not row["option_values"])
        values = row["option_values"] or row["options"]
        if names and len(names) == len(values):
            fields["options"] = named_options(names, values)
        if "none_counted" in row:
            fields["none_counted"] = bool(row["none_counted"])
        if "variant_image" in row:
            fields["image"] = row.first("variant_image")
        return Product(key, **fields)

    def _described(self, row: Values) -> Fields:
        fields = row.texts("name", "brand", "url", "subcategory")
        if "description" in row:
            fields["description"] = "\n".join(dict.fromkeys(row["description"]))
        # Of a platform's categories the deepest counts, and the rest are keywords.
        plain, levels = self.format.like == "products", self.format.levels
        paths = row["category"][: 1 if plain else None] or [""]
        paths.sort(key=lambda path: -path.count(levels))
        first, *others = (category_fields(path, levels) for path in paths)
        if "category" in row:
            flat = plain and ("subcategory" in row or not first["subcategory"])
            fields |= row.texts("category") if flat else first
        if "keywords" in row:
            more = [one["subcategory"] or one["category"] for one in others]
            more = [one for one in more if one not in first.values()]
            fields["keywords"] = list(dict.fromkeys(row["keywords"] + more))
        if "currency" in row:
            fields["currency"] = currency_of(f"1 {row.first('currency').upper()}")
        if "rating" in row:
            stars = re.match(_STARS, row.first("rating"))
            fields["rating"] = stars and stars[0].replace(",", ".")
        if "hidden" in row:
            fields["hidden"] = bool(row["hidden"])
        if "related" in row:
            fields["related"] = _ids(row["related"])
        if row.attributes is not None:
            fields["attributes"] = row.attributes
        return fields | (row.texts("parent") if plain else {})

    def _available(self, row: Values, switched: bool, counted: bool) -> Fields:
        """`switched` heeds the row's `off`, and `counted` its stock."""
        off = switched and bool(row["off"])
        stated = row.first("available")
        if stated and flag(stated) is None:
            raise BadValueError("the availability is unknown (write yes or no)", stated)
        # A stated availability outranks the count, since backorders sell at zero.
        counts = [stated] if stated else row["stock"]
        if counted and counts and not row["untracked"]:
            off = off or all(flag(count) is False for count in counts)
        told = self.columns.every("available", *["published"] * switched)
        return (
            {"available": not off}
            if off or told or (counted and "stock" in row)
            else {}
        )

    def _price(self, row: Values, head: Values) -> Fields:
        """A variant without a price has its product's, and that one's sale."""
        priced = row if row["price"] or self.format.variants != "below" else head
        sale = row.first("sale_price") or priced.first("sale_price")
        less = self._number(priced, "discount")
        percent = self._number(priced, "discount_percent")
        dates = self._sale_dates(priced) if sale or less or percent else None
        text = (dates is not None and sale) or priced.first("price")
        price = self.numbers.price(text, row.line, self.reading)
        if price is None:
            return {} if text or "price" not in row else {"price": None}
        surcharge = self._number(row, "surcharge")
        price += surcharge
        fields: Fields = {"currency": code} if (code := currency_of(text)) else {}
        if not priced.keys().isdisjoint(_SALE_COLUMNS):
            regular = self._number(priced, "compare_at" if dates is None else "price")
            fields |= dict.fromkeys(SALE) | (dates or {})
            fields["regular_price"] = regular + surcharge if regular else None
        if dates is not None and (less := less or price * percent / 100):
            price = (price - less).quantize(Decimal("0.01"), ROUND_HALF_UP)
        return fields | {"price": max(price, _ZERO)}

    def _number(self, row: Values, name: str) -> Decimal:
        return self.numbers.read(row.first(name), row.line) or _ZERO

    def _sale_dates(self, row: Values) -> Fields | None:
        """None for a sale that is over."""
        start, end = row.first("sale_from"), row.first("sale_to")
        try:
            first = self.dates.read(start, row.line) if start else None
            last = self.dates.read(end, row.line) if end else None
        except BadValueError as bad:
            self.reading.warnings.add("a sale's date is bad", row.line, bad.value)
            return None
        # A sale lasts through its last day.
        last = last and last + 86400 * (":" not in end)
        over = last and last < self.now
        return None if over else {"sale_starts": first, "sale_ends": last}


def _image(rows: list[Values]) -> Fields:
    found = (url for n in ("main_image", "image") for row in rows for url in row[n])
    return {"image": next(found, "")} if "image" in rows[0] else {}


def _codes(own_id: str, row: Values) -> Fields:
    fields, codes = row.texts("cart_id"), _ids(row["sku"] + row["barcode"])
    if codes != [own_id] and ("sku" in row or "barcode" in row):
        fields["aliases"] = [code for code in codes if code != own_id]
    return fields


def _ids(texts: list[str]) -> list[str]:
    return [one for one in dict.fromkeys(texts) if 0 < len(one) <= MAX_ID_LENGTH]
