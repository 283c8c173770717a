"""Telling from its content what a file is, and handing it to the right reader."""

import hashlib
import re
from os import PathLike
from pathlib import Path
from typing import Any

from shopplug.errors import FileError
from shopplug.importers import catalogue, doubts, history_table, json_file, unpacking
from shopplug.importers.headings import Columns, formats, listed, simplified
from shopplug.importers.reading import DoubtError, Options, Reading
from shopplug.importers.table import Table
from shopplug.importers.woocommerce_csv import is_woocommerce
from shopplug.importers.words import event_type


def read_file(path: str | PathLike[str], **options: Any) -> Reading:
    """A file's contents. `options` are the fields of `Options`."""
    return read_bytes(Path(path), Path(path).name, **options)


def read_bytes(data: bytes | Path, name: str, **options: Any) -> Reading:
    """The same for a download. `name` is for messages."""
    try:
        data = unpacking.load(data) if isinstance(data, Path) else data
        reading = _read(unpacking.unpack(data), Options(**options))
    except FileError as error:
        error.args = (f"Cannot import {name}. {error}",)
        raise
    reading.name = name
    return reading


def _read(data: bytes, options: Options) -> Reading:
    if not re.search(rb"[^\s\xef\xbb\xbf]", data):
        raise FileError("It is empty. Export it again.")
    # Without the marks and zero bytes of a Unicode encoding.
    start = data[:4096].translate(None, b"\0\xef\xbb\xbf\xfe\xff").lstrip()
    is_json = re.match(rb'\{\s*["}]|\[\s*[\[\]{"\d]', start)
    found = json_file.read(data) if is_json else _table(data, start, options)
    reading = _read_table(found, options) if isinstance(found, Table) else found
    reading.unit = "item" if is_json or start.startswith(b"<") else "line"
    # Each sheet of a workbook is a file of its own.
    reading.digest = hashlib.sha256(data).hexdigest() + getattr(found, "sheet", "")
    zone = options.timezone if reading.mentions else None
    taken = {name: heading for name, heading in reading.columns.items() if heading}
    spelling = options.date_order, options.decimal, options.encoding
    reading.how = repr([taken, *spelling, zone])
    _check(reading, options)
    return reading


def _table(data: bytes, start: bytes, options: Options) -> Table:
    # Each reader brings its own library, so only the one needed is imported.
    known = set(map(simplified, (options.columns or {}).values()))
    known.update(*(one for f in formats().values() for one in f.columns.values()))
    if unpacking.is_workbook(data):
        from shopplug.importers import workbook

        return workbook.read_table(data, known, options.sheet)
    if start.startswith(b"<"):
        from shopplug.importers import xml_feed

        return xml_feed.read_table(data)
    from shopplug.importers import delimited

    return delimited.read_table(data, known, options.encoding)


def _read_table(table: Table, options: Options) -> Reading:
    chosen = {
        name: heading
        for name, heading in (options.columns or {}).items()
        if not (heading and options.shared_columns) or simplified(heading) in table.keys
    }
    columns = _recognise(table, chosen, options)
    fields = columns.format.columns
    unknown = {name for name in chosen if chosen[name]} - fields.keys()
    if unknown and not options.shared_columns:
        raise FileError(
            f"--column takes no field {min(unknown)!r} for {columns.format.label}. "
            f"Choose from {listed(list(fields))}."
        )
    reader = history_table if columns.format.like == "history" else catalogue
    try:
        reading: Reading = reader.read(table, columns, options)
    except DoubtError as doubt:
        doubt.header, doubt.columns = table.header, columns.headings()
        raise
    reading.remark, reading.header = table.remark, table.header
    reading.columns = columns.headings()
    return reading


def _recognise(table: Table, chosen: dict[str, str], options: Options) -> Columns:
    for format in formats().values():
        if format.is_in(table.keys):
            return Columns(format, table.header, chosen)
    woocommerce, history, products = (
        Columns(formats()[name], table.header, chosen)
        for name in ("woocommerce", "history", "products")
    )
    if "order_id" not in history and is_woocommerce(table, woocommerce):
        return woocommerce
    kinds = set(map(event_type, table.sampled(history["type"])))
    who = history.every("session_id", "customer_id")
    logged = who and not history.every("order_id", "quantity")
    if "type" in history and not (logged or kinds - {None, "refund"}):
        # "Type" can as well be a kind of product, or of payment with a few refunds.
        history.found["returns"] = history.found.pop("type")
    if not _is_history(table, history, products, options):
        return products
    # A bare "id" numbers the sales, if something else names the product.
    if "id" in table.keys and not (who or history.every("order_id", "type")):
        history.found["order_id"] = [table.keys.index("id")]
    return history


def _is_history(
    table: Table, history: Columns, products: Columns, options: Options
) -> bool:
    def repeats(*indexes: int) -> bool:
        values = table.sampled(next(iter(indexes), -1))
        return len(set(values)) < len(values)

    dated = bool(history.every("timestamp", "time"))
    sold = dated and "quantity" in history
    if "order_id" in history:
        # A bare "Order" can be the order in which products are shown.
        bare = table.keys[history["order_id"]] == "order" and options.expect != "events"
        lines = history.every("product_id", "sku", "order_id")
        return not bare or sold or repeats(*lines)
    if dated and "type" in history and "id" not in products:
        return True
    keys = products.every("id", "sku", "barcode", "name")[:1]
    named, buyers = (
        history.every("product_id", "sku", "name"),
        doubts.buyer_columns(table),
    )
    direct = bool(keys) and keys[0] in named
    if (
        history.every("session_id", "customer_id")
        and dated
        and (direct or "type" in history)
    ):
        return True
    if options.expect:
        likely = dated or buyers or not keys or repeats(*keys)
        return options.expect == "events" and bool(likely)
    # Sales without order numbers must not pass for a catalogue.
    if sold and ((named and buyers) or repeats(*keys)):
        return True
    if sold and repeats(*named) and not direct:
        raise doubts.about_kind("It has dates and quantities, and its products repeat")
    if not (keys or products.chosen):
        why = f"No product or order was recognised among {listed(table.header)}"
        raise doubts.about_kind(why)
    return False


def _check(reading: Reading, options: Options) -> None:
    found = reading.products or reading.strays or reading.events or reading.orders
    if reading.skipped and (not found or reading.faulty > max(2, reading.rows / 2)):
        reason, finding = max(reading.skipped.items(), key=lambda item: item[1].count)
        if reading.faulty or reading.foreign:
            doubt = DoubtError(
                f"Read as {reading.format}, {reading.skipped.count:,} of its "
                f"{reading.rows:,} rows cannot be used. Most often, {reason}: "
                f"{finding.places(reading.unit)}.",
                "Correct them, or name the right column with --column.",
            )
            doubt.header, doubt.columns = reading.header, reading.columns
            raise doubt
    kind = "events" if reading.events or reading.orders else "products"
    if found and options.expect not in (None, kind):
        why = f"It is {reading.format}, not {options.expect}."
        raise DoubtError(why, f"Use import_{kind}, or --kind {kind}.", "expect")
