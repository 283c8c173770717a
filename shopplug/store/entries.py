"""Writing the catalogue: entries as they were given, folded into products."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import orjson
from sqlite_utils import Database

from shopplug.product import Fields, Product
from shopplug.store import controls
from shopplug.store.connection import in_batches
from shopplug.store.folding import ALIAS as ALIAS
from shopplug.store.folding import MATCHED as MATCHED
from shopplug.store.folding import refold
from shopplug.store.sql import JSON_LIST, dumps


class _Entry(NamedTuple):
    family: str
    withdrawn: bool
    placeholder: bool
    updated_at: float | None
    fields: Fields


class Label(NamedTuple):
    """What an order line might call a product or one of its variants."""

    product_id: str
    eligible: bool
    name: str
    ids: list[str]


def roots(products: Sequence[Product]) -> dict[str, str]:
    """The id at the top of each product's chain of parents, parents listed first."""
    parents = {product.id: product.parent for product in products}
    found: dict[str, str] = {}
    for start in parents:
        chain, top = dict[str, None](), start
        while top not in found and top not in chain and (parent := parents.get(top)):
            chain[top] = None
            top = parent
        root = found.setdefault(top, top)
        for below in reversed(chain):
            found.setdefault(below, root)
    return found


def in_families(products: Sequence[Product], size: int = 50) -> Iterator[list[Product]]:
    """Batches that keep each family whole, so that it is folded once."""
    root_of = roots(products)
    place = {product_id: index for index, product_id in enumerate(root_of)}
    families: dict[str, list[Product]] = {}
    for product in sorted(products, key=lambda one: place[one.id]):
        families.setdefault(root_of[product.id], []).append(product)
    for some in in_batches(
        families.values(), size, lambda family: sum(1 + len(p.variants) for p in family)
    ):
        yield [product for family in some for product in family]


def save(
    db: Database,
    products: Iterable[Product],
    at: float,
    *,
    always: Collection[str] = (),
    placeholder: bool = False,
    withdrawn: bool = False,
) -> int:
    """Merge products into the catalogue; give how many entries changed.

    Fields in `always` are saved even where they were left at their default.
    A placeholder never replaces what is there, and a withdrawn one is no product:
    it only remembers an order line's name.
    """
    changed, families = 0, set[str]()
    put = partial(_put, db, always, placeholder, withdrawn, families)
    for product in products:
        stored = _entry(db, product.id)
        if stored and (placeholder or _is_newer(stored, product.updated_at)):
            continue
        new = put(product, product.parent, stored)
        for variant in product.variants:
            if variant.id != product.id:
                stored = _entry(db, variant.id)
                new += put(variant, product.id, stored)
        if "variants" in product.given and not product.parent:
            gone = db.conn.execute(
                f"""update entries set withdrawn = 1
                where family = ? and not withdrawn and id not in {JSON_LIST}""",
                (product.id, dumps([product.id, *(v.id for v in product.variants)])),
            )
            if gone.rowcount:
                families.add(product.id)
                new += gone.rowcount
        changed += new
    refold(db, families, at)
    return changed


def withdraw(
    db: Database, ids: Sequence[str], at: float, updated_at: float | None = None
) -> int:
    """Take products or variants off sale. Their history and ids still count."""
    families = set()
    for entry_id in ids:
        stored = _entry(db, entry_id)
        if stored and not stored.withdrawn and not _is_newer(stored, updated_at):
            db.conn.execute(
                """update entries set withdrawn = 1,
                updated_at = coalesce(?, updated_at) where id = ?""",
                (updated_at, entry_id),
            )
            families.add(stored.family)
    refold(db, families, at)
    return len(families)


def missing_from(db: Database, products: Iterable[Product]) -> list[str]:
    """Entries on sale that a whole catalogue does not mention."""
    kept = set[str | None]()
    for product in products:
        kept.update([product.id, product.parent, *(v.id for v in product.variants)])
    rows = db.execute("select id from entries where not withdrawn")
    return [entry_id for (entry_id,) in rows if entry_id not in kept]


def match(db: Database, matches: Sequence[tuple[str, str]], at: float) -> int:
    """Make each (id from an order line, product id) pair mean the same product.

    A placeholder with the first id gives way to the product.
    """
    replaced = set[str]()
    for some_id, product_id in matches:
        sql = "delete from entries where id = ? and placeholder returning family"
        replaced.update(family for (family,) in db.conn.execute(sql, (some_id,)))
        db.conn.execute(
            "insert or ignore into identifiers values (?, ?, ?, ?)",
            (some_id, MATCHED, product_id, product_id),
        )
    refold(db, replaced, at)
    controls.bump(db)
    return len(matches)


def owner(db: Database, some_id: str, within: str | None = None) -> str | None:
    """The entry that has this id or alias, in any product or `within` one."""
    row = db.conn.execute(
        """select entry from identifiers where id = ?1 and rank < ?2
        and (?3 is null or +product_id = ?3) order by rank, entry limit 1""",
        (some_id, MATCHED, within),
    ).fetchone()
    return row[0] if row else None


def placeholders(db: Database) -> list[tuple[Product, bool]]:
    """Each product known only from order lines, and whether it is withdrawn."""
    rows = db.execute("select fields, withdrawn from entries where placeholder")
    return [(Product(**orjson.loads(text)), bool(gone)) for text, gone in rows]


def labels(db: Database) -> Iterator[Label]:
    rows = db.execute(
        """select family, eligible, entries.id,
            json_extract(entries.fields, '$.name', '$.aliases')
        from entries join products on products.id = family where not placeholder"""
    )
    for family, eligible, entry_id, text in rows:
        name, aliases = orjson.loads(text)
        yield Label(family, bool(eligible), name or "", [entry_id, *(aliases or ())])


def _is_newer(stored: _Entry, updated_at: float | None) -> bool:
    if stored.updated_at is None or updated_at is None:
        return False
    return stored.updated_at > updated_at


def _entry(db: Database, entry_id: str) -> _Entry | None:
    row = db.conn.execute(
        """select family, withdrawn, placeholder, updated_at, fields
        from entries where id = ?""",
        (entry_id,),
    ).fetchone()
    return _Entry._make((*row[:4], orjson.loads(row[4]))) if row else None


def _put(
    db: Database,
    always: Collection[str],
    placeholder: bool,
    withdrawn: bool,
    families: set[str],
    product: Product,
    parent: str | None,
    stored: _Entry | None,
) -> int:
    if stored and stored.placeholder:
        # Nothing guessed from an order line outlives the real product's arrival.
        families.add(stored.family)
        stored = None
    if stored and _is_newer(stored, product.updated_at):
        return 0
    names = product.given.union(always) - {"parent", "variants", "updated_at"}
    given = dumps({name: getattr(product, name) for name in sorted(names)})
    fields = {**(stored.fields if stored else {}), **orjson.loads(given)}
    if parent:
        above = _entry(db, parent)
        family = above.family if above and above.placeholder <= placeholder else parent
    else:
        family = (
            stored.family if stored and "parent" not in product.given else product.id
        )
    updated_at = product.updated_at or (stored.updated_at if stored else None)
    entry = _Entry(family, withdrawn, placeholder, updated_at, fields)
    if entry == stored:
        return 0
    db.conn.execute(
        """insert into entries values (?, ?, ?, ?, ?, ?) on conflict do update set
        (family, withdrawn, placeholder, updated_at, fields) = (?2, ?3, ?4, ?5, ?6)""",
        (product.id, *entry[:4], dumps(fields)),
    )
    families.update([family, stored.family if stored else family])
    if family != product.id:
        # Its own variants follow it into the family.
        sql = "update entries set family = ? where family = ?"
        if db.conn.execute(sql, (family, product.id)).rowcount:
            families.add(product.id)
    return 1
