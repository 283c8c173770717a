"""Writing the catalogue: entries as they were given, folded into products."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import orjson
from sqlite_utils import Database

from shopplug.product import Fields, Product, fold
from shopplug.store import controls
from shopplug.store.sql import JSON_LIST, dumps

# Who wins when two products claim one id. MATCHED is an order line's own word for it.
OWN, VARIANT, ALIAS, MATCHED, PLACEHOLDER = range(5)


class _Entry(NamedTuple):
    family: str
    withdrawn: bool
    placeholder: bool
    updated_at: float | None
    fields: Fields


def save(
    db: Database,
    products: Iterable[Product],
    at: float,
    *,
    always: Collection[str] = (),
    placeholder: bool = False,
) -> int:
    """Merge products into the catalogue; give how many entries changed.

    Fields in `always` are saved even where they were left at their default.
    A placeholder never replaces what is there.
    """
    changed, families = 0, set[str]()
    for product in products:
        stored = _entry(db, product.id)
        if stored and (placeholder or _is_newer(stored, product.updated_at)):
            continue
        new = _put(db, product, product.parent, stored, always, placeholder, families)
        for variant in product.variants:
            if variant.id != product.id:
                stored = _entry(db, variant.id)
                new += _put(db, variant, product.id, stored, always, False, families)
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
    _refold(db, families, at)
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
    _refold(db, families, at)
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
    replaced = set()
    for some_id, product_id in matches:
        if some_id == product_id:
            continue
        sql = "delete from entries where id = ? and placeholder"
        if db.conn.execute(sql, (some_id,)).rowcount:
            replaced.add(some_id)
        db.conn.execute(
            "insert or ignore into identifiers values (?, ?, ?, ?)",
            (some_id, MATCHED, product_id, product_id),
        )
    _refold(db, replaced, at)
    controls.bump(db)
    return len(matches)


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
    product: Product,
    parent: str | None,
    stored: _Entry | None,
    always: Collection[str],
    placeholder: bool,
    families: set[str],
) -> int:
    if stored and _is_newer(stored, product.updated_at):
        return 0
    names = product.given.union(always) - {"parent", "variants", "updated_at"}
    given = dumps({name: getattr(product, name) for name in sorted(names)})
    fields = {**(stored.fields if stored else {}), **orjson.loads(given)}
    if parent:
        above = _entry(db, parent)
        family = above.family if above else parent
    else:
        family = stored.family if stored and "parent" not in product.given else product.id
    updated_at = product.updated_at or (stored.updated_at if stored else None)
    entry = _Entry(family, False, placeholder, updated_at, fields)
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


def _refold(db: Database, families: Collection[str], at: float) -> None:
    if not families:
        return
    revision = controls.bump(db)
    for family in sorted(families):
        rows = db.conn.execute(
            """select id, withdrawn, placeholder, fields from entries
            where family = ? order by rowid""",
            (family,),
        ).fetchall()
        db.conn.execute(
            "delete from identifiers where product_id = ? and rank != ?",
            (family, MATCHED),
        )
        if not rows:
            sql = "update products set listed = 0, eligible = 0, revision = ? where id = ?"
            db.conn.execute(sql, (revision, family))
            continue
        head, variants, known = None, [], {(family, OWN, family)}
        for entry_id, withdrawn, placeholder, text in rows:
            fields = orjson.loads(text)
            if withdrawn:
                fields |= {"available": False, "hidden": True}
            known.update((one, ALIAS, entry_id) for one in fields.get("aliases", ()))
            if entry_id != family:
                variants.append(fields)
                known.add((entry_id, VARIANT, entry_id))
            else:
                head = fields
                if placeholder:
                    known.remove((family, OWN, family))
                    known.add((family, PLACEHOLDER, family))
        if head and "available" in head:
            # A product that says it has no variants any more stands alone again.
            gone = {entry_id for entry_id, withdrawn, *_ in rows if withdrawn}
            if gone >= {variant["id"] for variant in variants}:
                variants = []
        db.conn.executemany(
            "insert or replace into identifiers values (?, ?, ?, ?)",
            [(*one, family) for one in known],
        )
        _list(db, fold(family, head, variants), revision, at)


def _list(db: Database, product: Fields, revision: int, at: float) -> None:
    texts = ("brand", "category", "subcategory", "name", "keywords")
    db.conn.execute(
        """insert into products values (
            (select coalesce(max(number) + 1, 0) from products),
            ?1, ?2, ?3, 1, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12
        ) on conflict (id) do update set (revision, listed, eligible, price, brand,
            category, subcategory, name, keywords, related, fields
        ) = (?2, 1, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)""",
        (
            product["id"],
            revision,
            at,
            bool(product.get("available", True) and not product.get("hidden")),
            product.get("price"),
            *(product.get(name, "") for name in texts),
            dumps(product["related"]) if product.get("related") else None,
            dumps(product),
        ),
    )
