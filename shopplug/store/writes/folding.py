"""Folding a family of entries into one product, and listing the ids that mean it."""

from collections.abc import Collection

import orjson

from shopplug.product import Fields
from shopplug.store.catalogue import ALIAS, MATCHED, OWN, PLACEHOLDER, VARIANT
from shopplug.store.database import Database
from shopplug.store.sql import dumps
from shopplug.store.writes.controls import bump
from shopplug.store.writes.variants import borrow, fold

_PRICES = {
    "price",
    "regular_price",
    "prices",
    "regular_prices",
    "updated_at",
    "borrowed",
}


def refold_all(db: Database, at: float) -> None:
    """After a migration, since an earlier version may have folded otherwise."""
    sql = "select distinct family from entries where id != family or withdrawn"
    refold(db, [family for (family,) in db.execute(sql)], at)


def refold(db: Database, families: Collection[str], at: float) -> None:
    if not families:
        return
    revision, reranks = bump(db, reranks=False), False
    for family in sorted(families):
        rows = db.execute(
            """select id, withdrawn, placeholder, fields from entries
            where family = ? and not (placeholder and withdrawn)
            order by withdrawn, rowid""",
            (family,),
        ).fetchall()
        db.execute(
            "delete from identifiers where product_id = ? and rank != ?",
            (family, MATCHED),
        )
        if not rows:
            reranks = True
            sql = """update products set listed = 0, eligible = 0, revision = ?
            where id = ?"""
            db.execute(sql, (revision, family))
            continue
        guessed = all(placeholder for _, _, placeholder, _ in rows)
        known = {(family, PLACEHOLDER if guessed else OWN, family)}
        head, variants, claimed = None, [], set[str]()
        for entry_id, withdrawn, placeholder, text in rows:
            fields = orjson.loads(text)
            aliases = fields.get("aliases", ())
            if not withdrawn:
                claimed.update(aliases)
            elif entry_id in claimed and entry_id != family:
                # The same variant is on sale under another id.
                continue
            else:
                aliases = [one for one in aliases if one not in claimed]
                fields = borrow(fields, available=False, hidden=True, aliases=aliases)
                fields["withdrawn"] = True
            rank = PLACEHOLDER if placeholder else ALIAS
            known.update((one, rank, entry_id) for one in aliases)
            if entry_id != family:
                variants.append(fields)
                known.add((entry_id, PLACEHOLDER if placeholder else VARIANT, entry_id))
            else:
                head = fields
        if head and "available" in head:
            # A product that says it has no variants any more stands alone again.
            gone = {entry_id for entry_id, withdrawn, *_ in rows if withdrawn}
            if gone >= {variant["id"] for variant in variants}:
                variants = []
        db.conn.executemany(
            "insert or replace into identifiers values (?, ?, ?, ?)",
            [(*one, family) for one in known],
        )
        product = fold(family, head, variants)
        reranks = reranks or not _is_only_repriced(db, product)
        _list(db, product, revision, at)
    if reranks:
        db.execute("update shop set reranked = revision")


def _is_only_repriced(db: Database, product: Fields) -> bool:
    def rest(fields: Fields) -> Fields:
        found = {name: one for name, one in fields.items() if name not in _PRICES}
        return found | {"variants": [rest(one) for one in found.get("variants", ())]}

    sql = "select fields from products where id = ? and listed"
    stored = db.execute(sql, (product["id"],)).fetchone()
    new = stored and rest(orjson.loads(dumps(product)))
    return bool(stored) and rest(orjson.loads(stored[0])) == new


def _list(db: Database, product: Fields, revision: int, at: float) -> None:
    texts = ("brand", "category", "subcategory", "name", "keywords")
    db.execute(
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
