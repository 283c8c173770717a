"""Which orders account for which baskets."""

from typing import Any

import orjson
from sqlite_utils import Database

from shopplug.settings import DAY
from shopplug.store import addresses
from shopplug.store.sql import JSON_LIST, dumps

#: For this long after an order, a basket of the same products is taken for that order.
ECHO = DAY
#: An order this soon after a basket's first reminder counts as recovering it.
RECOVERY = 7 * DAY


def covers(
    db: Database,
    since: float,
    visitor: str | None,
    basket_id: str | None,
    key: str | None,
    lines: list[list[Any]] | None,
) -> bool:
    """Whether a basket that began at `since` has been ordered.

    A cancelled order counts too: its shopper did not forget the basket.
    """
    rows = db.conn.execute(
        """select at, basket_id = ?3, lines from orders where basket_id = ?3
        or (visitor = ?2 and +at > ?1) or (address_key = ?4 and +at > ?1)""",
        (since - ECHO, visitor, basket_id, key),
    )
    for at, same_id, ordered in rows.fetchall():
        if at > since or (same_id and at > since - ECHO):
            return True
        # Past that, only news counts: some shops keep one basket id for each customer.
        bought = {
            one for line in orjson.loads(ordered) for one in (line[0], line[2]) if one
        }
        if lines and all(line[0] in bought or line[2] in bought for line in lines):
            return True
    return False


def buyer(
    db: Database, visitor: str | None, basket_id: str | None, key: str | None
) -> tuple[str | None, str | None]:
    """An order's visitor and address key, completed from its basket."""
    sql = (
        "select visitor, address_key from baskets where basket_id = ? order by id desc"
    )
    if basket_id and (row := db.conn.execute(sql, (basket_id,)).fetchone()):
        visitor, key = visitor or row[0], key or row[1]
    return visitor, key or (visitor and addresses.key_of(db, visitor))


def close(
    db: Database,
    order_id: str,
    at: float,
    visitor: str | None,
    basket_id: str | None,
    key: str | None,
) -> None:
    """An order closes every basket with the same visitor, basket id or address."""
    same = "(visitor = ? or basket_id = ? or address_key {})"
    sql = f"select distinct address_key from baskets where {same.format('= ?')}"
    keys = db.conn.execute(sql, (visitor, basket_id, key)).fetchall()
    if not keys:
        return
    # A shopper may pay under another address than the one they gave at checkout.
    theirs = same.format(f"in {JSON_LIST}")
    who = (visitor, basket_id, dumps([one for (one,) in keys]))
    db.conn.execute(
        f"""update baskets set closed_at = ?, closed_by = ? where +closed_at is null
        and (started_at <= ? or (basket_id = ? and started_at < ?)) and {theirs}""",
        (at, order_id, at, basket_id, at + ECHO, *who),
    )
    db.conn.execute(
        f"""update baskets set recovered_by = ? where id = (
            select id from baskets where +reminded_at between ? and ? and {theirs}
            order by +reminded_at desc limit 1)
        and not exists (
            select 1 from orders where id = recovered_by and not cancelled)""",
        (order_id, at - RECOVERY, at, *who),
    )
