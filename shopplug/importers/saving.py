"""Writing what was read, in short turns that leave the hooks room."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, TypeVar

from shopplug.batches import in_families, in_stretches, roots
from shopplug.importers import matching
from shopplug.importers.reading import EXAMPLES, Finding, Mention, Reading
from shopplug.importers.report import ImportReport
from shopplug.product import Product
from shopplug.records import EventsImported, ProductsSaved
from shopplug.store import Store, catalogue
from shopplug.store.database import Database

Progress = Callable[[str], None]
T = TypeVar("T", bound=Sequence[Any])

#: Progress is told each time this many records have been saved.
_STEP = 100_000


def save(
    store: Store, readings: Sequence[Reading], progress: Progress | None = None
) -> list[ImportReport]:
    """Save files as one import. Catalogues go first, so that orders find products."""
    reports, first = dict[int, ImportReport](), None
    for one in sorted(readings, key=lambda one: (not one.products, not one.strays)):
        with store.importing(one.name, one.digest, one.how, first) as file:
            reports[id(one)] = report = _save(store, one, file.id, progress)
        (report.id, report.replaced), first = file, first or file.id
    store.end_import(first or 0, any(r.changed or r.replaced for r in reports.values()))
    return [reports[id(one)] for one in readings]


def _save(
    store: Store, reading: Reading, file: int, progress: Progress | None
) -> ImportReport:
    now = store.clock()
    report = ImportReport(
        reading.name,
        reading.format,
        reading.rows,
        events=len(reading.events),
        orders=len(reading.orders),
        cancelled=sum(bool(order.cancelled) for order in reading.orders),
        skipped=reading.skipped,
        warnings=reading.warnings,
        unit=reading.unit,
        remark=reading.remark,
    )
    if reading.products or reading.strays:
        with store.read() as db:
            products = _in_the_shops_ids(db, reading)
            stand_ins = catalogue.stand_ins(db)
        report.products = len(set(roots(products).values()))
        report.variants = sum(len(one.variants) + bool(one.parent) for one in products)
        batches = _told(in_families(products), len(products), "products", progress)
        saved = (ProductsSaved(at=now, products=x, source="catalogue") for x in batches)
        report.changed += store.record(saved, wait=True)
        report.matched = matching.match_placeholders(store)
        report.withdrawn = max(stand_ins - report.matched, 0)
    stretches = _told(in_stretches(reading.events), report.events, "events", progress)
    events = (EventsImported(at=now, events=some, file=file) for some in stretches)
    report.changed += store.record(events, wait=True)
    report.changed += store.add_orders(reading.orders, reading.name, reading.undated)
    _match(store, list(reading.mentions.values()), report)
    return report


def _match(store: Store, mentions: list[Mention], report: ImportReport) -> None:
    if not (unknown := _unknown(store, mentions)):
        return
    matching.remember(store, unknown)
    matching.match_placeholders(store)
    left = _unknown(store, unknown)
    with store.read() as db:
        if not catalogue.count(db) and len(left) < len(unknown):
            known = catalogue.product_ids(db)
            report.created = len({known[one.id] for one in unknown if one.id in known})
    commonest = sorted(left, key=lambda one: -one.count)[:EXAMPLES]
    examples = [(one.line, one.id[:60]) for one in commonest]
    report.unmatched = Finding(sum(one.count for one in left), examples)
    report.unmatched_ids = len(left)


def _unknown(store: Store, mentions: list[Mention]) -> list[Mention]:
    with store.read() as db:
        return [one for one in mentions if not catalogue.resolve(db, one.id)]


def _in_the_shops_ids(db: Database, reading: Reading) -> list[Product]:
    """A file may call a parent by its SKU, or a synced variant by its options."""
    ids = {alias: one.id for one in reading.products for alias in one.aliases}
    ids |= {one.id: one.id for one in reading.products}
    products = list(reading.products)
    if not any("name" in one.given for one in products) and catalogue.has_names(db):
        # A list of prices or stock can only change products: it cannot describe one.
        products = []
        for one in reading.products:
            if one.parent or catalogue.resolve(db, one.id):
                products.append(one)
            else:
                why = "no product has the id, and the file has no names"
                reading.skipped.add(why, 0, one.id)
    for line, variant in reading.strays:
        if catalogue.owner(db, variant.parent or ""):
            if (more := reading.surcharges.get(variant.id)) is not None:
                base = catalogue.own_price(db, variant.parent or "")
                variant = variant.revised(price=base and max(base + more, Decimal(0)))
            products.append(variant)
        else:
            reason = "a variation's parent is in neither the file nor the shop"
            reading.skipped.add(reason, line, variant.parent or "")
    for index, product in enumerate(products):
        if parent := product.parent:
            known = ids.get(parent) or catalogue.owner(db, parent) or parent
            if known != parent:
                products[index] = product.revised(parent=known)
        elif product.variants and catalogue.owner(db, product.id):
            variants = [_as_stored(db, one, product.id) for one in product.variants]
            products[index] = product.revised(variants=variants)
    return products


def _as_stored(db: Database, variant: Product, parent: str) -> Product:
    entry = catalogue.owner(db, variant.id, within=parent)
    if entry in (None, parent, variant.id):
        return variant
    return variant.revised(id=entry, aliases=(*variant.aliases, variant.id))


def _told(
    batches: Iterable[T], total: int, what: str, progress: Progress | None
) -> Iterator[T]:
    done = 0
    for batch in batches:
        yield batch
        done += len(batch)
        if progress and done // _STEP > (done - len(batch)) // _STEP:
            progress(f"Saved {done:,} of {total:,} {what}")
