"""Recognising WooCommerce's product CSV, whose headings follow the site's language."""

import re
from collections.abc import Collection

from shopplug.importers.headings import ABSENT, Columns
from shopplug.importers.table import Table
from shopplug.importers.woocommerce_json import NOT_SOLD, UNLISTED

_TYPES = {"simple", "variable", "variation", *NOT_SOLD}
_VISIBILITIES = {"visible", "catalog", *UNLISTED}
_TAX_STATUSES = {"taxable", "shipping", "none"}
_HEIGHT = re.compile(r"\((cm|mm|m|in|yd|см|мм|м)\)$")
# Where a full export has each field, counted from a column that gives itself away.
_FROM_VISIBILITY = {"name": -3, "published": -2, "summary": 1, "description": 2}
_FROM_TAX = {"sale_from": -2, "sale_to": -1, "in_stock": 2}
_FROM_HEIGHT = {"sale_price": 3, "price": 4, "category": 5, "keywords": 6, "image": 8}
_FROM_HEIGHT |= {"parent": 11, "upsells": 13, "cross_sells": 14}


def is_woocommerce(table: Table, columns: Columns) -> bool:
    """Also finds the columns of an unknown language, by value and position."""
    kind, seen = _column_of(table, _TYPES), _column_of(table, _VISIBILITIES)
    typed = ABSENT != kind == columns["type"] or kind == columns["id"] + 1 == 1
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
        starts = (seen, _FROM_VISIBILITY), (tax, _FROM_TAX), (sizes[2], _FROM_HEIGHT)
        for start, steps in starts:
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
