"""The addresses of products' pages."""

from collections.abc import Iterator

from sqlite_utils import Database


def changed_since(db: Database, revision: int) -> Iterator[tuple[int, str, str | None]]:
    """The revision, id and URL of each product that has changed."""
    return db.conn.execute(
        """select revision, id, json_extract(fields, '$.url') from products
        where revision > ? and listed""",
        (revision,),
    )
