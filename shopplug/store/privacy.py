"""Everything that is held about one person."""

import re
from typing import Any, NamedTuple

import orjson

from shopplug.store import customers
from shopplug.store.addresses import address_key
from shopplug.store.database import Database
from shopplug.store.erased import account_key, visitor_key
from shopplug.store.sql import JSON_LIST, dumps
from shopplug.values import SIGNED_OUT, as_address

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
    #: Their accounts, and their addresses as customers' names.
    customers: list[str]

    @property
    def orders(self) -> str:
        """Picks their orders, given the keys, the visitors and the customers."""
        return f"{self.rows} or customer in (select value from json_each(?3))"

    @property
    def baskets(self) -> str:
        """Likewise. What they filled while signed in is theirs under any address."""
        return f"""{self.rows} or visitor in (select visitor from sign_ins
            where customer in (select value from json_each(?3)))"""


_KEY, VISITOR = f"address_key in {JSON_LIST}", f"visitor in {JSON_LIST}"
_UNDER_NO_OTHER = f"{_KEY} or ({VISITOR} and address_key is null)"
_PAIRS = """select {0} from visitors where {1} = ?1 union select {0} from baskets
    where {1} = ?1 union select {0} from orders where {1} = ?1"""
_HAVE_VISITORS = "events", "orders", "baskets", "impressions", "clicks", "participants"
#: A shop may have used addresses as its visitors' ids, and a file as its customers'.
_NAMED_BY_ADDRESS = " union ".join(
    f"select visitor from {table} where instr(visitor, '@')" for table in _HAVE_VISITORS
)
_ACCOUNTS_BY_ADDRESS = " union ".join(
    f"select customer from {table} where instr(customer, '@')"
    for table in ("orders", "sign_ins")
)
_EXPORTS = {
    "baskets": """id, visitor, basket_id, lines, locale, currency, recovery_url,
        started_at, updated_at, closed_at, closed_by, restored_at""",
    "orders": "id, at, cancelled, customer, visitor, basket_id, total, currency, lines",
    "events": "at, visitor, type, product_id",
    "impressions": "at, visitor, placement, cards",
    "clicks": "at, visitor, placement, product_id",
    "participants": "experiment, visitor, side, clicked, entered_at, seen_at",
}


def by_key(
    db: Database, key: str, email: str | None = None, likely: bool = True
) -> Person:
    """What its visitors did under another address is left out: it may be another's.

    An erasure also covers what is only `likely` to be theirs. An export must not.
    """
    rows = db.execute(_PAIRS.format("visitor", "address_key"), (key,))
    visitors = {visitor for (visitor,) in rows if visitor}
    named = db.execute(_NAMED_BY_ADDRESS).fetchall()
    visitors |= {one for (one,) in named if key in _keys_in(db, one)}
    guest = customers.BY_ADDRESS + key
    names = {guest, _account_of(db, key, likely) or guest}
    named = db.execute(_ACCOUNTS_BY_ADDRESS).fetchall()
    names |= {one for (one,) in named if key in _keys_in(db, one)}
    visitors |= _visitors_of(db, names, likely)
    emails = [email] if email else _emails(db, [key])
    return Person([key], sorted(visitors), _UNDER_NO_OTHER, emails, sorted(names))


def by_customer(db: Database, customer: str, likely: bool = True) -> Person:
    """An account, with its addresses. One that no account has ordered with is
    `likely` to belong to whoever gave it.
    """
    name = customers.stored_name(db, customer)
    if name != customer:
        key = name.removeprefix(customers.BY_ADDRESS)
        return by_key(db, key, as_address(customer), likely)
    sql = """select address_key from orders where customer = ?1
        union select address_key from sign_ins join baskets using (visitor)
        where customer = ?1
        union select address_key from sign_ins join visitors using (visitor)
        where customer = ?1"""
    owners = (name, None) if likely else (name,)
    keys = [
        key
        for (key,) in db.execute(sql, (name,)).fetchall()
        if key and _account_of(db, key, likely) in owners
    ]
    visitors = sorted(_visitors_of(db, {name}, likely))
    return Person(keys, visitors, _UNDER_NO_OTHER, _emails(db, keys), [name])


def _account_of(db: Database, key: str, likely: bool) -> str | None:
    """The account that has proved an address or, if `likely`, first ordered with it."""
    sql = """select customer from orders where address_key = ? and customer not null
        and (email_verified or ?) order by email_verified desc, at limit 1"""
    row = db.execute(sql, (key, likely)).fetchone()
    return row[0] if row else None


def by_account_key(db: Database, key: str) -> list[Person]:
    sql = """select customer from orders where customer not null
        union select customer from sign_ins"""
    names = [name for (name,) in db.execute(sql).fetchall()]
    return [by_customer(db, name) for name in names if account_key(db, name) == key]


def by_visitor_key(db: Database, key: str) -> list[Person]:
    sql = " union ".join(f"select visitor from {table}" for table in _HAVE_VISITORS)
    names = [name for (name,) in db.execute(sql).fetchall() if name]
    return [by_visitor(db, name) for name in names if visitor_key(db, name) == key]


def _visitors_of(db: Database, names: set[str], likely: bool) -> set[str]:
    """A file without sessions has its customers' ids as its visitors'.

    In the shop itself, a visitor with such an id may be a guest.
    """
    sql = " union ".join(
        f"select visitor from {table} where customer in {JSON_LIST}"
        for table in ("orders", "sign_ins")
    )
    found = {one for (one,) in db.execute(sql, [dumps(list(names))] * 2) if one}
    live = """select 1 from events where visitor = ?1 and origin not null
        union all select 1 from baskets where visitor = ?1
        union all select 1 from orders where visitor = ?1 and live"""
    return found | {
        one
        for one in names
        if not one.startswith(customers.BY_ADDRESS)
        and (likely or not db.execute(live, (one,)).fetchone())
    }


def by_visitor(db: Database, visitor: str) -> Person:
    """Other visitors of the same address are left out: anyone can type an address."""
    sql = "select visitor from sign_ins where instr(visitor, ?) = 1"
    names = [visitor, *(x for (x,) in db.execute(sql, (visitor + SIGNED_OUT,)))]
    sql = _PAIRS.format("address_key", "visitor")
    given = {key for name in names for (key,) in db.execute(sql, (name,)) if key}
    keys = sorted(given | _keys_in(db, visitor))
    theirs = "visitor in (select value from json_each(?2))"
    return Person(keys, names, theirs, _emails(db, keys), [])


def _keys_in(db: Database, visitor: str) -> set[str]:
    """The address may be only a part of the id, as in `customer:a@example.com`."""
    parts = map(as_address, [visitor, *re.split(r"[\s:/|=<>]", visitor)])
    return {address_key(db, email) for email in parts if email}


def _emails(db: Database, keys: list[str]) -> list[str]:
    sql = f"select email from addresses where key in {JSON_LIST} and email not null"
    return [email for (email,) in db.execute(sql, (dumps(keys),))]


def export(db: Database, person: Person) -> dict[str, list[dict[str, Any]]]:
    keys, visitors = dumps(person.keys), dumps(person.visitors)
    whole = [keys, visitors, dumps(person.customers)]
    queries = {
        "addresses": (
            f"""select email, consent, decided_at, seen_at, suppressed from addresses
            where key in {JSON_LIST}""",
            [keys],
        ),
        "visitors": (f"select visitor, at from visitors where {VISITOR}", [visitors]),
        "sign_ins": (f"select * from sign_ins where {VISITOR}", [visitors]),
        "reminders": (
            f"""select basket, step, at, state from reminders
            where basket in (select id from baskets where {person.baskets})""",
            whole,
        ),
    }
    picks = {"baskets": (person.baskets, whole), "orders": (person.orders, whole)}
    for table, columns in _EXPORTS.items():
        where, values = picks.get(table, (VISITOR, [visitors]))
        queries[table] = (f"select {columns} from {table} where {where}", values)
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
