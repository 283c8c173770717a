"""WooCommerce's product CSV. Headings follow the site's language; values do not."""

import re
from collections.abc import Collection
from decimal import Decimal
from html import unescape

from shopplug.errors import FileError, InputError
from shopplug.importers.dates import Dates
from shopplug.importers.headings import ABSENT, Columns
from shopplug.importers.numbers import Ids, Numbers
from shopplug.importers.reading import BadValueError, Options, Reading
from shopplug.importers.table import Table
from shopplug.importers.woocommerce_json import NOT_SOLD, UNLISTED
from shopplug.importers.words import category_fields, flag
from shopplug.product import Fields, Product

_TYPES = {"simple", "variable", "variation", *NOT_SOLD}
_VISIBILITIES = {"visible", "catalog", *UNLISTED}
_TAX_STATUSES = {"taxable", "shipping", "none"}
_HEIGHT = re.compile(r"\((cm|mm|m|in|yd|см|мм|м)\)$")
# Where a full export has each field, counted from a column that gives itself away.
_FROM_VISIBILITY = {"name": -3, "published": -2, "summary": 1, "description": 2}
_FROM_TAX_STATUS = {"sale_from": -2, "sale_to": -1, "available": 2}
_FROM_HEIGHT = {"sale_price": 3, "price": 4, "category": 5, "keywords": 6, "image": 8}
_FROM_HEIGHT |= {"parent": 11, "upsells": 13, "cross_sells": 14}


def recognises(table: Table, columns: Columns) -> bool:
    """Also finds the columns of an unknown language, by value and position."""
    kind, seen = _column_of(table, _TYPES), _column_of(table, _VISIBILITIES)
    typed = kind != ABSENT and (
        kind == columns["type"] or kind == columns["id"] + 1 == 1
    )
    priced = "regularprice" in table.keys
    if not (
        (typed and (priced or seen != ABSENT or "published" in columns))
        or (priced and "In stock?" in table.header)
        or any(key.startswith("visibilityincatalog") for key in table.keys)
    ):
        return False
    places = {"type": kind, "visibility": seen}
    tax = _column_of(table, _TAX_STATUSES)
    sizes = [i for i, heading in enumerate(table.header) if _HEIGHT.search(heading)]
    if (kind, tax - seen) == (1, 5) and seen in (6, 7) and sizes[2:]:
        places["sku"] = 2
        for start, steps in (
            (seen, _FROM_VISIBILITY),
            (tax, _FROM_TAX_STATUS),
            (sizes[2], _FROM_HEIGHT),
        ):
            places |= {name: start + step for name, step in steps.items()}
    taken = columns.taken()
    for name, index in places.items():
        if 0 <= index < len(table.header) and index not in taken:
            columns.found.setdefault(name, [index])
    return True


def _column_of(table: Table, words: Collection[str]) -> int:
    for index in range(min(len(table.header), 60)):
        values = [value.partition(",")[0] for value in table.sampled(index)]
        if sum(value in words for value in values) > len(values) / 2:
            return index
    return ABSENT


def read(table: Table, columns: Columns, options: Options) -> Reading:
    columns.need("the product's ID or SKU", "id", "sku")
    reading = Reading("WooCommerce products")
    reader = _Rows(table, columns, options, reading)
    heads: dict[str, tuple[str, Fields]] = {}
    variations: list[tuple[int, str, Fields]] = []
    for line, cells in table.rows(reading):
        kind = cells[columns["type"]].partition(",")[0].strip().lower()
        parent = reader.reference(cells[columns["parent"]])
        is_variation = kind.endswith("variation") or (bool(parent) and not kind)
        try:
            fields = reader.fields(line, cells, kind, parent if is_variation else None)
        except FileError:
            raise
        except InputError as error:
            reading.reject(line, error)
            continue
        if is_variation:
            variations.append((line, parent, fields))
        else:
            heads[fields["id"]] = kind, fields
    owners = {sku: one for _, one in heads.values() for sku in one.get("aliases", ())}
    owners |= {product_id: one for product_id, (_, one) in heads.items()}
    for line, parent, fields in variations:
        if parent and parent in owners:
            owners[parent].setdefault("variants", []).append(Product(**fields))
        else:
            reading.strays.append((line, Product(**fields, parent=parent)))
    for kind, fields in heads.values():
        if (
            kind.startswith("variable")
            and "parent" in columns
            and "available" in fields
        ):
            fields["available"] &= "variants" in fields
        reading.products.append(Product(**fields))
    return reading


class _Rows:
    def __init__(
        self, table: Table, columns: Columns, options: Options, reading: Reading
    ) -> None:
        self.columns, self.now, self.reading = columns, options.now, reading
        prices = [columns["price"], columns["sale_price"]]
        self.numbers = Numbers(table, prices, options, grouped=False)
        self.ids, self.skus = (Ids(table, columns[name]) for name in ("id", "sku"))
        self.starts = Dates(table, columns["sale_from"], options)
        self.ends = Dates(table, columns["sale_to"], options)

    def reference(self, text: str) -> str:
        """Another product, given as its SKU or as `id:123`."""
        return self.skus.optional(_unescaped(text).removeprefix("id:"))

    def fields(
        self, line: int, cells: list[str], kind: str, parent: str | None
    ) -> Fields:
        cell = {
            name: _unescaped(cells[self.columns[name]]) for name in self.columns.found
        }
        own_id, sku = (
            self.ids(cell.get("id", "")),
            self.skus.optional(cell.get("sku", "")),
        )
        name = unescape(cell.get("name", ""))
        # A sheet written for WooCommerce's importer may have neither ID nor SKU.
        made_up = name if parent is None else parent and f"{parent}:{line}"
        fields: Fields = {"id": self.ids(own_id or sku or made_up)}
        if not fields["id"]:
            raise BadValueError("no ID, SKU or name")
        variable = kind.startswith("variable")
        if own_id:
            fields["cart_id"] = "" if variable or kind in NOT_SOLD else own_id
        if own_id and "sku" in cell:
            fields["aliases"] = (sku,) if sku else ()
        if "name" in cell:
            fields["name"] = name
        if "image" in cell:
            fields["image"] = next(iter(_items(cell["image"])), "")
        conditions = [False] if kind in NOT_SOLD else []
        if "published" in cell:
            conditions.append(
                cell["published"] != "2" and flag(cell["published"]) is not False
            )
        if "available" in cell and not variable:
            conditions.append(flag(cell["available"]) is not False)
        if "price" in cell:
            fields["price"] = None if variable else self._price(line, cell)
            conditions.append(variable or bool(cell["price"] or fields["price"]))
        if cell.keys() & {"published", "available"} or not all(conditions):
            fields["available"] = all(conditions)
        return fields if parent is not None else fields | self._described(cell)

    def _price(self, line: int, cell: dict[str, str]) -> Decimal | None:
        text, start, end = (cell.get(n) for n in ("sale_price", "sale_from", "sale_to"))
        try:
            if text and start and self.starts.read(start, line) > self.now:
                text = ""
            # A sale lasts through its last day.
            if (
                text
                and end
                and self.ends.read(end, line) + 86400 * (":" not in end) < self.now
            ):
                text = ""
        except BadValueError as error:
            self.reading.warnings.add("a sale's date cannot be read", line, error.value)
            text = ""
        return self.numbers.price(text or cell["price"], line, self.reading)

    def _described(self, cell: dict[str, str]) -> Fields:
        fields: Fields = {}
        if texts := [cell[name] for name in ("summary", "description") if name in cell]:
            fields["description"] = "\n".join(filter(None, texts)).replace("\\n", "\n")
        paths = [
            one for one in _items(cell.get("category", "")) if one != "Uncategorized"
        ]
        paths.sort(key=lambda path: -path.count(">"))
        if "category" in cell:
            fields |= category_fields(paths[0] if paths else "")
        if "keywords" in cell:
            others = [path.rpartition(">")[2].strip() for path in paths[1:]]
            fields["keywords"] = _items(cell["keywords"]) + others
        if "brand" in cell:
            fields["brand"] = next(iter(_items(cell["brand"])), "")
        if "visibility" in cell:
            fields["hidden"] = cell["visibility"].lower() in UNLISTED
        if links := [cell[name] for name in ("upsells", "cross_sells") if name in cell]:
            fields["related"] = [self.reference(one) for one in _items(",".join(links))]
        return fields


def _unescaped(text: str) -> str:
    """WooCommerce puts an apostrophe before what a spreadsheet would run."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def _items(text: str) -> list[str]:
    items = (one.replace("\\,", ",").strip() for one in re.split(r"(?<!\\),", text))
    return [unescape(one) if "://" not in one else one for one in items if one]
