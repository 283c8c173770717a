"""Try the addresses that `init` was given."""

from collections.abc import Iterator

import requests

from shopplug import signing
from shopplug.doctor.setup import Step, steps
from shopplug.errors import ShopPlugError
from shopplug.hooks.fetching import Fetcher
from shopplug.hooks.sync import source_for
from shopplug.settings import Settings
from shopplug.shop import Shop

_TIMEOUT = 10


def check(shop: Shop, settings: Settings) -> Iterator[Step]:
    """`settings` are the shop's, with the credentials that it will be started with."""
    if settings.public_url:
        trouble = _server_trouble(settings)
        yield Step(
            f"shopplug answers at {settings.endpoints_url}", not trouble, trouble
        )
    if settings.sync_url:
        trouble = _store_trouble(shop, settings)
        yield Step("The store's products can be read", not trouble, trouble)
    yield from steps(shop, settings, settings.platform in ("django", "oscar"))


def _server_trouble(settings: Settings) -> str:
    """A signed call that changes nothing shows that the address and the secret fit."""
    body, target = b'{"visitor": "-"}', "hooks/abandoned_basket"
    try:
        reply = requests.post(
            f"{settings.endpoints_url}/api/{target}",
            body,
            headers=signing.sign(settings.secret, body, target),
            timeout=_TIMEOUT,
            allow_redirects=False,
        )
    except requests.exceptions.SSLError:
        return "Its certificate is not valid."
    except requests.RequestException:
        return "Nothing answers there yet."
    if reply.status_code == 401:
        return "It runs without this SHOPPLUG_SECRET. Load the file, and restart it."
    if reply.status_code != 200 or not reply.text.startswith('{"reminder"'):
        return f"Something else answers there, with {reply.status_code}."
    return ""


def _store_trouble(shop: Shop, settings: Settings) -> str:
    try:
        with Fetcher(lambda step: None, retries=0) as fetcher:
            source = source_for(shop, settings, fetcher)
            return "" if next(source.products(), None) else "It lists none."
    except ShopPlugError as error:
        return str(error)
