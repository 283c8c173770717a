import base64
import re
from html import unescape

import pytest
from flask import Flask
from mailing import leave

from shopplug import Line, Product
from shopplug.errors import StoreError
from shopplug.flask import ShopPlug, create_app
from shopplug.privacy import resubscribe
from shopplug.reminders import erase_personal_data, remind, survey
from shopplug.store import reminders

LINES = [Line("mug", 2), Line("apron", variant="apron-s", options={"initials": "A"})]
ONE_CLICK = {"List-Unsubscribe": "One-Click"}


def browser(shop, restore=None):
    app = Flask(__name__)
    ShopPlug(app, shop, restore=restore)
    return app.test_client()


@pytest.fixture
def hooks(teashop, clock):
    hooks = leave(teashop, lines=[*LINES, "pot"])
    clock.advance(hours=2)
    remind(teashop)
    teashop.upsert_products([Product("pot", available=False)])
    return hooks


def test_a_scanner_that_follows_every_link_changes_nothing(teashop, inbox, hooks):
    restored = []
    scanner = browser(teashop, lambda request, lines: restored.append(lines))
    before = list(teashop.store.db.conn.iterdump())
    for link in (inbox.link("restore"), inbox.link("unsubscribe")):
        assert scanner.head(link).status_code == 200
        assert '<form method="post">' in scanner.get(link).text
    assert scanner.get(inbox.link("restore") + "/lines").status_code == 200
    assert list(teashop.store.db.conn.iterdump()) == before
    assert restored == []


def test_the_link_restores_on_another_device_and_logs_nobody_in(teashop, inbox, hooks):
    restored = []
    phone = browser(teashop, lambda request, lines: restored.append(lines) or "/basket")
    page, answer = phone.get(inbox.link("restore")), phone.post(inbox.link("restore"))
    assert (answer.status_code, answer.location) == (303, "/basket")
    assert restored == [LINES]
    assert "Set-Cookie" not in answer.headers
    assert "ann@" not in page.text
    assert page.headers["Cache-Control"] == "no-store"
    hooks.on_order("phone", "1", LINES, total=41, email="ann@example.com")
    (outcome,) = reminders.outcomes(teashop.store.db, 0, 10**11)
    assert (outcome.sent, outcome.restored, outcome.total) == (1, True, 41)
    assert "already been ordered" in phone.post(inbox.link("restore")).text
    assert len(restored) == 1


def test_the_platforms_own_recovery_url_comes_first(teashop, inbox, hooks):
    hooks.on_basket("ann", LINES, recovery_url="https://shop.example/recover?key=1")
    answer = browser(teashop, lambda *_: "/basket").post(inbox.link("restore"))
    assert answer.location == "https://shop.example/recover?key=1"


def test_a_shop_on_another_host_is_given_the_token_and_reads_lines(
    teashop, inbox, hooks
):
    teashop.configure(restore_url="https://shop.example/?restore=1")
    client = browser(teashop)
    where, token = client.post(inbox.link("restore")).location.split("&token=")
    assert where == "https://shop.example/?restore=1"
    assert client.get(f"/shopplug/restore/{token}/lines").json == {
        "lines": [
            {"product_id": "mug", "variant": None, "quantity": 2, "options": {}},
            {
                "product_id": "apron",
                "variant": "apron-s",
                "quantity": 1,
                "options": {"initials": "A"},
            },
        ],
        "basket_id": None,
        "email": "ann@example.com",
    }


def test_with_no_way_to_restore_the_page_links_to_the_products(teashop, inbox, hooks):
    page = browser(teashop).get(inbox.link("restore")).text
    assert 'href="https://shop.example/p/mug?utm_' in page
    assert "<form" not in page


def test_a_callback_that_fails_leaves_the_shopper_a_page(teashop, inbox, hooks):
    answer = browser(teashop, lambda *_: 1 / 0).post(inbox.link("restore"))
    assert answer.status_code == 503
    assert "Blue stoneware mug" in answer.text


def test_a_link_expires_and_a_damaged_one_is_refused(teashop, inbox, hooks, clock):
    client, link = browser(teashop, lambda *_: "/basket"), inbox.link("restore")
    for damaged in (
        link[:-4],
        link.replace("/restore/", "/unsubscribe/"),
        inbox.link("unsubscribe")[:-4],
        "/shopplug/restore/ü",
    ):
        assert client.post(damaged).status_code == 404
    clock.advance(days=15)
    assert client.post(link).status_code == 410
    assert client.get(link + "/lines").status_code == 410


def test_one_click_unsubscribes_for_good(teashop, reopen, inbox, hooks, clock):
    link = inbox.link("unsubscribe")
    assert b"ann" not in base64.urlsafe_b64decode(
        link.split("/")[-1].split(".")[0] + "=="
    )
    erase_personal_data(teashop, email="ann@example.com")
    clock.advance(days=400)
    provider = browser(reopen(SECRET="changed since the email went"))
    assert provider.post(link, data=ONE_CLICK).status_code == 200
    erase_personal_data(teashop, email="ann@example.com")
    clock.advance(60)
    leave(teashop, "new-device", email="ANN@example.com")
    clock.advance(hours=2)
    assert remind(teashop).skipped == {"unsubscribed": 1}
    assert "ann@" not in "".join(teashop.store.db.conn.iterdump())
    assert resubscribe(teashop, "ann@example.com")
    assert [decision.reason for decision in survey(teashop)] == ["no_consent"]


def test_an_opt_out_that_cannot_be_kept_answers_5xx(teashop, inbox, hooks, monkeypatch):
    def full(*_, **__):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(teashop.store, "record", full)
    assert browser(teashop).post(inbox.link("unsubscribe")).status_code == 503


@pytest.mark.parametrize("prefix", ["/recs", "/a/b/", ""])
def test_links_lead_to_where_the_application_mounts_them(
    teashop, reopen, inbox, clock, prefix
):
    app = Flask(__name__)
    ShopPlug(app, teashop, url_prefix=prefix)
    leave(teashop)
    clock.advance(hours=2)
    remind(reopen())
    links = re.findall(r"https://recs\.shop\.example(/\S+)", inbox.text)
    assert len(links) == 2
    for application in (app, create_app(reopen())):
        client = application.test_client()
        assert [client.get(link).status_code for link in links] == [200, 200]
    assert client.get("/shopplug/widget.js").status_code == 200


def test_every_page_leads_back_to_the_shop(teashop, inbox, hooks, clock):
    client, link = browser(teashop, lambda *_: "/basket?a=1"), inbox.link("restore")
    tags = "utm_source=shopplug&utm_medium=email&utm_campaign=reminder"
    assert client.post(link, data={"pressed": ""}).location == f"/basket?a=1&{tags}"
    pages = [
        client.get(inbox.link("unsubscribe")),
        client.post(inbox.link("unsubscribe")),
    ]
    hooks.on_order("ann", "1", LINES)
    pages.append(client.get(link))
    clock.advance(days=15)
    for page in (*pages, client.get(link)):
        assert f'href="https://shop.example/?{tags}"' in unescape(page.text)
