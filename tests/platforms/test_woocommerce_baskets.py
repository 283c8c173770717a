"""Carts, consent and restoring, by the plugin inside real WordPress."""

import re

import pytest
import requests
from browsing import browser, page  # noqa: F401
from stores import number, reminded, rows, woo_order, woo_product
from wordpress import Visitor, ann, item, site  # noqa: F401

from shopplug.phrases import LANGUAGES, phrases

# ruff: noqa: F811

ANN, VISITOR = "ann@example.com", "sp_" + "a" * 32


@pytest.mark.parametrize("language", LANGUAGES)
def test_both_checkouts_ask_in_the_sites_language(wordpress, language):
    labels = wordpress.run(
        """add_filter('locale', fn () => $given); do_action('woocommerce_init');
        $classic = apply_filters('woocommerce_checkout_fields', [])['billing'];
        $fields = [...array_values($classic), $GLOBALS['woo_block_field']];
        return array_column($fields, 'label');""",
        f"{language}_XX",
    )
    assert labels == [phrases(language, {})["checkout.consent"]] * 2


def test_the_checkout_tells_of_each_change_but_only_after_a_tick(site, ann, shop, page):
    def known():
        sql = """select email, consent from baskets
            left join addresses on key = address_key"""
        return rows(shop, sql)[0]

    def change(act):
        with page.expect_response("**shopplug_answer") as answer:
            act()
        answer.value.finished()
        ann.page()
        return known()

    def write(email):
        return lambda: (page.fill("#billing_email", email), page.keyboard.press("Tab"))

    ann.fill(["mug"])
    cookie = {"name": "woo", "value": ann.cookies["woo"], "url": site.url}
    page.context.add_cookies([cookie])
    page.goto(f"{site.url}/?checkout")
    box = page.locator("#shopplug_consent")
    assert change(write("typo@example.com")) == (None, None)
    assert change(box.check) == ("typo@example.com", 1)
    assert change(write("")) == (None, None)
    assert change(write(ANN)) == (ANN, 1)
    assert change(box.uncheck) == (None, 0)


def test_only_a_change_of_basket_calls_the_server(site, ann):
    site.outage = 400
    ann.page()
    assert site.refused == 0
    ann.fill(["mug"])
    ann.page()
    assert site.refused == 1
    assert site.run("return count_waiting();") == 0


@pytest.mark.parametrize(("cookie", "visitor"), [(VISITOR, VISITOR), ("<b>", None)])
def test_the_order_carries_the_widgets_visitor(site, ann, shop, cookie, visitor):
    ann.cookies.set("shopplug_visitor", cookie)
    ann.fill(["mug"])
    first = ann.place_order()
    site.announce("order.created", woo_order(["mug"], ANN, meta_data=first))
    assert rows(shop, "select visitor from orders") == [(visitor,)]
    ann.fill([])
    ann.fill(["mug"])
    assert ann.place_order()[0] != first[0]


def test_a_cart_that_is_emptied_after_signing_in_again_is_not_reminded(site, shop):
    ann = Visitor(site, "ann")
    ann.fill(["mug"])
    ann.check_out(ANN, True)
    # Signing out ends the session, and signing in brings only the cart back.
    site.run("update_option('woo_2', ['cart' => $given]);", ann.cart())
    ann.page()
    ann.fill([])
    assert not reminded(shop)


@pytest.mark.parametrize("typed", [None, "work@example.com"])
def test_signing_in_with_a_guests_cart_keeps_an_address(site, ann, shop, typed):
    at_home = Visitor(site, "ann")
    at_home.fill(["mug"])
    at_home.check_out(ANN, True)
    ann.fill(["tea"])
    if typed:
        ann.check_out(typed, True)
    # WooCommerce gives the customer the guest's session, and merges the carts.
    merged = [ann.cookies["woo"], at_home.cart() + ann.cart()]
    site.run(
        """$session = get_option("woo_$given[0]");
        update_option('woo_2', ['cart' => $given[1]] + $session);""",
        merged,
    )
    ann.sign_in("ann")
    ann.page()
    (email,) = reminded(shop)
    assert email.to == (typed or ANN)
    assert re.findall(r"1 × (\w+)", email.text) == ["Mug", "Tea"]


@pytest.fixture
def link(site, ann, shop):
    """Where the button of Ann's reminder leads. She left a mug and two aprons."""
    site.announce("product.created", woo_product("apron", type="variable"))
    small = woo_product("s", type="variation", parent_id=number("apron"))
    site.announce("product.created", small)
    ann.fill(["mug"], item(number("apron"), 2, number("s"), {"size": "Små & <b>"}))
    ann.check_out(ANN, True)
    (email,) = reminded(shop)
    url = site.server + email.restore_url.removeprefix(shop.settings.public_url)
    return requests.post(url, allow_redirects=False).headers["Location"]


def test_a_restored_basket_is_the_same_basket(site, ann, link, shop):
    phone = Visitor(site)
    for _ in range(2):
        assert "products are back" in phone.get(link).text
        assert phone.cart() == ann.cart()
    assert f'value="{ANN}"' in phone.page("?checkout")
    order = woo_order(["mug"], "other@example.com", meta_data=phone.place_order())
    site.announce("order.created", order)
    assert rows(shop, "select closed_by from baskets") == [("1001",)]
    assert "already been ordered" in Visitor(site).get(link).text


def test_restoring_says_what_it_did(site, link):
    phone = Visitor(site)
    for bad in (f"{link}x", f"{site.url}/?shopplug=restore&token=../../health"):
        assert "This link does not work" in phone.get(bad).text
    phone.fill(["tea"])
    assert "products are back" in phone.get(link).text
    assert len(phone.cart()) == 3
    site.run("update_option('woo_sold_out', [$given]);", number("mug"))
    assert "no longer available" in Visitor(site).get(link).text
    site.outage = 502
    assert "try again" in Visitor(site).get(link).text
