"""The shop behind a Flask application, and a look at what it has stored."""

import json
import re
import sqlite3
from contextlib import closing, contextmanager

import pytest

from shopplug import signing
from shopplug.flask import create_app

SECRET = "a secret for tests"
ANN, BOB = "sp_" + "a" * 32, "sp_" + "b" * 32


@pytest.fixture
def app(kitchen, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SECRET", SECRET)
    kitchen.configure(shop_url="https://shop.example")
    return create_app(kitchen)


@pytest.fixture
def client(app):
    return app.test_client()


def rows(shop, table, columns="*"):
    """The rows that came in live, oldest first."""
    where = "where live" if table == "orders" else ""
    return shop.store.db.execute(f"select {columns} from {table} {where}").fetchall()


def shown(html):
    """The products of the cards in some HTML."""
    return re.findall(r'data-product="([^"]*)"', str(html))


def ids(panel):
    return [card.product.id for card in panel]


def beacon(client, *events, address="127.0.0.1", headers=None, **batch):
    return client.post(
        "/shopplug/events",
        data=json.dumps({"events": events, **batch}),
        headers=headers,
        environ_base={"REMOTE_ADDR": address},
    )


def signed(client, target, call, secret=SECRET):
    body = json.dumps(call).encode()
    headers = signing.sign(secret, body, target)
    return client.post(f"/shopplug/api/{target}", data=body, headers=headers)


@contextmanager
def write_lock(shop):
    with closing(sqlite3.connect(shop.path)) as other:
        other.execute("begin immediate")
        yield
