"""Writing the catalogue: entries as they were given, folded into products.

An update changes only the fields that it names, and an older copy never replaces a
newer one.
"""

from typing import NamedTuple

import orjson

from shopplug.product import Fields, Product, merged
from shopplug.records import ProductsMatched, ProductsSaved, ProductsWithdrawn
from shopplug.store import catalogue
from shopplug.store.catalogue import ALIAS, MATCHED
from shopplug.store.database import Database
from shopplug.store.sql import JSON_LIST, dumps
from shopplug.store.writes.controls import bump
from shopplug.store.writes.folding import refold

#: Seconds by which a platform's clock may be ahead of ours.
_AHEAD = 300


class _Entry(NamedTuple):
    family: str
    withdrawn: bool
    placeholder: bool
    updated_at: float | None
    fields: Fields


def believed(updated_at: float | None, now: float) -> float:
    """A time in the future is wrong, and would block every later copy."""
    return updated_at if updated_at and updated_at <= now + _AHEAD else 0


def save(db: Database, said: ProductsSaved, now: float) -> int:
    """Gives how many entries changed."""
    saving = _Saving(db, said, now)
    changed = sum(map(saving.product, said.products))
    if saving.has_added_products:
        # Order lines stand in for a catalogue only until there is one.
        saving.withdraw("placeholder")
    refold(db, saving.families, said.at)
    for old, new in saving.renamed:
        _rename(db, old, new, said.at)
    return changed


class _Saving:
    def __init__(self, db: Database, said: ProductsSaved, now: float) -> None:
        self.db, self.said, self.now = db, said, now
        self.guessed = said.source == "order lines"
        self.families, self.renamed = set[str](), list[tuple[str, str]]()
        self.has_added_products = False

    def product(self, product: Product) -> int:
        db, numbered = self.db, self.said.numbered
        product = self.by_its_own_id(product)
        number = product.aliases[0] if numbered and product.aliases else product.id
        stored, own = _entry(db, product.id), _entry_id(db, number, numbered)
        heard = [stored.updated_at if stored else _deleted_at(db, number)]
        if own and own != product.id and (former := _entry(db, own)):
            heard.append(former.updated_at)
        if (stored and self.guessed) or self.is_older(product, *heard):
            return 0
        if own and own != product.id:
            self.renamed.append((own, product.id))
        changed = self.put(product, product.parent, stored)
        for variant in product.variants:
            stored = _entry(db, variant.id)
            stale = stored and self.is_older(variant, stored.updated_at)
            if variant.id != product.id and not stale:
                changed += self.put(variant, product.id, stored)
        if "variants" in product.given and not product.parent:
            kept = dumps([product.id, *(variant.id for variant in product.variants)])
            unlisted = f"""family = ? and id not in {JSON_LIST}
                and coalesce(json_extract(fields, '$.language'), '') = '' """
            changed += self.withdraw(unlisted, product.id, kept)
        return changed

    def by_its_own_id(self, product: Product) -> Product:
        """An update may name its product by SKU. With another name it is another."""
        whole = product.parent or product.variants or product.aliases or self.guessed
        own = None if whole else catalogue.owner(self.db, product.id)
        stored = _entry(self.db, own) if own and own != product.id else None
        if stored and product.name in ("", stored.fields.get("name")):
            return product.revised(id=own)
        return product

    def is_older(self, product: Product, *heard: float | None) -> bool:
        """A platform's listing mends what a lost or late webhook did."""
        made = product.updated_at or self.said.at
        if self.said.source == "platform":
            made = max(made, self.said.at)
        elif not product.updated_at and self.said.source != "update":
            return False
        return any(believed(one, self.now) > made for one in heard)

    def put(self, product: Product, parent: str | None, stored: _Entry | None) -> int:
        given, guessed = product.own(), self.guessed
        describes = self.said.source != "update" or "name" in given
        if stored and stored.placeholder and describes:
            # Nothing guessed from an order line outlives the real product's arrival.
            self.families.add(stored.family)
            stored = None
        self.has_added_products |= describes and not (stored or guessed)
        old = stored or _Entry(product.id, False, guessed, None, {})
        family = product.id if "parent" in product.given else old.family
        if parent:
            above = _entry(self.db, parent)
            family = above.family if above and above.placeholder <= guessed else parent
        stays_out = product.withdrawn or (old.withdrawn and not describes)
        entry = _Entry(
            family,
            stays_out and (guessed or not given.keys() & {"available", "hidden"}),
            old.placeholder,
            max(product.updated_at or 0, believed(old.updated_at, self.now)) or None,
            merged(old.fields, orjson.loads(dumps(given))),
        )
        if entry == stored:
            return 0
        self.db.execute(
            """insert into entries values (?, ?, ?, ?, ?, ?) on conflict (id) do update
            set (family, withdrawn, placeholder, updated_at, fields)
            = (?2, ?3, ?4, ?5, ?6)""",
            (product.id, *entry[:4], dumps(entry.fields)),
        )
        self.families.update([family, stored.family if stored else family])
        # Its own variants follow it into the family.
        sql = "update entries set family = ?1 where family = ?2 and ?1 != ?2"
        if parent and self.db.execute(sql, (family, product.id)).rowcount:
            self.families.add(product.id)
        return 1

    def withdraw(self, where: str, *values: str) -> int:
        run, on_sale = self.db.conn.execute, f"withdrawn = 0 and {where}"
        rows = run(f"select family from entries where {on_sale}", values).fetchall()
        if rows:
            self.families.update(family for (family,) in rows)
            run(f"update entries set withdrawn = 1 where {on_sale}", values)
        return len(rows)


def withdraw(db: Database, said: ProductsWithdrawn, now: float) -> int:
    """Take products or variants off sale. Their history and ids still count."""
    families, at = set(), said.updated_at
    for number in said.ids:
        own = _entry_id(db, number, said.numbered)
        if not (stored := _entry(db, own or "")):
            # The receipt keeps out a late copy of a product that was never stored.
            sql = "insert or replace into receipts select ?1, ?2 where ?2 not null"
            db.execute(sql, (f"deleted:{number}", at))
        elif at is None or believed(stored.updated_at, now) <= at:
            sql = """update entries set withdrawn = 1,
                updated_at = coalesce(?, updated_at) where id = ?"""
            db.execute(sql, (at, own))
            families.update([] if stored.withdrawn else [stored.family])
    refold(db, families, said.at)
    return len(families)


def match(db: Database, said: ProductsMatched, now: float) -> int:
    """A placeholder gives way to the product that its id turns out to mean."""
    replaced = set[str]()
    for some_id, product_id in said.pairs:
        if (stored := _entry(db, some_id)) and stored.placeholder:
            db.execute("delete from entries where id = ?", (some_id,))
            replaced.add(stored.family)
        sql = "insert or ignore into identifiers values (?1, ?2, ?3, ?3)"
        db.execute(sql, (some_id, MATCHED, product_id))
    refold(db, replaced, said.at)
    bump(db)
    return len(said.pairs)


def _rename(db: Database, old: str, new: str, at: float) -> None:
    """Let the old handle, and the history kept under it, mean the new one."""
    # Unless another product has taken the old handle in the same listing.
    sql = """select count(distinct json_extract(fields, '$.aliases[0]')), count(*)
        from entries where id in (?, ?)"""
    if db.execute(sql, (old, new)).fetchone() != (1, 2):
        return
    db.execute(
        """update identifiers set entry = ?2, product_id = ?2
        where product_id = ?1 and rank = ?3 and id != ?2""",
        (old, new, MATCHED),
    )
    db.execute("delete from entries where family = ?1 and id != ?1", (old,))
    db.execute("update entries set placeholder = 1 where id = ?", (old,))
    match(db, ProductsMatched(at=at, pairs=[(old, new)]), at)


def _entry(db: Database, entry_id: str) -> _Entry | None:
    sql = f"select {', '.join(_Entry._fields)} from entries where id = ?"
    row = db.execute(sql, (entry_id,)).fetchone()
    return _Entry._make((*row[:4], orjson.loads(row[4]))) if row else None


def _entry_id(db: Database, number: str, numbered: bool) -> str | None:
    if not numbered:
        return number
    sql = (
        "select entry from identifiers where id = ? and rank = ? and entry = product_id"
    )
    row = db.execute(sql, (number, ALIAS)).fetchone()
    return row[0] if row else None


def _deleted_at(db: Database, number: str) -> float:
    sql = "select total(at) from receipts where key = ?"
    return db.execute(sql, (f"deleted:{number}",)).fetchone()[0]
