"""shopplug.php under php-cli, against a real shopplug server."""

from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from browsing import live
from stores import WordPress, number, reminded, rows, woo_order, woo_product
from werkzeug import Response

from shopplug import signing
from shopplug.phrases import LANGUAGES, phrases

ANN, VISITOR = "ann@example.com", "sp_" + "a" * 32


@pytest.fixture
def site(server, woo, shop):
    shop.configure(
        platform="woocommerce", restore_url="https://shop.example/?shopplug=restore"
    )
    woo("product.created", woo_product("mug"))
    woo("product.created", woo_product("apron", type="variable", variations=[1]))
    woo(
        "product.created", woo_product("s", type="variation", parent_id=number("apron"))
    )
    return WordPress(server)


def test_the_widget_is_placed_on_product_and_basket_pages(site, server):
    assert f"{server}/shopplug/widget.js" in site.request(["wp_enqueue_scripts"])
    product = site.request(["woocommerce_after_single_product_summary"])
    assert '<shopplug-panel product="42"' in product
    assert "<shopplug-panel basket" in site.request(["woocommerce_after_cart"])
    block = site.request(["FILTER", "render_block_woocommerce/cart", "CART"])
    assert "CART<shopplug-panel basket" in block


def test_only_a_signed_in_customer_is_given_a_token(site, shop):
    assert site.request(["wp_head"]) == ""
    token = site.request(["wp_head"], user=7).split('"')[3]
    assert signing.customer_of(shop.settings.secret, token) == "7"


@pytest.mark.parametrize("language", LANGUAGES)
def test_both_checkouts_ask_in_the_sites_language(site, language):
    label = phrases(language, {})["checkout.consent"]
    classic = site.request(
        ["FILTER", "woocommerce_checkout_fields", {}], locale=language
    )
    assert label in classic
    assert '"default":0' in classic
    assert label in site.request(["woocommerce_init"])


def test_only_a_change_of_basket_calls_the_server(site):
    site.request()
    assert (site.state["posts"], site.state["session"]) == (0, [])
    site.fill(["mug"])
    assert site.state["posts"] == 1
    site.request()
    assert site.state["posts"] == 0


def test_the_checkout_block_gives_consent_before_or_after_the_address(site, shop):
    site.fill(["mug"])
    site.request(["woocommerce_set_additional_field_value", "shopplug/consent", True])
    site.request(email=ANN)
    assert [email.to for email in reminded(shop)] == [ANN]


@pytest.mark.parametrize(("cookie", "visitor"), [(VISITOR, VISITOR), ("<b>", None)])
def test_the_order_carries_the_widgets_visitor(site, shop, woo, cookie, visitor):
    site.state["cookies"] = {"shopplug_visitor": cookie}
    site.fill(["mug"])
    first = site.place_order()
    woo("order.created", woo_order(["mug"], ANN, meta_data=first))
    assert rows(shop, "select visitor from orders") == [(visitor,)]
    site.fill([])
    site.fill(["mug"])
    assert site.place_order()[0] != first[0]


def test_the_link_restores_the_basket_on_another_device_once(site, shop, server):
    apron = site.item(number("apron"), 2, number("s"), {"attribute_size": "Små & <b>"})
    site.request(cart=(cart := [site.item(number("mug"), options=[]), apron]))
    site.check_out(ANN, True)
    (email,) = reminded(shop)
    link = server + email.restore_url.removeprefix(shop.settings.public_url)
    went = requests.post(link, allow_redirects=False).headers["Location"]
    phone, query = WordPress(server), dict(parse_qsl(urlsplit(went).query))
    for token in ("../../health", query["token"] + "x"):
        phone.request(["template_redirect"], query=query | {"token": token})
        assert phone.state["cart"] == []
    for _ in range(2):
        assert phone.request(["template_redirect"], query=query) == "Location: /cart/"
        assert phone.state["cart"] == cart


def test_a_refusal_waits_for_a_server_that_is_down(site, shop, server):
    site.fill(["mug"])
    site.check_out(ANN, True)
    with live(Response(status=502)) as site.state["url"]:
        site.check_out(ANN, False)
        assert site.state["posts"] == 1
    (retry,) = site.state["cron"]
    site.request(retry, url=server, transients={})
    assert not reminded(shop)


def test_a_wrong_secret_is_logged_and_stores_nothing(site, shop):
    site.state["secret"] = "wrong"
    site.fill(["mug"])
    assert "got 401" in site.log
    assert not rows(shop, "select * from baskets")
