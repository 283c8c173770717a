"""Saving orders. One order is stored once, by however many routes it arrives.

A newer word from the shop's server or platform replaces an older one, and any file's.
A file replaces only what files said.
"""

from typing import NamedTuple

from shopplug.history import MADE_UP, SESSION_GAP, Line, Order
from shopplug.records import OrdersSaved
from shopplug.settings import DAY, HOUR
from shopplug.store import customers, erased, ledger
from shopplug.store.addresses import address_key, key_of
from shopplug.store.baskets import unpacked
from shopplug.store.database import Database
from shopplug.store.orders import SAME_DAY, THANK_YOU, products_of
from shopplug.store.privacy import FORGOTTEN
from shopplug.store.sql import JSON_LIST, dumps
from shopplug.store.writes import addresses, identity, sign_ins
from shopplug.store.writes.products import believed

#: An order this soon after a basket's first reminder counts as recovering it.
RECOVERY = 7 * DAY
#: A payment may be reported this long after the date that a file gives its order.
_PAID_LATE = 60 * DAY


class _Row(NamedTuple):
    id: str
    number: str | None
    at: float
    live: bool
    file: str | None
    updated_at: float | None
    cancelled: bool
    visitor: str | None
    basket_id: str | None
    address_key: str | None
    total: str | None
    currency: str
    lines: str
    from_basket: bool
    customer: str | None
    email_verified: bool


_COLUMNS = ", ".join(_Row._fields)
_VALUES = ", ".join(f"?{n + 1}" for n in range(len(_Row._fields)))
_FIND = f"select {_COLUMNS} from orders where id = ?1 or number = ?1"
_SAVE = f"""insert into orders ({_COLUMNS}) values ({_VALUES})
    on conflict (id) do update set ({_COLUMNS}) = ({_VALUES})"""


def save(db: Database, said: OrdersSaved, now: float) -> int:
    remembered = sign_ins.are_remembered(db)
    return sum(_save(db, order, said, now, remembered) for order in said.orders)


def _save(
    db: Database, order: Order, said: OrdersSaved, now: float, remembered: bool
) -> bool:
    new = _row(db, order, said)
    namesakes = [_Row(*row) for row in db.execute(_FIND, (order.id,))]
    old = min(namesakes, key=lambda one: abs(one.at - new.at), default=None)
    if old and said.undated:
        new = new._replace(at=old.at)
    if old and order.id in said.reused and old.file == new.file:
        is_another = old.at != new.at
    else:
        is_another = old is not None and _is_another(db, old, new, order, now)
    if is_another:
        old, new = None, new._replace(id=f"{order.id}@{new.at:.0f}", number=order.id)
    if said.live and not (new.customer or (old and old.live)):
        new = new._replace(customer=customers.signed_in(db, new.visitor))
    row = _merged(old, new, order, now) if old else new
    is_forgotten = old and old.address_key == FORGOTTEN
    if is_forgotten or (not old and _is_of_the_erased(db, row)):
        lines = dumps([line.packed()[:4] for line in unpacked(row.lines)])
        row = row._replace(
            visitor=old.visitor if old else erased.stranger(row.visitor),
            basket_id=None,
            address_key=FORGOTTEN,
            lines=lines,
            customer=None,
        )
    elif row.live or row.basket_id:
        if said.live and new.visitor and new.address_key:
            addresses.link(db, new.visitor, new.address_key, new.at, now)
        row = _with_buyer(db, row)
    row = _with_customer(row) if remembered else row._replace(customer=None)
    if row.total is None:
        priced = order.lines if row.lines == new.lines else unpacked(row.lines)
        amounts = [
            line.price * line.quantity for line in priced if line.price is not None
        ]
        row = row._replace(total=str(sum(amounts)) if amounts else None)
    if row != old:
        db.execute(_SAVE, row)
    if old and row._replace(updated_at=old.updated_at, file=old.file) == old:
        return False
    known = row.live or row.visitor or row.basket_id or row.address_key
    if known and row.from_basket and row.at <= now:
        _close_baskets(db, row, now)
    return True


def _row(db: Database, order: Order, said: OrdersSaved) -> _Row:
    reported = said.file is None
    return _Row(
        order.id,
        None,
        # It cannot have been placed after it was reported.
        min(order.at, said.at) if reported else order.at,
        said.live,
        said.file,
        (order.updated_at or said.at) if reported else None,
        bool(order.cancelled),
        _visitor(db, order) if reported else order.visitor,
        order.basket_id,
        address_key(db, order.email) if order.email else None,
        None if order.total is None else str(order.total),
        order.currency,
        dumps([line.packed() for line in order.lines]),
        order.from_basket,
        order.customer and customers.stored_name(db, order.customer),
        bool(order.email_verified and order.email and order.customer),
    )


def _visitor(db: Database, order: Order) -> str | None:
    """An order under an account's id may be that account's, or a guest's with that id.

    It continues the account's visit if it is of what that visit had just chosen.
    """
    visitor = customers.visitor_behind(db, order.visitor)
    if not visitor or visitor != order.visitor or order.customer not in (None, visitor):
        return visitor
    if not (earlier := customers.last_visitor(db, visitor)):
        return visitor
    if order.customer:
        return earlier
    sql = """select product_id from clicks where visitor = ?1 and +at > ?2
        union select product_id from events
        where visitor = ?1 and at > ?2 and origin not null and type = 'add'"""
    rows = db.execute(sql, (earlier, order.at - SESSION_GAP))
    chosen = products_of(db, [Line(one) for (one,) in rows.fetchall()])
    return earlier if chosen & products_of(db, order.lines) else visitor


def _is_of_the_erased(db: Database, row: _Row) -> bool:
    """Placed before its buyer was erased. A file's dates may be a day out."""
    if not erased.has_any(db):
        return False
    name = row.customer or ""
    keys = (
        row.address_key,
        row.visitor and erased.visitor_key(db, row.visitor),
        name.removeprefix(customers.BY_ADDRESS),
        erased.account_key(db, name),
    )
    placed = row.at if row.file is None else row.at - DAY
    return any(placed < erased.until(db, key) for key in keys)


def _is_another(db: Database, old: _Row, new: _Row, order: Order, now: float) -> bool:
    """Numbers are used again: by a new platform, or by a till in a new year."""
    apart = abs(old.at - new.at)
    if new.id.startswith(MADE_UP[0]):
        # Its id stands for its contents, which a buyer may well order again.
        known = new.visitor or new.basket_id or new.address_key
        return apart > (HOUR if known else 60)
    # A hook dates even a cancellation now, and a program may correct its own list.
    undated = new.file is None and (old.file is None or new.cancelled)
    # Files are dated alike, and a till may count from 1 each day.
    near = SAME_DAY if None in (old.file, new.file) else DAY / 2
    if apart < near or undated or old.file == new.file == "" or not order.lines:
        return False
    if products_of(db, unpacked(old.lines)) != products_of(db, order.lines):
        return True
    one_buyer = new.address_key and new.address_key == old.address_key
    # A file may correct a date in the future that another gave.
    corrected = old.at > now and None not in (old.file, new.file)
    return apart > _PAID_LATE and not (one_buyer or corrected)


def _merged(old: _Row, new: _Row, order: Order, now: float) -> _Row:
    """The better word on an order, with its gaps filled from the other."""
    new, is_better = new._replace(id=old.id, number=old.number), True
    if old.file is None:
        heard, told = believed(old.updated_at, now), new.updated_at or 0
        # Platforms count in seconds, so a cancellation may tie with what it follows.
        tie = told == heard and order.updated_at and old.cancelled
        is_better = new.file is None and told >= heard and not tie
    elif new.file is not None and (new.file or old.file):
        # Two files may each hold a part of one order. An edit shows in a mix of old
        # and new products, or in the total.
        had, given = unpacked(old.lines), {x.product_id: x for x in order.lines}
        known = {line.product_id for line in had}
        if known.isdisjoint(given):
            new = new._replace(lines=dumps([x.packed() for x in had + order.lines]))
        elif known > given.keys() and new.total in (None, old.total):
            lines = [given.get(x.product_id, x).packed() for x in had]
            new = new._replace(lines=dumps(lines))
        if new.file != old.file:
            # An older export may be imported later, and must not revive it.
            undone = old.cancelled or new.cancelled
            new = new._replace(at=min(old.at, new.at), cancelled=undone)
    if new.file is None and (old.file is None or new.cancelled) and old.at <= now:
        new = new._replace(at=old.at)
    if order.cancelled is None:
        new = new._replace(cancelled=old.cancelled)
    best, other = (new, old) if is_better else (old, new)
    # A file cannot tell how an order came about.
    reporters = [one for one in (old, new) if one.file is None] or [new]
    lines_text = other.lines if best.lines == "[]" else best.lines
    key, customer = (
        best.address_key or other.address_key,
        best.customer or other.customer,
    )
    return best._replace(
        live=old.live or new.live,
        from_basket=any(one.from_basket for one in reporters),
        # Whoever changes an order later is not its buyer.
        visitor=(old if old.live else best).visitor or new.visitor or old.visitor,
        basket_id=best.basket_id or other.basket_id,
        address_key=key,
        customer=customer,
        email_verified=any(
            one.email_verified and (one.address_key, one.customer) == (key, customer)
            for one in (old, new)
        ),
        currency=best.currency or other.currency,
        lines=lines_text,
        total=best.total or (other.total if lines_text == other.lines else None),
    )


def _with_buyer(db: Database, row: _Row) -> _Row:
    """An order's visitor and address are completed from its basket."""
    sql = (
        "select visitor, address_key from baskets where basket_id = ? order by id desc"
    )
    visitor, key = db.execute(sql, (row.basket_id,)).fetchone() or (None, None)
    visitor = row.visitor or visitor
    key = row.address_key or key or key_of(db, visitor)
    return row._replace(visitor=visitor, address_key=key)


def _with_customer(row: _Row) -> _Row:
    """The order of a customer who is named by an address was placed under it."""
    key = (row.customer or "").removeprefix(customers.BY_ADDRESS)
    if row.customer and key != row.customer and row.address_key is None:
        return row._replace(address_key=key)
    return row


def _close_baskets(db: Database, order: _Row, now: float) -> None:
    """An order closes every basket with the same visitor, basket id or address."""
    run, same = db.conn.execute, "(visitor = ? or basket_id = ? or address_key {})"
    sql = f"""select coalesce(restored.address_key, own.address_key), own.address_key
        from (select * from baskets where {same.format("= ?")}) as own
        left join baskets as restored on restored.id = own.resembles"""
    keys = run(sql, (order.visitor, order.basket_id, order.address_key)).fetchall()
    if not keys and order.live:
        # The shop may report nothing of a restored basket until it is ordered.
        keys = [
            (basket.address_key,)
            for basket, wanted in identity.awaited(db, order.at, identity.ORDER_WAIT)
            if wanted <= products_of(db, unpacked(order.lines))
        ][:1]
    if not keys:
        return
    # A shopper may pay under another address than the one they gave at checkout.
    theirs = same.format(f"in {JSON_LIST}")
    at, who = (
        order.at,
        (order.visitor, order.basket_id, dumps([key for row in keys for key in row])),
    )
    for number, key in run(
        f"""select id, address_key from baskets where +closed_at is null and {theirs}
        and (started_at <= ? or started_at > ?
            or (basket_id = ? and started_at < ?))""",
        (*who, at, now, order.basket_id, at + THANK_YOU),
    ).fetchall():
        sql = "update baskets set closed_at = ?, closed_by = ? where id = ?"
        run(sql, (at, order.id, number))
        if key:
            ledger.append(db, now, "closed", number)
    run(
        f"""update baskets set recovered_by = ? where id = (
            select id from baskets where +reminded_at between ? and ? and {theirs}
            order by +reminded_at desc limit 1)
        and not exists (
            select 1 from orders where id = recovered_by and not cancelled)""",
        (order.id, at - RECOVERY, at, *who),
    )
