"""A static site on an origin of its own, with the widget pasted into its pages."""

import json

import pytest
from browsing import live
from werkzeug import Request, Response

from shopplug.flask import create_app

PANEL = '<shopplug-panel product="mug"></shopplug-panel>'
CARDS = "[data-product]"


class StaticSite:
    def __init__(self, page):
        self.page, self.pages, self.posted = page, {}, []
        #: Statuses other than 200, by path.
        self.statuses = {}
        self.url = self.server = None

    def __call__(self, environ, start_response):
        request = Request(environ)
        if request.method == "POST":
            self.posted.append((request.path, request.get_data()))
        body, headers = self.pages.get(request.path, ("Not here", {}))
        status = self.statuses.get(request.path, 200)
        return Response(body, status, headers, "text/html")(environ, start_response)

    def script(self, attributes=""):
        source = f"{self.server}/shopplug/widget.js"
        return f'<script src="{source}" async {attributes}></script>'

    def html(self, body, script=""):
        return f"""<!doctype html><html lang="en"><title>Shop</title>
        {self.script(script)}<main><h1>Shop</h1>{body}</main>"""

    def json(self, path, value):
        self.pages[path] = json.dumps(value), {}

    def open(self, body, script="", path="/", headers=None):
        self.pages[path] = self.html(body, script), headers or {}
        self.page.goto(self.url + path)


@pytest.fixture
def site(page, kitchen):
    static = StaticSite(page)
    with live(static) as static.url, live(create_app(kitchen)) as static.server:
        kitchen.configure(shop_url=static.url)
        yield static


def shown_in(page):
    page.wait_for_selector(CARDS, state="attached")
    return page.locator(CARDS).evaluate_all(
        "cards => cards.map(c => c.dataset.product)"
    )


def eventually(page, look):
    for _ in range(400):
        if found := look():
            return found
        page.wait_for_timeout(40)
    pytest.fail("It never happened.")
