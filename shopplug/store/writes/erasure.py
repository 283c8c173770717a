"""Letting go of personal data, while keeping what training learns from."""

import secrets
from collections.abc import Sequence
from functools import partial
from typing import Any

from shopplug.batches import in_batches
from shopplug.settings import DAY
from shopplug.store import customers, events, ledger
from shopplug.store.connection import Connections
from shopplug.store.database import Database
from shopplug.store.erased import UNLINKED, account_key, stranger, visitor_key
from shopplug.store.privacy import FORGOTTEN, VISITOR, Person
from shopplug.store.reports import ATTRIBUTION
from shopplug.store.sql import JSON_LIST, dumps
from shopplug.store.writes import addresses, sign_ins

#: Receipts outlast any platform's retries, and failures what `doctor` looks at.
_BOOKKEEPING = 30 * DAY

_LINKED = f"visitor not like '{UNLINKED}%'"
_RENAME = "visitor = stranger(visitor)"
#: Options may hold anything, such as an engraved name or a gift's recipient.
_NO_OPTIONS = """lines = (
    select json_group_array(json_remove(value, '$[4]')) from json_each(lines))"""
_UNLINK_EVENTS = f"update events set {_RENAME}"
_UNLINK_VISITS = f"update orders set {_RENAME}, basket_id = null, {_NO_OPTIONS}"
_UNLINK_ORDERS = f"{_UNLINK_VISITS}, customer = null, address_key = '{FORGOTTEN}'"
#: What an import replaced is kept for its undo, and must forget people too.
_KEPT_VISITOR = "json_extract(before, '$.visitor')"
_KEPT_KEY = "json_extract(before, '$.address_key')"
_KEPT_CUSTOMER = "json_extract(before, '$.customer')"
_IN_KEPT = "update import_changes set before = json_replace(before, {})"
_NO_VISIT = f"'$.visitor', stranger({_KEPT_VISITOR}), '$.basket_id', null"
_NO_ACCOUNT = "'$.customer', null"
_UNLINK_KEPT = _IN_KEPT.format(
    f"{_NO_VISIT}, {_NO_ACCOUNT}, '$.address_key', '{FORGOTTEN}'"
)
_MENTIONS = "exists (select 1 from json_each(?) where instr(lower({}), lower(value)))"


class _Sweeper:
    """Changes rows in short turns, having found them without the write lock.

    In its SQL, `stranger(visitor)` is a random name, the same in every table.
    """

    def __init__(self, store: Connections) -> None:
        self._store = store
        renamed = partial(stranger, key=secrets.token_bytes(32))
        store.db.conn.create_function("stranger", 1, renamed)

    def sweep(
        self, change: str, where: str, values: Sequence[object] = (), key: str = "rowid"
    ) -> int:
        """Apply `update T set ...` or `delete from T` to the rows that match."""
        table = change.replace("delete from", "update").split()[1]
        find = f"""select {key} from {table} where {key} > ? and ({where})
            order by 1 limit 50000"""
        apply = f"{change} where {key} = ? and ({where})"

        def work(db: Database, keys: list[Any]) -> int:
            return db.conn.executemany(apply, [(k, *values) for (k,) in keys]).rowcount

        count = 0
        after: object = 0 if key == "rowid" else ""
        with self._store.read() as db:
            while keys := db.execute(find, (after, *values)).fetchall():
                count += self._store.paced(work, in_batches(keys, 200))
                (after,) = keys[-1]
        return count


def erase(store: Connections, person: Person, at: float) -> int:
    """The links between addresses and visitors go last, so that an interrupted erasure
    finds the same person when it is run again.
    """
    keys, visitors, emails = map(dumps, (person.keys, person.visitors, person.emails))
    with store.write(durable=True) as db:
        sql = f"select count(email) from addresses where key in {JSON_LIST}"
        (count,) = db.execute(sql, (keys,)).fetchone()
        for key in person.keys:
            addresses.refuse(db, key, "erased", at)
            ledger.append(db, at, "erased", key)
        _note_erased(db, person, at)
    sweep = _Sweeper(store).sweep
    if person.visitors:
        count += sweep(_UNLINK_EVENTS, VISITOR, [visitors])
        for table in ("impressions", "clicks", "participants"):
            count += sweep(f"update {table} set visitor = null", VISITOR, [visitors])
    kept = f"{_KEPT_VISITOR} in {JSON_LIST} or {_KEPT_KEY} in {JSON_LIST}"
    names = dumps(person.customers)
    sweep(
        _UNLINK_KEPT,
        f"{kept} or {_KEPT_CUSTOMER} in {JSON_LIST}",
        [visitors, keys, names],
    )
    for table in ("orders", "baskets"):
        mentions = f"instr(lines, '@') and {_MENTIONS.format('lines')}"
        count += sweep(f"update {table} set {_NO_OPTIONS}", mentions, [emails])
        mentions = f"instr(basket_id, '@') and {_MENTIONS.format('basket_id')}"
        count += sweep(f"update {table} set basket_id = null", mentions, [emails])
    theirs, their_baskets = (
        [keys, visitors, names],
        f"from baskets where {person.baskets}",
    )
    with store.write(durable=True) as db:
        for sql, values in (
            (
                f"delete from reminders where basket in (select id {their_baskets})",
                theirs,
            ),
            (f"delete {their_baskets}", theirs),
            (f"update baskets set visitor = null where {VISITOR}", [visitors]),
            (f"{_UNLINK_ORDERS} where {person.orders}", theirs),
            (f"update orders set visitor = null where {VISITOR}", [visitors]),
            (f"delete from sign_ins where {VISITOR}", [visitors]),
            (f"delete from visitors where {VISITOR}", [visitors]),
        ):
            count += db.execute(sql, values).rowcount
        mentions = _MENTIONS.format("last_message")
        sql = f"update failures set last_message = '' where {mentions}"
        db.execute(sql, (dumps(person.visitors + person.emails),))
    return count


def _note_erased(db: Database, person: Person, at: float) -> None:
    """For a restored backup, and for files that tell their past again."""
    gone = [visitor_key(db, one) for one in person.visitors]
    if person.customers:
        names = (x for x in person.customers if not x.startswith(customers.BY_ADDRESS))
        for key in (accounts := [account_key(db, name) for name in names]):
            ledger.append(db, at, "forgot", key)
        gone += accounts + person.keys
    else:
        ledger.append(db, at, "left", gone[0])
    db.conn.executemany("replace into erased values (?, ?)", [(x, at) for x in gone])


def drop_log(store: Connections, before: float, ended: Sequence[int]) -> int:
    """Remove what sealed tallies stand for, and the participants of `ended` tests.

    Views and basket changes stay longer, for training.
    """
    sweep = _Sweeper(store).sweep
    with store.read() as db:
        sql = """select at from events where origin not null
            order by rowid desc limit 1 offset ?"""
        (beyond,) = db.execute(sql, (events.KEPT,)).fetchone() or (0,)
    learnt = min(beyond, before - events.KEPT_FOR)
    return (
        sweep("delete from impressions", "+at < ?", [before - DAY])
        + sweep("delete from clicks", "+at < ?", [before - ATTRIBUTION])
        + sweep("delete from events", "+at <= ? and origin not null", [learnt])
        + sweep(
            "delete from participants", f"experiment in {JSON_LIST}", [dumps(ended)]
        )
    )


def _note_active(store: Connections, since: float) -> bool:
    """Whoever has ordered or signed in lately keeps their older orders too.

    Gives whether customers are remembered at all.
    """
    with store.read() as db:
        remembered = sign_ins.are_remembered(db)
        db.execute("drop table if exists temp.active")
        sql = f"""create temp table active as select name from (
            select {customers.OWNER} as name from orders where at >= ?1
            union select customer from sign_ins where at >= ?1
        ) where name not null and ?2"""
        db.execute(sql, (since, remembered))
        db.execute("create index temp.active_names on active (name)")
    return remembered


def prune(store: Connections, before: float, now: float) -> int:
    sweep, old = _Sweeper(store).sweep, (before,)
    visited = f"""{_LINKED} or basket_id not null or instr(lines, '{{"')"""
    linked_order = f"({visited} or customer not null or address_key != '{FORGOTTEN}')"
    remembered = _note_active(store, before)
    lapsed = f"coalesce({customers.OWNER}, '') not in temp.active"
    untouched = "+updated_at < ? and id not in (select basket from reminders)"
    count = (
        sweep(_UNLINK_EVENTS, f"+at < ? and {_LINKED}", old)
        + sweep(_UNLINK_ORDERS, f"+at < ? and {linked_order} and {lapsed}", old)
        + sweep(_UNLINK_VISITS, f"+at < ? and ({visited})", old)
        + sweep("delete from sign_ins", f"at < ? or not {remembered}", old, "visitor")
        + sweep(
            "update impressions set visitor = null", "+at < ? and visitor not null", old
        )
        + sweep("update clicks set visitor = null", "+at < ? and visitor not null", old)
        + sweep(
            "update participants set visitor = null",
            "seen_at < ? and visitor not null",
            old,
        )
        + sweep("delete from baskets", untouched, old)
        # A reminded basket stays as a line of the report.
        + sweep(
            """update baskets set visitor = null, basket_id = null, address_key = null,
            lines = '[]', listed = '{}', awaited = null, recovery_url = null,
            closed_at = coalesce(closed_at, updated_at)""",
            "+updated_at < ? and address_key not null",
            old,
        )
        + sweep("delete from visitors", "at < ?", old, "visitor")
        + sweep(
            "delete from addresses", "seen_at < ? and suppressed is null", old, "key"
        )
    )
    aged = "json_extract(before, '$.at') < ?"
    sweep(
        _IN_KEPT.format(_NO_VISIT),
        f"{aged} and {_KEPT_VISITOR} not like '{UNLINKED}%'",
        old,
    )
    linked = f"({_KEPT_KEY} != '{FORGOTTEN}' or {_KEPT_CUSTOMER} not null)"
    gone = f"not exists (select 1 from orders where id = key and not {lapsed})"
    sweep(_UNLINK_KEPT, f"kind = 'orders' and {aged} and {linked} and {gone}", old)
    if not remembered:
        count += sweep("update orders set customer = null", "customer not null")
        sweep(_IN_KEPT.format(_NO_ACCOUNT), f"{_KEPT_CUSTOMER} not null")
    count += sweep("delete from receipts", "at < ?", (now - _BOOKKEEPING,), "key")
    with store.write() as db:
        sql = "delete from failures where last_at < ?"
        return count + db.execute(sql, (max(before, now - _BOOKKEEPING),)).rowcount
