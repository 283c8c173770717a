"""Reading the catalogue."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import orjson

from shopplug.history import Line
from shopplug.model.vocabulary import plain
from shopplug.product import Product, stored_product
from shopplug.store.database import Database
from shopplug.store.sql import JSON_LIST, dumps
from shopplug.values import as_amount

# Who wins when two products claim one id. MATCHED is an order line's own word for it.
OWN, VARIANT, ALIAS, MATCHED, PLACEHOLDER = range(5)
#: The little that ranking needs to know of a product, as `listings` selects it.
Listing = tuple[
    int, str, bool, bool, float, float | None, str, str, str, str | None, str
]


class Label(NamedTuple):
    """What an order line might call a product or one of its variants."""

    product_id: str
    eligible: bool
    name: str
    ids: list[str]


def _product(text: str) -> Product:
    return stored_product(orjson.loads(text))


def products(db: Database) -> Iterator[Product]:
    rows = db.execute("select fields from products where listed order by number")
    return (_product(text) for (text,) in rows)


def count(db: Database) -> int:
    """How many products the merchant has given, placeholders apart."""
    sql = "select count(distinct family) from entries where not placeholder"
    return db.execute(sql).fetchone()[0]


def has_names(db: Database) -> bool:
    sql = """select 1 from entries
        where not placeholder and json_extract(fields, '$.name') != ''"""
    return db.execute(sql).fetchone() is not None


def by_number(db: Database, numbers: Sequence[int]) -> dict[int, Product]:
    sql = f"select number, fields from products where number in {JSON_LIST}"
    rows = db.execute(sql, (dumps(numbers),))
    return {number: _product(text) for number, text in rows}


def resolve(db: Database, some_id: str) -> tuple[int, str] | None:
    """The number of the product that an id means, and the entry that has the id."""
    return db.execute(
        """select number, entry from identifiers
        join products on products.id = product_id and listed
        where identifiers.id = ? order by rank, entry limit 1""",
        (some_id,),
    ).fetchone()


def numbers(db: Database) -> dict[str, int]:
    """Every known id, with the number of the product that it means."""
    sql = """select identifiers.id, number from identifiers
        join products on products.id = product_id and listed
        order by rank desc, entry desc"""
    return dict(db.execute(sql))


def product_ids(db: Database) -> dict[str, str]:
    """Every known id, with the id of the product that it means."""
    return dict(db.execute("select id, product_id from product_of"))


def listings(db: Database, after: int = -1) -> Iterator[list[Listing]]:
    """Products changed since a revision, in batches."""
    # Past the first load, the index finds the few that changed.
    where = "revision > ?" if after >= 0 else "+revision > ?"
    rows = db.execute(
        f"""select number, id, listed, eligible, added_at, price, brand, category,
        subcategory, related, name from products where {where}""",
        (after,),
    )
    while batch := rows.fetchmany(10_000):
        yield batch


def with_sales(db: Database, after: int) -> list[int]:
    """Of the products changed since, those whose prices follow a sale's dates."""
    sql = """select number from products
        where revision > ? and instr(fields, '"sale_')"""
    return [number for (number,) in db.execute(sql, (after,))]


def changed_ids(db: Database, after: int) -> list[str]:
    sql = "select id from products where revision > ?"
    return [own_id for (own_id,) in db.execute(sql, (after,))]


def texts(
    db: Database, after: int = -1, first: int = 0
) -> Iterator[tuple[int, str, str, str]]:
    """Number, name, keywords and description: changed since, from a number on."""
    return db.execute(
        """select number, name, keywords,
        coalesce(json_extract(fields, '$.description'), '')
        from products where revision > ? and number >= ? and listed""",
        (after, first),
    )


def attributes(db: Database, after: int = -1) -> Iterator[tuple[int, dict[str, str]]]:
    """Of products changed since, options too. Variants' values are joined by commas."""
    rows = db.execute(
        """select number, iif(instr(fields, '"attributes":{"')
        or instr(fields, '"options":{"'), fields, '{}')
        from products where revision > ? and listed""",
        (after,),
    )
    for number, text in rows:
        fields, values = orjson.loads(text), dict[str, dict[str, None]]()
        for one in (fields, *fields.get("variants", ())):
            own = (one.get("attributes") or {}) | (one.get("options") or {})
            for name, value in own.items():
                values.setdefault(name, {})[str(value)] = None
        yield number, {name: ", ".join(own) for name, own in values.items()}


def search(db: Database, words: str, limit: int = 50) -> list[Product]:
    """Products with every word in their name, brand, categories, ids or SKUs."""
    sql = """select number, name || ' ' || brand || ' ' || category
        || ' ' || subcategory || ' ' || (select group_concat(id, ' ') from identifiers
            where product_id = products.id)
        from products where listed order by number"""
    wanted = plain(words).split()
    labels = ((number, plain(label or "")) for number, label in db.execute(sql))
    matches = (number for number, label in labels if all(w in label for w in wanted))
    return list(by_number(db, list(islice(matches, limit))).values())


def missing_from(db: Database, products: Iterable[Product]) -> list[str]:
    """Entries on sale that a whole catalogue does not mention."""
    kept = set[str | None]()
    for product in products:
        kept.update([product.id, product.parent, *(v.id for v in product.variants)])
        kept.update(one.get("id") for one in product.translations.values())
    rows = db.execute("select id from entries where not withdrawn")
    return [entry_id for (entry_id,) in rows if entry_id not in kept]


def owner(db: Database, some_id: str, within: str | None = None) -> str | None:
    """The entry that has this id or alias, in any product or `within` one."""
    row = db.execute(
        """select entry from identifiers where id = ?1 and rank < ?2
        and (?3 is null or +product_id = ?3) order by rank, entry limit 1""",
        (some_id, MATCHED, within),
    ).fetchone()
    return row[0] if row else None


def own_price(db: Database, entry_id: str) -> Decimal | None:
    """The price that an entry was given, whatever its variants cost."""
    sql = "select json_extract(fields, '$.price') from entries where id = ?"
    row = db.execute(sql, (entry_id,)).fetchone()
    return as_amount(row and row[0])


def placeholders(db: Database) -> list[Product]:
    """The products that are known only from order lines."""
    rows = db.execute("select fields from entries where placeholder")
    return [_product(text) for (text,) in rows]


def stand_ins(db: Database) -> int:
    """How many placeholders are on sale, for want of a catalogue."""
    sql = "select count(*) from entries where placeholder and withdrawn = 0"
    return db.execute(sql).fetchone()[0]


def labels(db: Database) -> Iterator[Label]:
    rows = db.execute(
        """select family, eligible, entries.id,
            json_extract(entries.fields, '$.name', '$.aliases')
        from entries join products on products.id = family where not placeholder"""
    )
    for family, eligible, entry_id, text in rows:
        name, aliases = orjson.loads(text)
        yield Label(family, bool(eligible), name or "", [entry_id, *(aliases or ())])


def product_id(db: Database, some_id: str) -> str | None:
    sql = "select product_id from identifiers where id = ? order by rank, entry limit 1"
    found = db.execute(sql, (some_id,)).fetchone()
    return found[0] if found else None


def urls(db: Database, after: int) -> Iterator[tuple[str, str | None]]:
    """The id and URL of each product that has changed since a revision."""
    sql = """select id, json_extract(fields, '$.url') from products
        where revision > ? and listed"""
    return db.execute(sql, (after,))


def price(db: Database, line: Line, at: float) -> Decimal | None:
    """What a line's variant, or else its product, costs. Its siblings are not read."""
    if not (found := resolve(db, line.variant or "") or resolve(db, line.product_id)):
        return None
    sql = """select fields from entries where id = ?2
        or id = (select id from products where number = ?1) order by id != ?2"""
    own = (_product(text).at(at).price for (text,) in db.execute(sql, found).fetchall())
    return next(filter(None, own), None)
