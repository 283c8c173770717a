"""Settings that follow from the platform and the shop's address."""

from collections.abc import Mapping
from contextlib import suppress

from shopplug.errors import SettingError
from shopplug.settings import Settings
from shopplug.shop import Shop

#: These run beside the shop, as `shopplug serve`.
HOSTED = ("shopify", "woocommerce", "other")


def set_platform(shop: Shop, platform: str, **chosen: str) -> None:
    """What follows from SHOP_URL moves with it. What the merchant has set stays."""
    before = shop.settings
    shop.configure(platform=platform, **chosen)
    implied = _implied(platform, before.shop_url)
    shop.configure(
        **{
            name: value
            for name, value in _implied(platform, shop.settings.shop_url).items()
            if name not in chosen and getattr(before, name) in ("", implied.get(name))
        }
    )


def _implied(platform: str, shop_url: str) -> dict[str, str]:
    if platform == "shopify":
        return {"add_url": "/cart/add?id={id}", "sync_url": shop_url}
    if platform == "woocommerce":
        # WordPress may live in a folder.
        return {
            "add_url": f"{shop_url}/?add-to-cart={{id}}",
            "restore_url": shop_url and f"{shop_url}/?shopplug=restore",
            "sync_url": shop_url,
        }
    return {} if platform in HOSTED else {"public_url": shop_url}


def adopt(shop: Shop, known: Mapping[str, str]) -> None:
    """Fill in from the platform what the merchant has not set, where it is usable."""
    for name, value in known.items():
        if getattr(shop.settings, name) == getattr(Settings(), name):
            with suppress(SettingError):
                shop.configure(**{name: value})
