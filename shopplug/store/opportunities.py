"""Sales that are slipping away. Only the latest rows are read, however long the log."""

from shopplug.store.database import Database

LATEST_EVENTS = 30_000
LATEST_BASKETS = 2_000

_PRODUCT = """(select product_id from identifiers where identifiers.id = raw
    order by rank, entry limit 1)"""


def viewed_while_sold_out(
    db: Database, since: float, limit: int
) -> list[tuple[str, int]]:
    """Products that are sold out now, with their views since they sold out."""
    sql = f"""with sold_out as (
            select identifiers.id as raw, products.id,
                coalesce(last_event, 0) as last_event
            from products left join sellouts using (number)
            cross join identifiers on product_id = products.id
            where listed and not eligible
            and not coalesce(json_extract(fields, '$.hidden'), 0)
            group by raw, products.id limit -1
        )
        select id, count(*) from (
            select rowid as place, product_id, type, origin from events
            where at >= ? order by at desc limit {LATEST_EVENTS}
        ) cross join sold_out on raw = product_id
        where type = 'view' and origin is not null
        and place > last_event and id = {_PRODUCT}
        group by id order by 2 desc, id limit ?"""
    return db.execute(sql, (since, limit)).fetchall()


def left_in_baskets(
    db: Database, since: float, until: float, limit: int
) -> list[tuple[str, int]]:
    """Products, with the number of baskets that were left with them inside."""
    sql = f"""select {_PRODUCT} as product, count(distinct basket) from (
            select left_behind.id as basket, json_extract(value, '$[0]') as raw from (
                select id, lines from baskets
                where closed_at is null and updated_at between ? and ?
                order by updated_at desc limit {LATEST_BASKETS}
            ) as left_behind, json_each(lines)
        ) group by product having product is not null
        order by 2 desc, product limit ?"""
    return db.execute(sql, (since, until, limit)).fetchall()
