"""Checks that the catalogue, the views and the orders arrive, and fit together."""

from collections.abc import Iterator, Sequence

from shopplug.doctor.finding import Finding
from shopplug.settings import DAY
from shopplug.shop import Shop
from shopplug.store import checks, notes

#: With this many views, a shop that has no orders is probably not reporting them.
_VIEWS_FOR_AN_ORDER = 500
_MONTH = 30 * DAY


def dead_links(shop: Shop) -> Finding | None:
    with shop.store.read() as db:
        on_sale, bare, example = checks.on_sale(db)
    if not bare or shop.settings.product_url:
        return None
    said = (
        f"{bare:,} of {on_sale:,} products have no URL, "
        f"such as {example}, so their cards link nowhere."
    )
    fix = (
        "Import a url column, or run `shopplug settings 'PRODUCT_URL=/products/{id}'`."
    )
    return Finding("catalogue", "warning", said, fix)


def catalogue(shop: Shop) -> Iterator[Finding]:
    with shop.store.read() as db:
        on_sale = checks.on_sale(db)[0]
    if not on_sale:
        said = "No product is for sale, so every panel is empty."
        yield Finding(
            "catalogue", "fault", said, "Run `shopplug import FILE` or `shopplug sync`."
        )
    elif finding := dead_links(shop):
        yield finding
    else:
        yield Finding(
            "catalogue", "ok", f"Products for sale, each with a URL: {on_sale:,}."
        )


def sync(shop: Shop) -> Iterator[Finding]:
    with shop.store.read() as db:
        last = notes.get(db, "sync")
    if last and (faults := last.value.get("faults")):
        said = f"The last sync was incomplete, so it withdrew nothing: {faults[0]}"
        yield Finding("sync", "warning", said, "Mend that, then run `shopplug sync`.")


def orders(shop: Shop) -> Iterator[Finding]:
    with shop.store.read() as db:
        views, count, tied = checks.activity(db, shop.clock() - _MONTH)
    if not views:
        fix = (
            "Put the widget or `on_product_page` on product pages. "
            "The widget needs SHOP_URL."
        )
        yield Finding(
            "orders", "warning", "No product view has arrived in 30 days.", fix
        )
    elif not count:
        said = "Views are arriving, but no order has in 30 days."
        fix = "Call `on_order` from the checkout, or add the platform's order webhook."
        yield Finding(
            "orders", "fault" if views >= _VIEWS_FOR_AN_ORDER else "warning", said, fix
        )
    elif count >= 10 and tied < count / 5:
        said = (
            f"Only {tied:,} of {count:,} recent orders name a visitor, "
            "so reports miss most sales."
        )
        fix = (
            "Give `on_order` the same visitor as the other hooks, "
            "and signal consent to the widget."
        )
        if shop.settings.platform == "woocommerce":
            fix = 'See "Reports" under WooCommerce > shopplug.'
        yield Finding("orders", "warning", said, fix)
    else:
        yield Finding("orders", "ok", "Views and orders are arriving.")


def ids(shop: Shop) -> Iterator[Finding]:
    with shop.store.read() as db:
        live = [
            some_id for some_id, _ in checks.unmatched_ids(db, shop.clock() - _MONTH)
        ]
        trained = notes.get(db, "train")
    past = [
        one
        for one in (trained.value["unmatched"] if trained else ())
        if not shop.product(one)
    ]
    fix = "Send the catalogue's own ids or SKUs, or import the missing products."
    if live:
        yield Finding(
            "ids",
            "warning",
            f"Pages report ids that match no product: {_some(live)}.",
            fix,
        )
    elif past:
        said = f"The history has ids that match no product: {_some(past)}."
        yield Finding(
            "ids", "warning", said, f"{fix} Ignore those that you no longer sell."
        )
    else:
        yield Finding("ids", "ok", "No id has been seen that matches no product.")


def _some(found: Sequence[str]) -> str:
    return ", ".join(f"{one:.60}" for one in found[:5]) + (
        " and more" if found[5:] else ""
    )
