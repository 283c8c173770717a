"""What a platform says, by webhook or sync: late, twice or out of order.

A product is `numbered` when its id is a handle that the merchant can change. Its
first alias is then the platform's number for it, which never changes.
"""

from collections.abc import Sequence
from typing import Any

import orjson
from sqlite_utils import Database

from shopplug.product import Fields, Product
from shopplug.store import addresses, baskets, entries, notes, orders
from shopplug.store.sql import dumps


def packed(product: Product) -> Fields:
    """The given fields of a product, as JSON that can wait in the spool."""
    fields = {name: getattr(product, name) for name in product.given}
    if product.variants:
        fields["variants"] = [packed(variant) for variant in product.variants]
    return orjson.loads(dumps(fields))


def _unpacked(fields: Fields) -> Product:
    if "variants" in fields:
        fields = fields | {"variants": [_unpacked(one) for one in fields["variants"]]}
    return Product(**fields)


def take(
    db: Database,
    *,
    at: float,
    key: str | None = None,
    numbered: bool = False,
    product: Fields | None = None,
    deleted: str | None = None,
    order: dict[str, Any] | None = None,
    basket: dict[str, Any] | None = None,
    consent: dict[str, Any] | None = None,
) -> None:
    """Store one delivery, unless one with the same `key` has been stored."""
    if key and not notes.first_time(db, key, at):
        return
    if product:
        _save(db, _unpacked(product), at, numbered)
    if deleted:
        _delete(db, deleted, at, numbered)
    if order:
        orders.record(db, **order)
    if basket:
        baskets.save(db, **basket)
    if consent:
        addresses.set_consent(db, **consent)


def save_listed(
    db: Database, products: Sequence[Product], *, asked_at: float, numbered: bool
) -> int:
    """Save what the platform listed when asked; give how many entries changed.

    A listing outranks whatever was heard before it, whatever time each product
    claims. So a sync mends the effect of any delivery that was lost or very late.
    """
    current = []
    for product in products:
        own = _entry_id(db, _number(product, numbered), numbered) or product.id
        stamps = [_updated_at(db, one) for one in (own, product.id)]
        heard = max(*stamps, _deleted_at(db, _number(product, numbered)))
        if heard > max(asked_at, product.updated_at or 0):
            continue
        current.append((own, _stamped(db, product, heard)))
    changed = entries.save(db, [product for _, product in current], asked_at)
    for own, product in current:
        _rename(db, own, product.id, asked_at)
    return changed


def _stamped(db: Database, product: Product, heard: float) -> Product:
    """The product, dated so that nothing stored counts as newer."""
    changes: Fields = {"updated_at": max(product.updated_at or 0, heard) or None}
    if product.variants:
        changes["variants"] = [
            _stamped(db, one, _updated_at(db, one.id)) for one in product.variants
        ]
    return product.revised(**changes)


def _save(db: Database, product: Product, at: float, numbered: bool) -> None:
    number = _number(product, numbered)
    own = _entry_id(db, number, numbered) or product.id
    if (product.updated_at or at) >= max(_updated_at(db, own), _deleted_at(db, number)):
        entries.save(db, [product], at)
        _rename(db, own, product.id, at)


def _delete(db: Database, number: str, at: float, numbered: bool) -> None:
    # The receipt keeps out a late copy of a product that was never stored.
    sql = """insert into receipts values (?1, ?2)
        on conflict do update set at = max(at, ?2)"""
    db.conn.execute(sql, (f"deleted:{number}", at))
    if own := _entry_id(db, number, numbered):
        entries.withdraw(db, [own], at, updated_at=at)


def _rename(db: Database, old: str, new: str, at: float) -> None:
    """Let the old handle, and the history kept under it, mean the new one."""
    if old == new:
        return
    # Unless another product has taken the old handle in the same listing.
    sql = """select count(distinct json_extract(fields, '$.aliases[0]')), count(*)
        from entries where id in (?, ?)"""
    if db.conn.execute(sql, (old, new)).fetchone() != (1, 2):
        return
    db.conn.execute(
        "update identifiers set entry = ?2, product_id = ?2"
        " where product_id = ?1 and rank = ?3 and id != ?2",
        (old, new, entries.MATCHED),
    )
    db.conn.execute("delete from entries where family = ?1 and id != ?1", (old,))
    db.conn.execute("update entries set placeholder = 1 where id = ?", (old,))
    entries.match(db, [(old, new)], at)


def _number(product: Product, numbered: bool) -> str:
    return product.aliases[0] if numbered and product.aliases else product.id


def _entry_id(db: Database, number: str, numbered: bool) -> str | None:
    if not numbered:
        return number
    sql = """select entry from identifiers
        where id = ? and rank = ? and entry = product_id"""
    row = db.conn.execute(sql, (number, entries.ALIAS)).fetchone()
    return row[0] if row else None


def _updated_at(db: Database, entry_id: str) -> float:
    sql = "select total(updated_at) from entries where id = ?"
    return db.conn.execute(sql, (entry_id,)).fetchone()[0]


def _deleted_at(db: Database, number: str) -> float:
    sql = "select total(at) from receipts where key = ?"
    return db.conn.execute(sql, (f"deleted:{number}",)).fetchone()[0]
