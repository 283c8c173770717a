"""Who a customer is, and which orders are theirs.

A customer is known by an account's id or, as a guest, by an address. Anyone can type an
address, so its guest orders go to an account only if that has proved it to be its own.
"""

from typing import NamedTuple

import msgspec

from shopplug.store.addresses import address_key
from shopplug.store.database import Database
from shopplug.values import as_address

#: With an address's key, this names a customer without keeping the address readable.
BY_ADDRESS = "address:"
#: Before an address, this says that it is only an account's name, and may be another's.
_LOGIN = "login:"
#: So many new orders are quicker to look through than a customer's own are to read.
_FEW = 200
_OWNER_OF = f"""coalesce((select customer from orders as first
    where first.address_key = nullif({{0}}, '') and customer is not null
    and email_verified order by at limit 1), '{BY_ADDRESS}' || nullif({{0}}, ''))"""
#: In a query of `orders`, the customer whose order it is.
OWNER = f"coalesce(orders.customer, {_OWNER_OF.format('orders.address_key')})"
#: In a query of `orders`, picks those of the customer ?1. Whoever is named by an
#: address was sent every order that gave it, from whichever account.
_THEIRS = f"""(customer = ?1 or address_key = substr(?1, {len(BY_ADDRESS) + 1})
        and ?1 glob '{BY_ADDRESS}?*'
    or (customer is null and address_key in (
        select address_key from orders where customer = ?1 and +email_verified
    ) and {OWNER} = ?1))"""


class _Line(msgspec.Struct, array_like=True, gc=False):
    """The start of a stored line. Reading the rest would take most of the time."""

    product_id: str


_LINES = msgspec.json.Decoder(list[_Line])


def account(some_id: object) -> object:
    """A framework's id for a user. Anyone may register under another's address."""
    return f"{_LOGIN}{some_id}" if as_address(str(some_id)) else some_id


def stored_name(db: Database, customer: str) -> str:
    email = as_address(customer.removeprefix(_LOGIN))
    return BY_ADDRESS + address_key(db, email) if email else customer


def _theirs(db: Database, customer: str) -> tuple[str, str]:
    """What picks a customer's orders, and its value for ?1."""
    name = stored_name(db, customer)
    if not name.startswith(BY_ADDRESS):
        return _THEIRS, name
    if customer.startswith(_LOGIN):
        return "customer = ?1", name
    sql = f"select {_OWNER_OF.format('?1')}"
    (owner,) = db.execute(sql, (name.removeprefix(BY_ADDRESS),)).fetchone()
    return _THEIRS, owner or name


class Bought(NamedTuple):
    #: By order, oldest first: its time, and how many of `ids` are its lines'.
    at: list[float]
    sizes: list[int]
    ids: list[str]


def bought(db: Database, customer: str, most: int) -> Bought:
    """Their latest orders that stand."""
    theirs, name = _theirs(db, customer)
    sql = f"""select at, lines from orders where {theirs} and not +cancelled
        order by +at desc, rowid desc limit ?2"""
    rows = db.execute(sql, (name, most)).fetchall()[::-1]
    orders = [_LINES.decode(lines) for _, lines in rows]
    ids = [line.product_id for lines in orders for line in lines]
    return Bought([at for at, _ in rows], [*map(len, orders)], ids)


def most_frequent(db: Database) -> str | None:
    sql = f"""select {OWNER} as name from orders where name not null
        group by name having count(*) > 1 order by count(*) desc, name limit 1"""
    return next((name for (name,) in db.execute(sql)), None)


class Mark(NamedTuple):
    """How far the shop's orders had got at some moment."""

    edits: int
    last_row: int


def mark(db: Database) -> Mark:
    sql = "select order_edits, (select ifnull(max(rowid), 0) from orders) from shop"
    return Mark(*db.execute(sql).fetchone())


def may_differ(db: Database, customer: str, then: Mark, now: Mark) -> bool:
    """Whether a customer's orders may have changed between two marks."""
    if then == now:
        return False
    # A vacuum can number the rows anew.
    if then.edits != now.edits or not 0 < now.last_row - then.last_row < _FEW:
        return True
    theirs, name = _theirs(db, customer)
    sql = f"select 1 from orders not indexed where rowid > ?2 and {theirs}"
    found = db.execute(sql, (name, then.last_row))
    return bool(found.fetchall())


def signed_in(db: Database, visitor: str | None) -> str | None:
    """The customer who is signed in at a visitor's browser."""
    sql = "select customer from sign_ins where visitor = ?"
    row = db.execute(sql, (visitor,)).fetchone()
    return row and row[0]


def last_visitor(db: Database, customer: str) -> str | None:
    """Where a customer last signed in, other than under their own id."""
    sql = """select visitor from sign_ins where customer = ? and visitor != ?
        order by at desc limit 1"""
    row = db.execute(
        sql, (stored_name(db, customer), customer.removeprefix(_LOGIN))
    ).fetchone()
    return row and row[0]


def is_account(db: Database, visitor: str) -> bool:
    """A guest's id may equal an account's, so only a sign-in says that it is that."""
    customer = signed_in(db, visitor)
    return customer is not None and customer == stored_name(db, visitor)


def visitor_behind(db: Database, visitor: str | None) -> str | None:
    """After a sign-in, a shop may go on with the customer's id as the visitor's."""
    if visitor and is_account(db, visitor):
        return last_visitor(db, visitor) or visitor
    return visitor
