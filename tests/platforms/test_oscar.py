"""The example Oscar shop, driven through its own pages."""

import re
import sys

import pytest
from mailing import smtp_server
from oscar_site import Shopper, manage, product
from stores import on_sale, reminded, rows

from shopplug import Shop
from shopplug.hooks.local import Hooks
from shopplug.store import baskets

ANN = "ann@example.com"


def cards(html):
    from oscar.apps.catalogue.models import Product

    return [
        Product.objects.get(pk=pk).upc
        for pk in re.findall(r'data-product="(\d+)"', html)
    ]


def held(shop, shopper):
    lines = baskets.lines(shop.store.db, None, str(shopper.basket.pk))
    return [(shop.product(line.product_id).name, line.quantity) for line in lines]


@pytest.fixture
def settings():
    from contextlib import ExitStack

    from django.test import override_settings

    with ExitStack() as stack:
        yield lambda **values: stack.enter_context(override_settings(**values))


def test_from_product_page_to_reminder_to_restored_basket_to_order(
    oscar, shop, settings, monkeypatch
):
    assert len(cards(oscar.view("mug"))) == 8
    oscar.add("apron-s", 2)
    oscar.add("spoon", engraving="For Ann")
    assert 'name="shopplug_consent">' in oscar.get("/checkout/")
    oscar.give_address(ANN, ticked=True)

    monkeypatch.setenv("SHOPPLUG_REMIND_AFTER", "0.001s")
    with smtp_server() as inbox:
        settings(
            EMAIL_BACKEND="django.core.mail.backends.smtp.EmailBackend",
            EMAIL_HOST="127.0.0.1",
            EMAIL_PORT=inbox.address.partition(":")[2],
        )
        assert "Sent 1 reminder" in manage("tick")
        assert inbox.to == [ANN]
        assert "Example Teas" in inbox.last["Subject"]
        assert "Linen apron, small" in inbox.text
        header = rb"\r\nList-Unsubscribe: <https://\S+/unsubscribe/\S+>\r\n"
        assert re.search(header, inbox.envelopes[0].content)

        phone, link = Shopper(), inbox.link("restore")
        phone.get(link)
        assert phone.basket.is_empty
        for _ in range(2):
            assert phone.post(link) == "/basket/"
        lines = [(one.description, one.quantity) for one in phone.basket.all_lines()]
        assert [quantity for _, quantity in lines] == [2, 1]
        assert "small" in lines[0][0]
        assert "For Ann" in lines[1][0]
        phone.give_address(ANN, ticked=True)
        phone.pay()
    assert rows(shop, "select total, currency from orders") == [("47.00", "GBP")]
    assert phone.client.get(link).status_code == 410
    assert not rows(shop, "select * from failures")


def test_a_signed_in_customer_gets_their_own_panel_and_nobody_else_does(oscar, shop):
    again = "/shopplug/panel?kind=buy_again"
    oscar.sign_in(ANN)
    oscar.add("mug")
    oscar.pay()
    assert shop.orders()[-1].customer
    assert cards(oscar.get(again)) == ["mug"]
    assert cards(Shopper().get(again)) == []
    oscar.client.logout()
    assert cards(oscar.get(again)) == []


def test_a_mail_server_that_is_down_loses_no_reminder(
    oscar, shop, settings, monkeypatch
):
    from django.core.management import CommandError

    monkeypatch.setenv("SHOPPLUG_REMIND_AFTER", "0.001s")
    oscar.add("mug")
    oscar.give_address(ANN, ticked=True)
    with smtp_server() as inbox:
        port = inbox.address.partition(":")[2]
    settings(
        EMAIL_BACKEND="django.core.mail.backends.smtp.EmailBackend",
        EMAIL_HOST="127.0.0.1",
        EMAIL_PORT=port,
    )
    with pytest.raises(CommandError, match="cannot reach"):
        manage("remind")
    assert len(reminded(shop)) == 1


def test_children_fold_into_their_parent(oscar, shop):
    apron = shop.product("apron-l")
    assert (apron.name, apron.price, apron.category) == ("Linen apron", 22, "Linen")
    assert len(shop.products()) == 12
    assert "apron" not in cards(oscar.view("apron-s"))
    small = product("apron-s")
    small.is_public = False
    small.save()
    assert shop.product("apron").price == 24
    product("apron-l").delete()
    assert apron.id not in on_sale(shop)


def test_hand_picked_products_lead_the_panel_and_show_once(oscar):
    product("pot").primary_recommendations.create(
        recommendation=product("towel"), ranking=5
    )
    page = oscar.view("pot")
    assert cards(page)[:2] == ["towel", "strainer"]
    assert "Recommended items" not in page


def test_a_guests_view_is_recorded_with_no_visitor_and_no_cookie_of_ours(oscar, shop):
    oscar.view("mug")
    Shopper(user_agent="Googlebot/2.1").view("tea")
    assert rows(shop, "select visitor, product_id from events") == [
        (None, str(product("mug").pk))
    ]
    assert not [
        name for name in oscar.client.cookies if re.search("shopplug|session", name)
    ]


def test_quantities_and_removals_reach_the_basket_and_its_panel(oscar, shop):
    shop.train()
    oscar.add("mug")
    oscar.add("pot")
    assert not {"mug", "pot"} & set(cards(oscar.get("/basket/")))
    answer = oscar.change(
        {"quantity": 3}, {"DELETE": "on"}, x_requested_with="XMLHttpRequest"
    )
    assert held(shop, oscar) == [("Blue stoneware mug", 3)]
    assert cards(answer.json()["content_html"]) == cards(oscar.get("/basket/")) != []


def test_signing_in_merges_the_baskets_into_one_reminder(oscar, shop):
    oscar.add("mug")
    oscar.give_address(ANN, ticked=True)
    home = Shopper()
    home.sign_in(ANN)
    home.add("pot")
    oscar.sign_in(ANN)
    assert len(held(shop, oscar)) == 2
    assert not rows(shop, "select * from events where type = 'remove'")
    (email,) = reminded(shop)
    assert len(email.reminder.lines) == 2


def test_a_line_saved_for_later_leaves_the_basket(oscar, shop):
    oscar.sign_in(ANN)
    oscar.add("mug")
    oscar.add("pot")
    oscar.change({"save_for_later": "on"}, {})
    assert held(shop, oscar) == [("Brown teapot", 1)]


def test_a_customers_consent_is_shown_and_holds_for_the_next_basket(oscar, shop):
    oscar.sign_in(ANN)
    oscar.add("mug")
    assert 'name="shopplug_consent">' in oscar.get("/checkout/")
    oscar.give_shipping(shopplug_asked="1", shopplug_consent="on")
    assert 'name="shopplug_consent" checked' in oscar.get("/checkout/preview/")
    oscar.pay()
    oscar.add("pot")
    (email,) = reminded(shop)
    assert [item.product_id for item in email.reminder.lines] == [
        str(product("pot").pk)
    ]


def test_buying_the_last_one_takes_it_out_of_panels(oscar, shop):
    oscar.add("mug-red", 20)
    oscar.give_address(ANN, ticked=False)
    oscar.pay()
    assert "mug-red" not in cards(oscar.view("mug"))


def test_a_restored_basket_stays_within_the_stock(oscar, shop):
    oscar.add("mug", 5)
    oscar.give_address(ANN, ticked=True)
    product("mug").stockrecords.update(num_in_stock=2)
    (email,) = reminded(shop)
    (phone := Shopper()).post(email.restore_url.removeprefix(shop.settings.public_url))
    assert phone.basket.num_items == 2


def test_sync_brings_past_orders_and_what_no_signal_announced(
    oscar, settings, tmp_path
):
    oscar.add("mug")
    oscar.give_address(ANN, ticked=False)
    oscar.pay()
    product("tea").stockrecords.update(num_in_stock=0)
    settings(SHOPPLUG_DB=tmp_path / "new.db")
    assert "12 products" in manage("sync")
    new = Shop(tmp_path / "new.db")
    assert rows(new, "select count(*) from orders") == [(1,)]
    assert not new.product("tea").available
    assert "0 changes, 0 withdrawn, 0 new" in manage("sync")


def test_a_change_that_is_rolled_back_never_shows(oscar, shop):
    from django.db import transaction

    with transaction.atomic():
        product("mug").delete()
        transaction.set_rollback(True)
    product("tea").save()
    assert shop.product("mug").available


@pytest.mark.parametrize("broken", ["file", "hooks"])
def test_the_shop_sells_whatever_is_wrong_with_shopplug(
    oscar, settings, tmp_path, monkeypatch, broken
):
    if broken == "file":
        settings(SHOPPLUG_DB=tmp_path / "no such folder/shop.db")
    else:
        monkeypatch.setattr(Hooks, "answer", lambda *_: 1 / 0)
    assert "Blue stoneware mug" in oscar.view("mug")
    oscar.add("mug")
    oscar.get("/basket/")
    oscar.get("/checkout/")
    oscar.give_address(ANN, ticked=True)
    oscar.pay()


def test_a_template_with_its_own_tag_gets_no_second_panel(oscar, settings, tmp_path):
    from django.conf import settings as current

    (page := tmp_path / "oscar/catalogue/detail.html").parent.mkdir(parents=True)
    page.write_text(
        '{% extends "oscar/catalogue/detail.html" %}{% load shopplug %}'
        "{% block product_info %}{% shopplug_panel product.id 3 %}{% endblock %}"
    )
    settings(TEMPLATES=[current.TEMPLATES[0] | {"DIRS": [tmp_path]}])
    assert len(cards(oscar.view("mug"))) == 3


def test_panels_and_the_box_can_be_switched_off(oscar, settings):
    settings(SHOPPLUG_PANELS=False, SHOPPLUG_CONSENT_BOX=False)
    oscar.add("mug")
    assert "shopplug" not in oscar.view("pot") + oscar.get("/basket/") + oscar.get(
        "/checkout/"
    )


def test_only_staff_open_the_dashboard_and_only_if_the_shop_says_so(oscar, settings):
    oscar.sign_in(ANN)
    (staff := Shopper()).sign_in("staff@example.com", is_staff=True)
    assert oscar.client.get("/shopplug/admin").status_code in (403, 404)
    assert "Overview" in staff.get("/shopplug/admin")
    settings(SHOPPLUG_STAFF_DASHBOARD=False)
    assert staff.client.get("/shopplug/admin").status_code in (403, 404)


def test_cards_have_thumbnails_and_links_in_the_pages_language(
    oscar, shop, monkeypatch
):
    from django.conf.urls.i18n import i18n_patterns
    from django.test import override_settings

    from shopplug.widget import render_panel

    urls = type(sys)("translated_urls")
    urls.urlpatterns = i18n_patterns(*sys.modules["oscar_site_urls"].urlpatterns)
    monkeypatch.setitem(sys.modules, urls.__name__, urls)
    languages = [("en", "English"), ("de", "German")]
    with override_settings(ROOT_URLCONF=urls.__name__, LANGUAGES=languages):
        manage("sync")
    html = render_panel(shop, locale="de").partition("</style>")[2]
    assert set(re.findall(r'href="/([\w-]+)/catalogue', html)) == {"de"}
    assert "/media/cache/" in shop.product(product("towel").pk).image


def test_a_cards_add_works_under_language_prefixes(oscar, monkeypatch):
    from django.conf import settings
    from django.conf.urls.i18n import i18n_patterns
    from django.test import override_settings

    urls = type(sys)("translated_urls")
    urls.urlpatterns = i18n_patterns(*sys.modules["oscar_site_urls"].urlpatterns)
    monkeypatch.setitem(sys.modules, urls.__name__, urls)
    with override_settings(
        ROOT_URLCONF=urls.__name__,
        MIDDLEWARE=["django.middleware.locale.LocaleMiddleware", *settings.MIDDLEWARE],
    ):
        answer = Shopper(referer="http://testserver/de/catalogue/").client.post(
            f"/basket/add/{product('mug').pk}/", {"quantity": 1}, follow=True
        )
        assert answer.redirect_chain[0][0].startswith("/de/basket/add/")
        assert answer.wsgi_request.basket.num_items == 1


def test_signing_in_at_the_checkout_keeps_an_earlier_consent(oscar, shop):
    earlier = Shopper()
    earlier.sign_in(ANN)
    Hooks(shop).on_checkout(None, ANN, True)
    oscar.add("mug")
    form = {"username": ANN, "password": "a password", "shopplug_asked": "1"}
    oscar.get(oscar.post("/checkout/", options="existing", **form))
    assert [email.to for email in reminded(shop)] == [ANN]


def test_a_category_below_a_hidden_one_is_not_used(oscar, shop):
    from oscar.apps.catalogue.categories import create_from_breadcrumbs

    category = create_from_breadcrumbs("Clearance > Seconds")
    product("mug").categories.set([category])
    manage("sync")
    assert shop.product("mug").category == "Clearance"
    above = category.get_parent()
    above.is_public = False
    above.save()
    manage("sync")
    assert "Clearance" not in repr(shop.product("mug"))
