"""shopplug import --dry-run: the real import, run on a copy of the shop."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from shopplug import importers
from shopplug.cli.common import echo_lines, echo_table, printable
from shopplug.errors import FileError
from shopplug.history import Line
from shopplug.importers import Reading
from shopplug.importers.reading import DoubtError
from shopplug.product import Product
from shopplug.shop import Shop
from shopplug.store import imports

_EXAMPLES = 5
_NOUNS = {"entries": "Products and variants", "orders": "Orders", "events": "Events"}


def show(db: Path, readings: list[Reading], timezone: str) -> None:
    for preview in _previews(db, readings, [timezone] * len(readings)):
        columns = [f"{name}={one}" for name, one in preview["columns"].items() if one]
        said = f"\n  Columns: {printable(', '.join(columns))}" if columns else ""
        echo_lines(f"{preview['report']}{said}\n")
        for header, *rows in preview["tables"]:
            echo_table(header, rows)
            click.echo()
    click.echo("Nothing was saved.")


def write(db: Path, files: Sequence[tuple[Path, dict[str, Any]]], to: Path) -> None:
    """For the dashboard: each file's preview or, in its place, what is in the way."""
    previews: list[dict[str, Any]] = []
    readings = {}
    for number, (path, options) in enumerate(files):
        previews.append({"name": path.name})
        try:
            readings[number] = importers.read_file(path, **options)
        except DoubtError as doubt:
            previews[-1] |= {"header": doubt.header, "columns": doubt.columns}
            previews[-1] |= {
                "problem": doubt.why,
                "option": doubt.option,
                "column": doubt.column,
            }
        except FileError as error:
            previews[-1]["problem"] = str(error)
    zones = [files[number][1]["timezone"] for number in readings]
    for number, preview in zip(
        readings, _previews(db, list(readings.values()), zones), strict=True
    ):
        previews[number] |= preview
    to.write_text(json.dumps(previews), "utf-8")


def _previews(
    db: Path, readings: list[Reading], zones: list[str]
) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="shopplug-") as folder:
        path = Path(folder, "shop.db")
        if db.exists():
            Shop(db).store.copy_to(path)
        copy = Shop(path)
        try:
            reports = importers.save(copy.store, readings)
            return [
                {
                    "report": str(report),
                    "header": reading.header,
                    "columns": reading.columns,
                    "tables": [
                        t
                        for t in _tables(copy, reading, report.id, ZoneInfo(zone))
                        if t[1:]
                    ],
                }
                for reading, report, zone in zip(readings, reports, zones, strict=True)
            ]
        finally:
            copy.store.close()


def _tables(
    shop: Shop, reading: Reading, file: int, zone: ZoneInfo
) -> Iterator[Sequence[Sequence[str]]]:
    """A few of each thing as it would be saved, then the changes, under headings."""

    def name(some_id: str) -> str:
        product = shop.product(some_id)
        return (
            _short(product.name or product.id)
            if product
            else f"{_short(some_id)} (unknown)"
        )

    def when(at: float) -> str:
        return f"{datetime.fromtimestamp(at, zone):%d %b %Y %H:%M %Z}"

    def bought(line: Line) -> str:
        return f"{line.quantity} × {name(line.product_id)}" + f" at {line.price}" * (
            line.price is not None
        )

    ids = [one.id for one in reading.products[:100]] + [
        one.id for _, one in reading.strays[:100]
    ]
    products = {one.id: one for one in map(shop.product, ids) if one}
    yield [
        ("Id", "Name", "Price", "Category", "Variants", "Shown"),
        *map(_product_row, islice(products.values(), _EXAMPLES)),
    ]
    rows = [("Order", "Placed", "Lines")]
    for order in reading.orders[:_EXAMPLES]:
        number = _short(order.id) + " (cancelled)" * bool(order.cancelled)
        lines = [*map(bought, order.lines[:2]), *["..."] * bool(order.lines[2:])]
        rows.append((number, when(order.at), ", ".join(lines)))
    yield rows
    events = [
        (when(e.at), e.type, name(e.product_id)) for e in reading.events[:_EXAMPLES]
    ]
    yield [("Time", "Event", "Product"), *events]
    with shop.store.read() as db:
        counts, fields = imports.changes(db, file)
    ways = ("new", "changed", "removed")
    yield [
        ("What would change", *map(str.capitalize, ways)),
        *(
            (noun, *(f"{counts[kind, way]:,}" for way in ways))
            for kind, noun in _NOUNS.items()
            if any(counts[kind, way] for way in ways)
        ),
    ]
    yield [
        ("Product", "Field", "Now", "After"),
        *([*map(_short, one)] for one in fields[:_EXAMPLES]),
    ]


def _product_row(one: Product) -> list[str]:
    price = "" if one.price is None else f"{one.price} {one.currency}".strip()
    shown = "yes" if one.available and not one.hidden else "no"
    return [
        *map(_short, (one.id, one.name, price, one.category, len(one.variants), shown))
    ]


def _short(value: object) -> str:
    text = "" if value is None else str(value)
    return text if len(text) <= 40 else f"{text[:37]}..."
