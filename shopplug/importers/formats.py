"""Telling from its content what a file is, and handing it to the right reader."""

import re

from shopplug.errors import FileError
from shopplug.importers import (
    history_table,
    json_file,
    product_table,
    shopify_csv,
    unpacking,
    woocommerce_csv,
)
from shopplug.importers.headings import Columns, known_headings, listed, simplified
from shopplug.importers.reading import Options, Reading
from shopplug.importers.table import Table
from shopplug.importers.words import event_type


def read_bytes(data: bytes, options: Options) -> Reading:
    data = unpacking.unpack(data)
    if not re.search(rb"[^\s\xef\xbb\xbf]", data):
        raise FileError("It is empty. Export it again.")
    # Without the marks and zero bytes of a Unicode encoding.
    start = data[:4096].translate(None, b"\0\xef\xbb\xbf\xfe\xff").lstrip()
    is_json = re.match(rb'\{\s*["}]|\[\s*[\[\]{"\d]', start)
    found = json_file.read(data) if is_json else _table(data, start, options)
    if isinstance(found, Table):
        chosen = {
            name: heading
            for name, heading in (options.columns or {}).items()
            if simplified(heading) in found.keys or not options.shared_columns
        }
        reading = _read_table(found, chosen, options)
        reading.remark, reading.chosen = found.remark, chosen
    else:
        reading = found
    if is_json or start.startswith(b"<"):
        reading.unit = "item"
    _check(reading, options)
    return reading


def _table(data: bytes, start: bytes, options: Options) -> Table:
    # Each reader brings its own library, so only the one needed is imported.
    known = known_headings(options.columns)
    if unpacking.is_workbook(data):
        from shopplug.importers import workbook

        return workbook.read_table(data, known, options.sheet)
    if start.startswith(b"<"):
        from shopplug.importers import xml_feed

        return xml_feed.read_table(data)
    from shopplug.importers import delimited

    return delimited.read_table(data, known, options.encoding)


def _read_table(table: Table, chosen: dict[str, str], options: Options) -> Reading:
    if "name" in table.keys and {"lineitemname", "lineitemsku"} & set(table.keys):
        fixed = {"order_id": "name", "total": "total"}
        present = {name: key for name, key in fixed.items() if key in table.keys}
        columns = _checked(Columns("history", table.header, present | chosen), chosen)
        return history_table.read(
            table, columns, options, "Shopify orders", grouped=False
        )
    if shopify_csv.recognises(table):
        columns = _checked(Columns("shopify", table.header, chosen), chosen)
        return shopify_csv.read(table, columns, options)
    columns = Columns("woocommerce", table.header, chosen)
    history = Columns("history", table.header, chosen)
    if "order_id" not in history and woocommerce_csv.recognises(table, columns):
        return woocommerce_csv.read(table, _checked(columns, chosen), options)
    products = Columns("products", table.header, chosen)
    if not any(map(event_type, table.sampled(history["type"]))) and (
        "session_id" not in history or "order_id" in history or "quantity" in history
    ):
        # "Type" can as well be a kind of product or payment.
        history.found.pop("type", None)
    if _is_history(table, history, products, options):
        kind = "an event log" if "type" in history else "a table of order lines"
        return history_table.read(table, _checked(history, chosen), options, kind)
    return product_table.read(table, _checked(products, chosen), options)


def _is_history(
    table: Table, history: Columns, products: Columns, options: Options
) -> bool:
    dated = "timestamp" in history or "time" in history
    if "order_id" in history:
        # A bare "Order" can be the order in which products are shown.
        return (
            table.keys[history["order_id"]] != "order"
            or options.expect == "events"
            or _repeats(
                table, history["order_id"], history["sku"], history["product_id"]
            )
            or (dated and "quantity" in history)
        )
    if dated and "type" in history and "id" not in products:
        return True
    key = next((products[n] for n in ("id", "sku", "name") if n in products), -1)
    named = [history[n] for n in ("product_id", "sku", "name") if n in history]
    if "session_id" in history and dated and (key in named or "type" in history):
        return True
    # Sales without order numbers must not pass for a catalogue.
    sold = dated and "quantity" in history and _repeats(table, key)
    if options.expect == "events":
        return sold or dated or not products.found
    return sold and options.expect is None


def _repeats(table: Table, *indexes: int) -> bool:
    """Whether the last of these columns that the table has repeats a value."""
    values = table.sampled(next((i for i in reversed(indexes) if i >= 0), -1))
    return len(set(values)) < len(values)


def _checked(columns: Columns, chosen: dict[str, str]) -> Columns:
    for name in chosen:
        if name not in columns.fields:
            raise FileError(
                f"--column takes no field {name!r} for this kind of file. "
                f"Choose from {listed(list(columns.fields))}."
            )
    return columns


def _check(reading: Reading, options: Options) -> None:
    found = reading.products or reading.strays or reading.events or reading.orders
    if reading.skipped and (not found or reading.faulty > max(2, reading.rows / 2)):
        reason, finding = max(reading.skipped.items(), key=lambda item: item[1].count)
        if reading.faulty or reading.foreign:
            raise FileError(
                f"Read as {reading.format}, {reading.skipped.count:,} of its "
                f"{reading.rows:,} rows cannot be used. Most often, {reason}: "
                f"{finding.places(reading.unit)}. "
                "Correct them, or name the right column with --column."
            )
    if options.expect == "products" and (reading.events or reading.orders):
        raise FileError(f"It is {reading.format}, not a catalogue. Use import_events.")
    if options.expect == "events" and (reading.products or reading.strays):
        raise FileError(f"It is {reading.format}, not a history. Use import_products.")
