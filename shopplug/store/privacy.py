"""Everything that is held about one person."""

from typing import Any, NamedTuple

import orjson
from sqlite_utils import Database

from shopplug.store import addresses
from shopplug.store.connection import Connections
from shopplug.store.pruning import UNLINK_EVENTS, UNLINK_ORDERS, Sweeper
from shopplug.store.sql import JSON_LIST, dumps


class Person(NamedTuple):
    #: Address keys.
    keys: list[str]
    visitors: list[str]
    #: Picks their baskets and orders, given the keys and the visitors.
    rows: str


_KEY, _VISITOR = f"address_key in {JSON_LIST}", f"visitor in {JSON_LIST}"
_PAIRS = """select {0} from visitors where {1} = ?1 union select {0} from baskets
    where {1} = ?1 union select {0} from orders where {1} = ?1"""
_EXPORTS = {
    "baskets": """id, visitor, basket_id, lines, locale, currency, recovery_url,
        started_at, updated_at, closed_at, closed_by, restored_at""",
    "orders": "id, at, cancelled, visitor, basket_id, total, currency, lines",
    "events": "at, visitor, type, product_id",
    "impressions": "at, visitor, placement, cards",
    "clicks": "at, visitor, placement, product_id",
}


def by_address(db: Database, key: str) -> Person:
    """What its visitors did under another address is left out: it may be another's."""
    rows = db.conn.execute(_PAIRS.format("visitor", "address_key"), (key,))
    theirs = f"{_KEY} or ({_VISITOR} and address_key is null)"
    return Person([key], [visitor for (visitor,) in rows if visitor], theirs)


def by_visitor(db: Database, visitor: str) -> Person:
    """Other visitors of the same address are left out: anyone can type an address."""
    rows = db.conn.execute(_PAIRS.format("address_key", "visitor"), (visitor,))
    theirs = "visitor in (select value from json_each(?2))"
    return Person([key for (key,) in rows if key], [visitor], theirs)


def emails(db: Database, person: Person) -> list[str]:
    sql = f"select email from addresses where key in {JSON_LIST} and email not null"
    return [email for (email,) in db.conn.execute(sql, (dumps(person.keys),))]


def export(db: Database, person: Person) -> dict[str, list[dict[str, Any]]]:
    keys, visitors = dumps(person.keys), dumps(person.visitors)
    queries = {
        "addresses": (
            f"""select email, consent, decided_at, seen_at, suppressed from addresses
            where key in {JSON_LIST}""",
            [keys],
        ),
        "visitors": (f"select visitor, at from visitors where {_VISITOR}", [visitors]),
        "reminders": (
            f"""select basket, step, at, state from reminders
            where basket in (select id from baskets where {person.rows})""",
            [keys, visitors],
        ),
    }
    for table, columns in _EXPORTS.items():
        addressed = table in ("baskets", "orders")
        where = person.rows if addressed else _VISITOR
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


def erase(store: Connections, person: Person, names: list[str], at: float) -> int:
    """`names` are the person's addresses and visitors as text, to find in messages.

    The links between addresses and visitors go last, so an interrupted erasure
    finds the same person when it is run again.
    """
    keys, visitors = dumps(person.keys), dumps(person.visitors)
    with store.write(durable=True) as db:
        count = len(emails(db, person))
        for key in person.keys:
            addresses.decide(db, key, False, at)
    sweep = Sweeper(store).sweep
    if person.visitors:
        count += sweep(UNLINK_EVENTS, _VISITOR, [visitors])
        for table in ("impressions", "clicks"):
            count += sweep(f"update {table} set visitor = null", _VISITOR, [visitors])
    theirs, their_baskets = (
        [keys, visitors],
        f"select id from baskets where {person.rows}",
    )
    with store.write(durable=True) as db:
        for sql, values in (
            (
                f"delete from reminders where basket in ({their_baskets})",
                theirs,
            ),
            (f"delete from baskets where {person.rows}", theirs),
            (f"update baskets set visitor = null where {_VISITOR}", [visitors]),
            (f"{UNLINK_ORDERS} where {person.rows}", theirs),
            (f"update orders set visitor = null where {_VISITOR}", [visitors]),
            (f"delete from visitors where {_VISITOR}", [visitors]),
        ):
            count += db.conn.execute(sql, values).rowcount
        db.conn.execute(
            """update failures set last_message = '' where exists (
                select 1 from json_each(?)
                where instr(lower(last_message), lower(value)))""",
            (dumps(names),),
        )
    with store.read() as db:
        # The write-ahead log holds the pages as they were.
        db.conn.execute("pragma busy_timeout = 50")
        db.conn.execute("pragma wal_checkpoint(truncate)")
    store.close()
    return count
