"""The plugin inside real WordPress, against a real shopplug server."""

import hmac
import re
from dataclasses import replace

import pytest
import requests
from browsing import browser, page  # noqa: F401
from playwright.sync_api import expect
from stores import iso, number, on_sale, reminded, rows, woo_order, woo_product
from wordpress import Visitor, admin, ann, site  # noqa: F401

from shopplug import doctor, signing
from shopplug.hooks.woocommerce.connection import connection_code, rest_key

# ruff: noqa: F811

ANN = "ann@example.com"
KEYS = "return $GLOBALS['wpdb']->get_results('SELECT * FROM wp_woocommerce_api_keys');"
WEBHOOKS = "return array_column(get_option('woo_webhooks', []), 'props');"


def test_one_code_gives_the_server_its_settings_a_read_key_and_webhooks(
    wordpress, admin, shop
):
    admin.settings(disconnect=1)
    assert wordpress.run(KEYS) == wordpress.run(WEBHOOKS) == []
    assert "not a connection code" in admin.settings(code="shopplug-")
    code = wordpress.code
    assert "Connected to" in admin.settings(code=f" {code[:40]}\r\n{code[40:]} ")
    settings = shop.settings
    assert (settings.shop_name, settings.currency) == ("Tea & Co", "GBP")
    assert settings.sync_url == wordpress.url
    (key,), (public, secret) = wordpress.run(KEYS), rest_key(settings)
    hashed = hmac.digest(b"wc-api", public.encode(), "sha256").hex()
    assert (key["consumer_key"], key["consumer_secret"]) == (hashed, secret)
    assert key["permissions"] == "read"
    assert [one["status"] for one in wordpress.run(WEBHOOKS)] == ["active"] * 8
    assert settings.secret not in admin.settings()


def test_a_code_that_fails_leaves_the_connection_as_it_was(site, admin, shop):
    wrong = replace(shop.settings, secret="wrong", public_url=site.server)
    assert "refused this shop" in admin.settings(code=connection_code(wrong))
    site.announce("product.created", woo_product("jug"))
    assert shop.product("sku-jug")


def test_only_an_administrator_with_the_form_changes_anything(wordpress, admin):
    url = f"{wordpress.url}/wp-admin/admin.php?page=shopplug"
    assert Visitor(wordpress, "ann").get(url).status_code == 403
    admin.post(url, {"disconnect": 1})
    assert wordpress.run("return is_connected();")


def test_a_deleted_key_and_disabled_webhooks_come_back(wordpress):
    keys, webhooks = wordpress.run(KEYS), wordpress.run(WEBHOOKS)
    wordpress.run("""
        $GLOBALS['wpdb']->query('DELETE FROM wp_woocommerce_api_keys');
        $webhook = wc_get_webhook(webhook_ids()['order.created']);
        $webhook->set_props(['status' => 'disabled', 'secret' => 'typo']);
        $webhook->save();
        wc_get_webhook(webhook_ids()['order.updated'])->delete();""")
    wordpress.cron()
    assert wordpress.run(KEYS) == keys
    assert all(one in webhooks for one in wordpress.run(WEBHOOKS))
    assert len(wordpress.run(WEBHOOKS)) == 8
    assert wordpress.run("return wp_next_scheduled('shopplug_check_link');")


@pytest.mark.parametrize("status", [502, 301, 401])
def test_an_outage_loses_no_order_and_no_basket(site, ann, shop, admin, status):
    ann.fill(["mug", "tea"])
    site.outage = status
    ann.check_out(ANN, True)
    ann.fill(["tea", "pot"])
    ann.fill(["tea"])
    assert site.refused == 1
    for id in range(8):
        site.announce("order.created", woo_order(["mug"], "b@example.com", id + 1))
    site.announce("product.updated", woo_product("pot", stock=0))
    assert "until the server takes them: 11" in admin.settings()
    site.outage = None
    site.cron()
    assert rows(shop, "select count(*) from orders where live") == [(8,)]
    assert str(number("pot")) not in on_sale(shop)
    (email,) = reminded(shop)
    assert re.findall(r"1 × (\w+)", email.text) == ["Tea"]
    assert "until the server" not in admin.settings()


def test_an_order_in_the_bin_counts_again_once_it_is_out(site, shop):
    body = woo_order(["mug"], ANN) | {"id": 77}
    binned = body | {"status": "trash"}
    site.announce("order.deleted", binned | {"id": 76, "number": "unpaid"})
    assert shop.orders() == []
    site.announce("order.created", body)
    site.announce("order.deleted", binned)
    assert [(one.cancelled, len(one.lines)) for one in shop.orders()] == [(True, 1)]
    site.announce("order.restored", body | {"date_modified_gmt": iso(-60)})
    assert [one.cancelled for one in shop.orders()] == [False]


@pytest.mark.parametrize(("country", "has_prices"), [("GB", True), ("CH", False)])
def test_a_shopper_with_another_tax_sees_no_price(site, ann, country, has_prices):
    ann.cookies.set("country", country)
    currency = re.search(r'<shopplug-panel[^>]* currency="(\w+)"', ann.page("?p=1"))[1]
    html = requests.get(f"{site.server}/shopplug/panel?currency={currency}").text
    prices = re.findall(r'part="price">(.*?)</bdi>', html)
    assert [bool(one) for one in prices] == [has_prices] * 3


def test_a_refusal_that_waited_is_not_replaced_by_another_address(site, ann, shop):
    ann.fill(["mug"])
    ann.check_out(ANN, True)
    site.outage = 502
    ann.check_out(ANN, False)
    ann.check_out("bob@example.com", True)
    site.outage = None
    site.cron()
    assert rows(shop, "select email from addresses where consent") == [
        ("bob@example.com",)
    ]


def test_a_changed_secret_is_told_to_the_owner_on_both_sides(
    site, admin, shop, monkeypatch
):
    monkeypatch.setattr(
        type(shop), "settings", replace(shop.settings, secret="another")
    )
    site.announce("order.created", woo_order(["mug"], ANN))
    assert "refused this shop" in admin.settings()
    assert "refused this shop" not in admin.page("wp-admin/tools.php")
    site.run("update_option('shopplug_status', ['trouble_since' => 1] + status());")
    site.cron()
    assert "refused this shop" in admin.page("wp-admin/tools.php")
    (finding,) = (one for one in doctor.examine(shop) if one.check == "link")
    assert finding.is_fault


def test_a_staging_copy_reports_nothing_and_cannot_take_over(site, ann, admin, shop):
    site.run("update_option('home', $given);", f"{site.url}/staging")
    ann.fill(["mug"])
    site.announce("order.created", woo_order(["mug"], ANN))
    assert rows(shop, "select id from orders union select id from baskets") == []
    assert "address has changed" in admin.settings()
    assert "This server belongs to" in admin.settings(code=site.code)


def test_deleting_the_plugin_leaves_nothing_behind(wordpress):
    wordpress.run("deactivate_plugins('shopplug/shopplug.php'); uninstall();")
    assert wordpress.run(KEYS) == wordpress.run(WEBHOOKS) == []
    assert not wordpress.run("""global $wpdb; return [
        ...$wpdb->get_col("SHOW TABLES LIKE '%shopplug%'"),
        ...$wpdb->get_col("SELECT 1 FROM wp_options WHERE option_name LIKE 'shopplug%'")
    ];""")


def test_products_carry_the_price_that_shoppers_see(wordpress, shop):
    body = wordpress.run(
        """return apply_filters('woocommerce_rest_prepare_product_object',
            new \\WP_REST_Response($given), new \\WC_Product())->data;""",
        woo_product("belt", "55"),
    )
    wordpress.announce("product.updated", body)
    belt = shop.product("sku-belt")
    assert (belt.price, belt.regular_price) == (66, 78)


@pytest.mark.parametrize(("size", "has_button"), [("small", True), ("", False)])
def test_a_variation_of_any_size_is_not_added_from_a_card(site, shop, size, has_button):
    body = site.run(
        """$product = new \\WC_Product();
        $product->meta['attributes'] = ['attribute_size' => $given[1]];
        return complete_product(new \\WP_REST_Response($given[0]), $product)->data;""",
        [woo_product("red", type="variation", parent_id=number("mug")), size],
    )
    site.announce("product.updated", body)
    html = requests.get(f"{site.server}/shopplug/panel").text
    assert f'data-product="{number("mug")}"' in html
    assert (f'data-cart-id="{number("red")}"' in html) == has_button


def test_only_a_signed_in_customer_is_given_a_token(site, ann, shop):
    assert "shopplug-customer" not in ann.page()
    ann.sign_in("ann")
    token = re.search('shopplug-customer" content="([^"]*)', ann.page())[1]
    assert signing.customer_of(shop.settings.secret, token) == "2"


def test_panels_go_where_the_merchant_chooses(ann, admin):
    assert '<shopplug-panel product="1"' in ann.page("?p=1")
    assert "<shopplug-panel basket" in ann.page("?cart")
    assert re.search(r"<script[^>]*data-shopplug-src=[^>]*widget\.js", ann.page())
    assert "data-consent" not in ann.page()
    admin.settings(product="off", cart="off", reminders="off", measure="always")
    assert "<shopplug-panel" not in ann.page("?p=1") + ann.page("?cart")
    assert "shopplug_consent" not in ann.page("?checkout")
    assert 'data-consent="true"' in ann.page()


@pytest.mark.parametrize(
    ("content", "tag"),
    [
        ("[shopplug basket count=3]", 'basket="" count="3"'),
        ("[shopplug product=7 onclick=x title='\"&']", 'title="&quot;&amp;"'),
        ('<!-- wp:shopplug/panel {"kind":"new"} /-->', 'kind="new" placement="page"'),
    ],
)
def test_the_shortcode_and_the_block_give_a_panel(wordpress, content, tag):
    html = wordpress.run("return do_shortcode(do_blocks($given));", content)
    assert tag in html
    assert "onclick" not in html


def test_related_products_give_way_only_while_there_are_cards(site, shop, page):
    site.announce("product.created", woo_product("cup", id=1))
    shop.train()
    page.goto(f"{site.url}/?p=1")
    expect(page.locator("[data-source]")).to_have_count(3)
    expect(page.get_by_text("Related products")).to_be_hidden()
    site.outage = 502
    page.goto(f"{site.url}/?p=1&again")
    page.locator("shopplug-panel").evaluate("panel => panel.setAttribute('count', 5)")
    expect(page.get_by_text("Related products")).to_be_visible()
