import shutil
import warnings
from dataclasses import replace

import oscar_site
import pytest
from browsing import live
from mailing import MAIL_SETTINGS
from stores import WEBHOOK_SECRET, Webhooks
from werkzeug import Response
from wordpress import running

from shopplug import Shop
from shopplug.flask.app import create_app
from shopplug.hooks.woocommerce.connection import connection_code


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
def installed(tmp_path_factory):
    with running(tmp_path_factory.mktemp("wp")) as site:
        yield site


@pytest.fixture
def wordpress(installed, shop):
    """A site whose plugin is connected to `shop`. `outage` is a status to answer."""
    site, app = installed, create_app(shop)
    site.outage, site.refused = None, 0

    def proxy(environ, start_response):
        site.refused += bool(site.outage)
        answer = Response(status=site.outage) if site.outage else app
        return answer(environ, start_response)

    site.reset()
    shop.configure(platform="woocommerce")
    with live(proxy) as site.server:
        site.code = connection_code(replace(shop.settings, public_url=site.server))
        assert site.run("return connect($given);", site.code) == ""
        yield site
    assert not site.complaints()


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
