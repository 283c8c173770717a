"""The demo shop, a real mail server, and a shopper with two browser profiles."""

import os
import time
from unittest import mock

import pytest
from browsing import browser, live  # noqa: F401
from playwright.sync_api import expect

from shopplug import Shop
from shopplug.demo import prepare
from shopplug.demo.storefront import create_app
from shopplug.evaluation.report import build_report
from shopplug.reminders import remind

CAT = "cat@example.com"


class Shopper:
    def __init__(self, shop, url, profiles, inbox, clock):
        self.shop, self.url, self.inbox, self.clock = shop, url, inbox, clock
        self.laptop, self.phone = (one.new_page() for one in profiles)

    def fill(self, page, *products):
        for product in products:
            page.request.post(f"{self.url}/basket/add?id={product}")

    def check_out(self, page, action, email=CAT):
        page.goto(f"{self.url}/checkout")
        # The form reports each change by itself, and those might overtake the button.
        page.evaluate("navigator.sendBeacon = () => true")
        page.fill("[name=email]", email)
        page.check("[name=consent]")
        page.click(f"[name=action][value={action}]")
        page.wait_for_load_state()

    def remove(self, page, product):
        page.request.post(f"{self.url}/basket?id={product}", form={"quantity": 0})

    def restore(self, page):
        page.goto(self.url + self.inbox.link("restore"))
        page.get_by_role("button", name="Restore my basket").click()
        expect(page.get_by_text("are back in your basket")).to_be_visible()

    def emails_after(self, hours):
        self.clock.advance(hours=hours)
        remind(self.shop)
        return len(self.inbox.to)


@pytest.fixture
def cat(browser, tmp_path, inbox, clock):  # noqa: F811
    (file := tmp_path / "products.csv").write_text(
        "id,name,price\nmug,Mug,9\npot,Teapot,24\ntea,Tea,5\n"
    )
    profiles = [browser.new_context() for _ in range(2)]
    with mock.patch.dict(os.environ):
        path = prepare("http://127.0.0.1", tmp_path, [file]).path
        os.environ["SHOPPLUG_SMTP_URL"] = f"smtp://{inbox.address}"
        os.environ["SHOPPLUG_REMIND_AFTER"] = "1h,24h"
        clock.now = 0
        shop = Shop(path, clock=lambda: time.time() + clock())
        with live(create_app(shop, tmp_path)) as url:
            cat = Shopper(shop, url, profiles, inbox, clock)
            cat.fill(cat.laptop, "mug", "pot")
            cat.check_out(cat.laptop, "leave")
            assert cat.emails_after(2) == 1
            yield cat
    for profile in profiles:
        profile.close()


def test_an_order_under_another_address_recovers_the_basket(cat):
    cat.restore(cat.phone)
    cat.check_out(cat.phone, "order", "work@example.com")
    assert cat.emails_after(25) == 1
    assert build_report(cat.shop)["reminders"]["recovered_orders"] == 1


def test_the_second_email_follows_the_other_browser(cat):
    cat.fill(cat.phone, "tea")
    cat.restore(cat.phone)
    cat.phone.goto(f"{cat.url}/checkout")
    expect(cat.phone.locator("[name=email]")).to_have_value(CAT)
    cat.check_out(cat.phone, "leave")
    cat.remove(cat.phone, "pot")
    assert [cat.emails_after(2), cat.emails_after(23)] == [1, 2]
    listed = [line for line in cat.inbox.text.splitlines() if "×" in line]
    assert listed == ["- 1 × Tea (5.00)", "- 1 × Mug (9.00)"]


def test_a_basket_emptied_under_a_new_session_is_not_reminded(cat):
    cat.fill(cat.phone, "mug", "pot")
    cat.check_out(cat.phone, "leave")
    for product in ("mug", "pot"):
        cat.remove(cat.phone, product)
    assert cat.emails_after(25) == 1
