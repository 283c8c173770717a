"""The plugin's link with this server: its zip, its connection code and its greeting.

The merchant hands over one secret. The REST key and the webhooks' secret follow from
it on both sides, so that this server stores no credential.
"""

import base64
import hmac
import io
import zipfile
from importlib.metadata import version
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import orjson

from shopplug.errors import InputError, SettingError
from shopplug.hooks.implied import adopt, set_platform
from shopplug.phrases import LANGUAGES, phrases
from shopplug.records import Noted
from shopplug.settings import Settings
from shopplug.shop import Shop
from shopplug.store import notes
from shopplug.widget.assets import LOADER

PLUGIN = "shopplug-woocommerce.zip"
_PHRASES = ("checkout.", "page.")


def connection_code(settings: Settings) -> str:
    if not (settings.secret and settings.public_url):
        raise SettingError(
            "The connection code needs PUBLIC_URL and SHOPPLUG_SECRET. "
            "Run `shopplug init woocommerce`, and load the file that it names."
        )
    said = orjson.dumps({"url": settings.endpoints_url, "secret": settings.secret})
    return "shopplug-" + base64.urlsafe_b64encode(said).decode().rstrip("=")


def _derived(settings: Settings, purpose: str) -> str:
    message = f"woocommerce {purpose}".encode()
    return hmac.digest(settings.secret.encode(), message, "sha256").hex()[:40]


def rest_key(settings: Settings) -> tuple[str, str]:
    """One that the merchant made by hand, or else the plugin's."""
    if settings.woocommerce_key and settings.woocommerce_secret:
        return settings.woocommerce_key, settings.woocommerce_secret
    if not settings.secret:
        raise SettingError(
            "Set SHOPPLUG_SECRET and connect the plugin, or set "
            "SHOPPLUG_WOOCOMMERCE_KEY and SHOPPLUG_WOOCOMMERCE_SECRET to a read key."
        )
    return f"ck_{_derived(settings, 'key')}", f"cs_{_derived(settings, 'secret')}"


def webhook_secret(settings: Settings) -> str:
    return settings.secret and _derived(settings, "webhooks")


def plugin_zip(settings: Settings) -> bytes:
    """For Plugins > Add New. It holds the shop's wording, and no secret."""
    words = {
        language: {
            key: text
            for key, text in phrases(language, settings.phrases).items()
            if key.startswith(_PHRASES)
        }
        for language in {*LANGUAGES, settings.language}
    }
    packed = {"version": version("shopplug"), "loader": LOADER, "phrases": words}
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files(__package__).joinpath("plugin").iterdir():
            text = file.read_text("utf-8").replace("{version}", version("shopplug"))
            archive.writestr(f"shopplug/{file.name}", text)
        archive.writestr("shopplug/packed.json", orjson.dumps(packed))
    return out.getvalue()


def greet(shop: Shop, said: dict[str, Any]) -> None:
    """The plugin calls when it is connected, and every few minutes after that."""
    settings, url = shop.settings, said["shop_url"].rstrip("/")
    if settings.platform != "woocommerce":
        raise InputError("Run `shopplug init woocommerce` on the server first.")
    if settings.shop_url and _site(settings.shop_url) != _site(url):
        # Most often a staging copy, whose trial orders would spoil the real figures.
        raise InputError(
            f"This server belongs to {settings.shop_url}. If the shop has moved, run "
            f"`shopplug init woocommerce --shop-url {url}` there."
        )
    with shop.store.read() as db:
        last = notes.get(db, "plugin")
    if settings.shop_url != url:
        set_platform(shop, "woocommerce", shop_url=url)
    if last is None:
        names = said.keys() & {"shop_name", "locale", "currency", "timezone"}
        adopt(shop, {name: said[name] for name in names})
    # The plugin counts what waits only once its key exists, so a sync can now succeed.
    if "waiting" in said:
        now = shop.clock()
        since = last.value["since"] if last else now
        value = {"since": since, "version": said["version"], "waiting": said["waiting"]}
        shop.record(Noted(at=now, name="plugin", value=value))


def _site(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.netloc.removeprefix("www."), parts.path
