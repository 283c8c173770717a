"""Pairs worth bundling, and products that shoppers wanted but did not get."""

from flask import Response

from shopplug.settings import DAY, HOUR
from shopplug.store import opportunities
from shopplug.web.admin.pages import page
from shopplug.web.site import current_shop

_ROWS = 10


def show() -> Response:
    shop, now = current_shop(), current_shop().clock()
    with shop.store.read() as db:
        sold_out = opportunities.viewed_while_sold_out(db, now - 30 * DAY, _ROWS)
        left = opportunities.left_in_baskets(db, now - 30 * DAY, now - HOUR, _ROWS)
    return page(
        "opportunities",
        pairs=shop.ranker.top_pairs(_ROWS),
        sold_out=[
            (p, count) for some_id, count in sold_out if (p := shop.product(some_id))
        ],
        left=[(p, count) for some_id, count in left if (p := shop.product(some_id))],
    )
