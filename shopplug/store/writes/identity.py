"""A basket is the same basket in every browser that it reaches.

It keeps its first row, with its address and its reminders. Each further holder has
a closed row that points to it.

A basket that only resembles a restored one may be a stranger's, so it learns nothing
of it. It can only take products out of that one's reminders, or end them.
"""

import orjson

from shopplug.history import Line
from shopplug.records import Restored
from shopplug.store import baskets
from shopplug.store.baskets import LAPSE, Basket
from shopplug.store.database import Database
from shopplug.store.orders import products_of
from shopplug.store.sql import dumps

#: Seconds after a restore in which the first report of its products is taken for it.
BASKET_WAIT, ORDER_WAIT = 10 * 60, 30 * 60


def restore(db: Database, said: Restored, now: float) -> None:
    """The shopper is back, so the next reminder waits until they have left again."""
    run, at = db.conn.execute, said.at
    if (basket := baskets.get(db, said.basket)) is None:
        return
    holder = baskets.current(db, said.visitor) if said.visitor else None
    if said.visitor and not holder:
        holder = start(db, said.visitor, at)
    elif said.lines and not holder:
        # The shop's callback may have just reported it.
        sql = """select id from baskets where closed_at is null and updated_at >= ?
            and signed order by updated_at desc, id desc"""
        fresh = (
            baskets.get(db, number) for (number,) in run(sql, (said.began,)).fetchall()
        )
        wanted = products_of(db, said.lines)
        holder = next(
            (x for x in fresh if x and _could_be(db, x, basket, wanted)), None
        )
    awaited = sorted(products_of(db, said.lines)) if said.lines and not holder else None
    run(
        """update baskets set restored_at = coalesce(restored_at, ?1), awaited = ?2,
        updated_at = max(updated_at, ?1) where id = ?3""",
        (at, awaited and dumps(awaited), basket.id),
    )
    if holder and holder.id != basket.id and basket.closed_at is None:
        # Restoring adds to what that browser held.
        held = products_of(db, holder.lines)
        more = [line for line in said.lines if not products_of(db, [line]) <= held]
        join(db, basket, holder._replace(lines=holder.lines + more), at)


def start(db: Database, visitor: str, at: float) -> Basket | None:
    sql = "insert into baskets (visitor, started_at, updated_at) values (?, ?, ?)"
    return baskets.get(db, db.execute(sql, (visitor, at, at)).lastrowid or 0)


def recognise(db: Database, number: int, before: list[Line], at: float) -> None:
    """Join a basket that the shop has just reported to the one that it continues."""
    run = db.conn.execute
    run(
        "update baskets set awaited = null where id = ? and awaited not null", (number,)
    )
    for restored, wanted in awaited(db, at, BASKET_WAIT):
        new = baskets.get(db, number)
        if (
            new
            and not wanted <= products_of(db, before)
            and _could_be(db, new, restored, wanted)
        ):
            run("update baskets set resembles = ? where id = ?", (restored.id, number))
            run("update baskets set awaited = null where id = ?", (restored.id,))
            break
    sql = """select resembles, 1 from baskets where id = ?1 and resembles not null
        union all select id, 0 from baskets where +closed_at is null and id < ?1
        and address_key = (select address_key from baskets where id = ?1)
        and +updated_at > ?2 and lines != '[]'"""
    for other, is_guess in run(sql, (number, at - LAPSE)).fetchall():
        old, new = baskets.get(db, other), baskets.get(db, number)
        if not (old and new and old.closed_at is None and old.id != new.id):
            continue
        held = products_of(db, new.lines)
        if is_guess:
            left = [x.packed() for x in old.lines if products_of(db, [x]) <= held]
            sql = """update baskets set lines = ?, updated_at = max(updated_at, ?)
                where id = ?"""
            run(sql, (dumps(left), new.updated_at, old.id))
        elif new.reminded_at is None and products_of(db, old.lines) <= held:
            join(db, old, new, at)
            break


def awaited(db: Database, at: float, wait: float) -> list[tuple[Basket, set[str]]]:
    """Baskets that were lately restored to a browser that is not known yet."""
    sql = """select id, awaited from baskets where awaited is not null
        and updated_at between ? and ? and +closed_at is null"""
    rows = db.execute(sql, (at - wait, at)).fetchall()
    found = [
        (baskets.get(db, number), set(orjson.loads(text))) for number, text in rows
    ]
    return [(basket, wanted) for basket, wanted in found if basket]


def _could_be(db: Database, new: Basket, old: Basket, wanted: set[str]) -> bool:
    same_owner = new.address_key in (None, old.address_key)
    return same_owner and wanted <= products_of(db, new.lines)


def join(db: Database, kept: Basket, newer: Basket, at: float) -> None:
    run = db.conn.execute
    run(
        """update baskets set (snapshot_at, added_at, removed_at, listed, locale,
            currency, recovery_url, declined) = (
            select snapshot_at, added_at, removed_at,
                json_patch(baskets.listed, listed), coalesce(locale, baskets.locale),
                coalesce(currency, baskets.currency),
                coalesce(recovery_url, baskets.recovery_url),
                iif(address_key = baskets.address_key, declined, baskets.declined)
            from baskets as newer where id = ?2
        ), lines = ?3, updated_at = max(updated_at, ?4), awaited = null
        where id = ?1""",
        (kept.id, newer.id, dumps([line.packed() for line in newer.lines]), at),
    )
    run(
        """update baskets set same_as = ?1, closed_at = ?3, address_key = ?4,
        lines = '[]', awaited = null, resembles = null
        where id = ?2 or same_as = ?2""",
        (kept.id, newer.id, at, kept.address_key),
    )
