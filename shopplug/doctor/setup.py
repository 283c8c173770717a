"""The steps of setting up, each done once its first real event has arrived."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from math import inf
from typing import NamedTuple

from shopplug import reminders
from shopplug.doctor.finding import Finding
from shopplug.evaluation.period import ago
from shopplug.hooks.shopify.webhooks import NEEDED
from shopplug.settings import DAY, HOUR, Settings
from shopplug.shop import Shop
from shopplug.store import checks, notes


class Step(NamedTuple):
    title: str
    done: bool
    #: What makes it happen.
    how: str
    #: The settings that it waits for.
    missing: Sequence[str] = ()


_TAGS = {
    "catalogue": "Run `shopplug import FILE`, or upload an export under Data.",
    "view": "Put a panel into the product template, then open a product's page.",
    "basket": "Call `on_basket` wherever the basket changes, then add something.",
    "consent": "Call `on_checkout` with the address and the box, then tick it.",
    "order": "Call `on_order` when an order is placed, then place one.",
}
_AUTOMATIC = {
    "catalogue": "Run `shopplug sync`. `shopplug serve` does that by itself.",
    "view": "Open a product's page in the shop.",
    "basket": "Put something into the cart.",
    "consent": "Type your address at the checkout, and tick the box under it.",
    "order": "Place an order, or wait for the next one.",
}


def steps(shop: Shop, settings: Settings, has_mailer: bool) -> list[Step]:
    platform = settings.platform
    how = _AUTOMATIC if platform in ("shopify", "woocommerce", "oscar") else _TAGS
    with shop.store.read() as db:
        has = checks.firsts(db)
        plugin, trained = notes.get(db, "plugin"), notes.get(db, "train")
        silent = [n for t, n in NEEDED.items() if not notes.get(db, f"webhook {t}")]
    # `init` knows secrets that are not loaded yet.
    missing = [
        name
        for name in reminders.missing_settings(shop)
        if not getattr(settings, name.lower())
        and not (name == "SMTP_URL" and has_mailer)
    ]
    link = {
        "woocommerce": Step(
            "The plugin is connected",
            plugin is not None,
            "Upload the plugin, and paste the connection code into its settings.",
        ),
        "shopify": Step(
            "Every webhook has arrived",
            not silent,
            f'Still to come: {", ".join(silent)}. "Send test" counts.',
        ),
    }
    return [
        *([link[platform]] if platform in link else []),
        Step("Products have arrived", has.product, how["catalogue"]),
        Step(
            "Recommendations are learnt",
            trained is not None,
            "Run `shopplug train`, or wait for `shopplug tick`.",
        ),
        Step("A product's page was viewed", has.view, how["view"]),
        Step("A basket has arrived", has.basket, how["basket"]),
        Step("A shopper has asked for reminders", has.consent, how["consent"]),
        Step("An order has arrived", has.order, how["order"]),
        Step(
            "Reminders can be sent", not missing, f"Set {', '.join(missing)}.", missing
        ),
    ]


def link(shop: Shop) -> Iterator[Finding]:
    """Whether what the platform should send by itself is still coming."""
    if (platform := shop.settings.platform) not in ("shopify", "woocommerce"):
        return
    now = shop.clock()
    with shop.store.read() as db:
        plugin, refused = notes.get(db, "plugin"), notes.get(db, "webhook refused")
        taken, first = notes.get(db, "webhook taken"), notes.get(db, "first sync")
        # A webhook may be an hour late.
        since = max(first.at if first else now, now - 7 * DAY)
        unannounced = checks.orders_only_synced(db, since, now - HOUR)
    fix = (
        "Open WooCommerce > shopplug, which mends the link or says what is wrong."
        if platform == "woocommerce"
        else "Compare Settings > Notifications > Webhooks with the Set-up page."
    )
    if refused and refused.at > max(taken.at if taken else 0, now - 7 * DAY):
        said = f"A webhook was refused {ago(now - refused.at)}: {refused.value}"
        yield Finding("link", "fault", said, fix)
    elif unannounced:
        said = (
            f"The last {unannounced:,} of the orders came by sync alone, with no "
            "webhook, so their buyers may have been reminded meanwhile."
        )
        yield Finding("link", "fault", said, fix)
    elif plugin and now - plugin.at > DAY:
        said = f"The plugin last called {ago(now - plugin.at)}."
        yield Finding("link", "fault", said, fix)
    elif taken:
        yield Finding("link", "ok", f"A webhook arrived {ago(now - taken.at)}.")


def standing(shop: Shop) -> dict[str, object]:
    """What the plugin shows on its settings screen."""
    with shop.store.read() as db:
        synced, tick = notes.get(db, "sync"), notes.get(db, "tick")
        products = checks.on_sale(db)[0]
        plugin = notes.get(db, "plugin")
    run = (tick.value if tick else {}).get("sync", {"ok": True})
    # A sync from before the plugin made its key was bound to fail.
    since = max(synced.at if synced else 0, plugin.value["since"] if plugin else inf)
    failing = not run["ok"] and run["at"] > since
    missing = reminders.missing_settings(shop)
    return {
        "products": products,
        "synced_at": synced and synced.at,
        "trouble": f"Products cannot be fetched: {run['message']}" if failing else "",
        "version": version("shopplug"),
        "reminders": f"Set {', '.join(missing)} on the server." if missing else "",
    }
