"""Pairs worth bundling, and products that shoppers wanted but did not get."""

from werkzeug import Response

from shopplug.settings import DAY, HOUR
from shopplug.store import opportunities
from shopplug.web.admin.visit import Visit

_ROWS = 10


def show(visit: Visit) -> Response:
    shop, now = visit.shop, visit.shop.clock()
    with shop.store.read() as db:
        sold_out = opportunities.viewed_while_sold_out(db, now - 30 * DAY, _ROWS)
        left = opportunities.left_in_baskets(db, now - 30 * DAY, now - HOUR, _ROWS)
    return visit.page(
        "opportunities",
        pairs=shop.ranker.top_pairs(_ROWS),
        sold_out=[
            (p, count) for some_id, count in sold_out if (p := shop.product(some_id))
        ],
        left=[(p, count) for some_id, count in left if (p := shop.product(some_id))],
    )
