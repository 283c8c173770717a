"""Fetch the catalogue and orders from the shop's platform."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from urllib.parse import urlsplit

from shopplug.batches import in_batches, in_families
from shopplug.errors import SettingError, ShopPlugError
from shopplug.hooks.feed import Feed
from shopplug.hooks.fetching import Fetcher, SyncError
from shopplug.hooks.guard import report_failure
from shopplug.hooks.implied import adopt
from shopplug.hooks.shopify.admin import ShopifyAdmin
from shopplug.hooks.shopify.feed import ShopifyFeed
from shopplug.hooks.shopify.source import Shopify
from shopplug.hooks.source import Source
from shopplug.hooks.woocommerce.connection import rest_key
from shopplug.hooks.woocommerce.source import WooCommerce
from shopplug.importers.matching import match_placeholders
from shopplug.product import Product
from shopplug.records import Noted, OrdersSaved, ProductsSaved
from shopplug.settings import DAY, Settings
from shopplug.shop import Shop
from shopplug.store import catalogue, notes

__all__ = ["Source", "SyncError", "SyncReport", "sync"]

Progress = Callable[[str], None]

#: Orders are asked for from this long before the last sync, as clocks differ.
_OVERLAP = DAY


@dataclass
class SyncReport:
    products: int = 0
    #: Products and variants that were new or different.
    changed: int = 0
    withdrawn: int = 0
    #: Orders that were new or different.
    orders: int = 0
    faults: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        summary = (
            f"Synced {self.products:,} products: {self.changed:,} changes, "
            f"{self.withdrawn:,} withdrawn, {self.orders:,} new or changed orders."
        )
        faults = [f"Left out, so nothing was withdrawn: {one}" for one in self.faults]
        return "\n".join([summary, *faults])


def sync(
    shop: Shop, progress: Progress | None = None, *, source: Source | None = None
) -> SyncReport:
    """Bring the shop up to date from SYNC_URL, or from `source`.

    Pages are saved as they come. Nothing is hidden unless the whole catalogue was read.
    """
    progress = progress or (lambda step: None)
    started, report = shop.clock(), SyncReport()
    with Fetcher(progress) as fetcher:
        source = source or source_for(shop, shop.settings, fetcher)
        _products(shop, source, started, report, progress)
        match_placeholders(shop.store)
        with shop.store.read() as db:
            last, first = notes.get(db, "sync"), notes.get(db, "first sync")
        usable = last and last.value.get("host") == _host(shop) and last.at <= started
        for orders in source.orders(last.at - _OVERLAP if last and usable else None):
            saved = (OrdersSaved(at=started, orders=x) for x in in_batches(orders, 50))
            report.orders += shop.record(saved, wait=True)
            progress(f"Read {len(orders):,} orders")
        if not (last and shop.settings.currency):
            # None of it is worth failing a sync for.
            with suppress(ShopPlugError):
                adopt(shop, source.settings())
        try:
            source.mend_webhooks()
        except SyncError as error:
            report_failure(shop, "making webhooks", error)
    report.faults = list(dict.fromkeys(source.faults))[:5]
    note = asdict(report) | {"host": _host(shop)}
    names = ["sync"] if usable and first else ["sync", "first sync"]
    shop.record([Noted(at=started, name=one, value=note) for one in names], wait=True)
    return report


def _host(shop: Shop) -> str:
    """Tells one source from another, without the key that a feed's address may hold."""
    return f"{shop.settings.platform} {urlsplit(shop.settings.sync_url).hostname}"


def source_for(shop: Shop, settings: Settings, fetcher: Fetcher) -> Source:
    url = settings.sync_url
    if not url:
        raise SettingError(
            "There is nothing to sync from. Run `shopplug init`, or set SYNC_URL to "
            "the store's address or a product feed."
        )
    parts = urlsplit(url)
    is_store = url.rstrip("/") == settings.shop_url or not (
        parts.path[1:] or parts.query
    )
    if settings.platform == "woocommerce" and (is_store or "/wp-json" in parts.path):
        return WooCommerce(url, fetcher, *rest_key(settings))
    is_shopify = settings.platform == "shopify"
    if (
        is_shopify
        and is_store
        and (settings.shopify_token or settings.shopify_client_id)
    ):
        return ShopifyAdmin(settings, fetcher)
    is_listing = settings.platform in ("", "shopify") and parts.path == "/products.json"
    if is_listing or (is_shopify and is_store):
        return Shopify(url, fetcher, settings.currency)
    return (ShopifyFeed if is_shopify else Feed)(
        url, fetcher, settings.timezone, shop.clock()
    )


def _products(
    shop: Shop, source: Source, started: float, report: SyncReport, progress: Progress
) -> None:
    save = partial(
        ProductsSaved, at=started, source="platform", numbered=source.numbered
    )

    #: For each SKU or other alias of a variant, its product.
    holders: dict[str, str] = {}

    def absent() -> set[str]:
        listed, roots = list[Product](), set[str]()
        for page in source.products():
            saved = (save(products=some) for some in in_families(page))
            report.changed += shop.record(saved, wait=True)
            roots.update(product.parent or product.id for product in page)
            for one in page if source.numbered else ():
                holders.update((x, one.id) for v in one.variants for x in v.aliases)
            # Only the ids are kept, so that memory does not grow with descriptions.
            listed += [
                Product(one.id, parent=one.parent)
                for product in page
                for one in (product, *product.variants)
            ]
            progress(f"Read {len(roots):,} products")
        if not listed:
            why = source.faults[0] if source.faults else "Check SYNC_URL."
            raise SyncError(f"The store listed no products, so none were hidden. {why}")
        report.products = len(roots)
        with shop.store.read() as db:
            return set(catalogue.missing_from(db, listed))

    # Pages shift when a product goes meanwhile, so only two listings prove an absence.
    if (missing := absent()) and not source.faults:
        missing &= absent()
    if not source.faults:
        # What another route stored under such an alias must not stand in front of it.
        moved = [Product(one, parent=holders[one]) for one in missing & holders.keys()]
        joins = (ProductsSaved(at=started, products=x) for x in in_batches(moved, 50))
        shop.record(joins, wait=True)
        report.withdrawn = shop.withdraw_products(sorted(missing), updated_at=started)
