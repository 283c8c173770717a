"""Whether there is anything new to learn from."""

from sqlite_utils import Database


def mark(db: Database) -> list[int]:
    """Differs once the catalogue, settings, events or orders have changed."""
    sql = """select revision, (select coalesce(max(rowid), 0) from events),
        (select coalesce(sum(length(lines)), 0) from orders where not cancelled)
        from shop"""
    return list(db.conn.execute(sql).fetchone())
