"""The dashboard through Flask's test client."""

import re
import time
from html import unescape

import pytest

from shopplug.flask import create_app
from shopplug.web.admin import tasks

PASSWORD = "correct horse"
ADMIN = "/shopplug/admin"
PAGES = (
    "",
    "/products",
    "/customers",
    "/merchandising",
    "/experiments",
    "/reminders",
    "/opportunities",
    "/backtest",
    "/data",
    "/settings",
    "/health",
)


@pytest.fixture(autouse=True)
def password(plain_environment, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_ADMIN_PASSWORD", PASSWORD)


class Merchant:
    def __init__(self, shop=None, app=None, address="192.0.2.1"):
        self.client = (app or create_app(shop)).test_client()
        self.client.environ_base["REMOTE_ADDR"] = address

    def get(self, page, **options):
        return self.client.get(ADMIN + page, **options)

    def reads(self, page):
        response = self.get(page)
        assert response.status_code == 200
        return words(response)

    def token(self):
        html = self.get("/data", follow_redirects=True).text
        return re.search('name="csrf" value="(.*?)"', html)[1]

    def posts(self, page, headers=None, **form):
        form = {"csrf": self.token(), **form}
        return self.client.post(
            ADMIN + page, data=form, headers=headers, follow_redirects=True
        )

    def logs_in(self):
        assert "Overview" in self.posts("/login", password=PASSWORD).text
        return self


def words(response):
    return " ".join(unescape(re.sub("<[^>]*>", " ", response.text)).split())


def finished(shop):
    deadline = time.monotonic() + 120
    while (task := tasks.latest(shop)).state == "running":
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return task
