"""Which rows of a catalogue belong to one product."""

from collections import Counter, defaultdict
from itertools import takewhile

from shopplug.importers.headings import Columns
from shopplug.importers.reading import BadValueError, Reading
from shopplug.importers.rules import Values


def of(
    rows: list[Values], columns: Columns, reading: Reading
) -> dict[str, list[Values]]:
    found: dict[str, list[Values]] = defaultdict(list)
    layout, above = columns.format.variants, ""
    if layout == "linked":
        rows = _linked(rows, reading)
    elif columns.format.groups:
        rows = rows + _group_heads(rows)
    elif columns.format.namesakes:
        seen = Counter[str]()
        for row in filter(lambda row: row["id"], rows):
            seen[title := row.first("id")] += 1
            row["id"] = [f"{title} ({seen[title]})" if seen[title] > 1 else title]
    elif not layout:
        _find_parents(rows, columns)
    for row in rows:
        own_id = row.first("id")
        if layout in ("shared", "below") and (row["variant"] or not row["name"]):
            own_id = own_id or above
        if not (above := own_id):
            reading.reject(row.line, BadValueError("no product id"))
            continue
        if not layout and found.pop(own_id, []):
            reading.warnings.add("an id repeats; its last row counts", row.line, own_id)
        found[own_id].append(row)
    return found


def _linked(rows: list[Values], reading: Reading) -> list[Values]:
    """One row for each id, with a variant's id moved to `variant_id`."""
    merged: dict[str, Values] = {}
    for row in sorted(rows, key=lambda row: bool(row["translation"])):
        key = row.first("id") or f"{row.first('parent')}:{row.line}"
        if key in merged and row["translation"]:
            reading.skipped.add("a product again, for another language", row.line, key)
        else:
            merged.setdefault(key, row).amend(row)
    parents = {child: key for key, row in merged.items() for child in row["children"]}
    ids = {row.first("sku"): key for key, row in merged.items() if row["sku"]}
    for key, row in merged.items():
        if row["variant"] or key in parents:
            parent = parents.get(key) or row.first("parent")
            parent = parent if parent in merged else ids.get(parent, parent)
            row.update(variant=[key], variant_id=[key], id=[parent])
    return list(merged.values())


def _find_parents(rows: list[Values], columns: Columns) -> None:
    if "parent" not in columns:
        # Rows that share an id but not a SKU are the variants of one product.
        skus = {(row.first("id"), row.first("sku")) for row in rows if row["sku"]}
        shared = Counter(product_id for product_id, _ in skus if product_id)
        for row in rows:
            if shared[row.first("id")] > 1 and row["sku"]:
                row.update(parent=row["id"], id=row["sku"])
    elif not any(row["id"] == ["0"] for row in rows):
        # Many databases write 0 for "no parent".
        for row in rows:
            row["parent"] = [one for one in row["parent"] if one != "0"]


def _group_heads(rows: list[Values]) -> list[Values]:
    """A feed has no row for a group. It is named by what its items' titles share."""
    groups, heads = defaultdict(list), []
    for row in rows:
        groups[row.first("parent")].append(row)
    for group, items in groups.items():
        if not group or [item["id"] for item in items] == [[group]]:
            continue
        titles = zip(*(item.first("name").split() for item in items), strict=False)
        shared = takewhile(lambda words: len(set(words)) == 1, titles)
        name = " ".join(words[0] for words in shared).rstrip(" -–/,|(:")
        for item in items:
            if item["id"] == [group]:
                item["id"] = [f"{group}:item"]
        heads.append(Values(id=[group], price=[], available=[]))
        if "name" in items[0]:
            heads[-1]["name"] = [name] * (len(name) * 2 >= len(items[0].first("name")))
    return heads
