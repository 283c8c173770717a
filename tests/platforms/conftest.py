import shutil
import warnings

import oscar_site
import pytest
from browsing import live
from mailing import MAIL_SETTINGS
from stores import WEBHOOK_SECRET, Webhooks

from shopplug import Shop
from shopplug.flask.app import create_app


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """An empty shop on the real clock, as platforms date what they send."""
    for name, value in (MAIL_SETTINGS | {"WEBHOOK_SECRET": WEBHOOK_SECRET}).items():
        monkeypatch.setenv(f"SHOPPLUG_{name}", value)
    return Shop(tmp_path / "shop.db")


@pytest.fixture
def server(shop):
    with live(create_app(shop)) as url:
        yield url


@pytest.fixture
def shopify(server):
    return Webhooks(server, "shopify")


@pytest.fixture
def woo(server):
    return Webhooks(server, "woocommerce")


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oscar")
    oscar_site.start(folder)
    shutil.copy(folder / "oscar.db", folder / "stocked.db")
    return folder


@pytest.fixture
def oscar(stocked, shop):
    """The example shop as it was stocked, synced to `shop`. Gives a guest."""
    from django.db import connections
    from django.test import override_settings

    warnings.filterwarnings("ignore", module="haystack")
    warnings.filterwarnings("ignore", "Using Category")
    connections.close_all()
    shutil.copy(stocked / "stocked.db", stocked / "oscar.db")
    with override_settings(SHOPPLUG_DB=shop.path):
        oscar_site.manage("sync")
        yield oscar_site.Shopper()
