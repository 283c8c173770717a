"""Everything that is held about one person."""

import re
from typing import Any, NamedTuple

import orjson
from sqlite_utils import Database

from shopplug.store.addresses import address_key
from shopplug.store.sql import JSON_LIST, dumps
from shopplug.values import as_address

#: Begins the name that stands for a visitor who has been forgotten.
UNLINKED = "unlinked:"
#: The address key of an order that was unlinked from its buyer. No copy links it again.
FORGOTTEN = ""


class Person(NamedTuple):
    #: Address keys.
    keys: list[str]
    visitors: list[str]
    #: Picks their baskets and orders, given the keys and the visitors.
    rows: str
    #: Their addresses, where they are known, to find in other text.
    emails: list[str]


_KEY, VISITOR = f"address_key in {JSON_LIST}", f"visitor in {JSON_LIST}"
_PAIRS = """select {0} from visitors where {1} = ?1 union select {0} from baskets
    where {1} = ?1 union select {0} from orders where {1} = ?1"""
#: A shop may have used addresses as its visitors' ids, and a file as its customers'.
_NAMED_BY_ADDRESS = " union ".join(
    f"select visitor from {table} where instr(visitor, '@')"
    for table in (
        "events",
        "orders",
        "baskets",
        "impressions",
        "clicks",
        "participants",
    )
)
_EXPORTS = {
    "baskets": """id, visitor, basket_id, lines, locale, currency, recovery_url,
        started_at, updated_at, closed_at, closed_by, restored_at""",
    "orders": "id, at, cancelled, visitor, basket_id, total, currency, lines",
    "events": "at, visitor, type, product_id",
    "impressions": "at, visitor, placement, cards",
    "clicks": "at, visitor, placement, product_id",
    "participants": "experiment, visitor, side, clicked, entered_at, seen_at",
}


def by_key(db: Database, key: str, email: str | None = None) -> Person:
    """What its visitors did under another address is left out: it may be another's."""
    rows = db.conn.execute(_PAIRS.format("visitor", "address_key"), (key,))
    visitors = {visitor for (visitor,) in rows if visitor}
    named = db.conn.execute(_NAMED_BY_ADDRESS).fetchall()
    visitors |= {one for (one,) in named if key in _keys_in(db, one)}
    theirs = f"{_KEY} or ({VISITOR} and address_key is null)"
    return Person(
        [key], sorted(visitors), theirs, [email] if email else _emails(db, [key])
    )


def by_visitor(db: Database, visitor: str) -> Person:
    """Other visitors of the same address are left out: anyone can type an address."""
    rows = db.conn.execute(_PAIRS.format("address_key", "visitor"), (visitor,))
    keys = sorted({key for (key,) in rows if key} | _keys_in(db, visitor))
    theirs = "visitor in (select value from json_each(?2))"
    return Person(keys, [visitor], theirs, _emails(db, keys))


def _keys_in(db: Database, visitor: str) -> set[str]:
    """The address may be only a part of the id, as in `customer:a@example.com`."""
    parts = map(as_address, [visitor, *re.split(r"[\s:/|=<>]", visitor)])
    return {address_key(db, email) for email in parts if email}


def _emails(db: Database, keys: list[str]) -> list[str]:
    sql = f"select email from addresses where key in {JSON_LIST} and email not null"
    return [email for (email,) in db.conn.execute(sql, (dumps(keys),))]


def export(db: Database, person: Person) -> dict[str, list[dict[str, Any]]]:
    keys, visitors = dumps(person.keys), dumps(person.visitors)
    queries = {
        "addresses": (
            f"""select email, consent, decided_at, seen_at, suppressed from addresses
            where key in {JSON_LIST}""",
            [keys],
        ),
        "visitors": (f"select visitor, at from visitors where {VISITOR}", [visitors]),
        "reminders": (
            f"""select basket, step, at, state from reminders
            where basket in (select id from baskets where {person.rows})""",
            [keys, visitors],
        ),
    }
    for table, columns in _EXPORTS.items():
        addressed = table in ("baskets", "orders")
        where = person.rows if addressed else VISITOR
        sql = f"select {columns} from {table} where {where}"
        queries[table] = (sql, [keys, visitors] if addressed else [visitors])
    return {
        kind: [_unpacked(row) for row in db.query(sql, values)]
        for kind, (sql, values) in queries.items()
    }


def _unpacked(row: dict[str, Any]) -> dict[str, Any]:
    if "cards" in row:
        row["cards"] = [card[0] for card in orjson.loads(row["cards"])]
    if "lines" in row:
        names = ("product_id", "quantity", "variant", "price", "options")
        row["lines"] = [
            dict(zip(names, x, strict=False)) for x in orjson.loads(row["lines"])
        ]
    return row
