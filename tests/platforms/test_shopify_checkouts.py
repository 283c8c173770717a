"""Shopify's trial orders, and its record of a customer's consent."""

import pytest
from stores import iso, reminded, rows, shopify_checkout, shopify_order, shopify_product

ANN = "ann@example.com"


def test_a_trial_order_is_no_sale_and_leaves_its_number_free(shop, shopify):
    shopify("products/create", shopify_product("mug"))
    shopify("checkouts/update", shopify_checkout(["mug"], ANN, True))
    shopify("orders/create", shopify_order(["mug"], ANN, test=True))
    assert not (shop.orders() or reminded(shop))
    shopify("orders/create", shopify_order(["mug"], ANN, test=False))
    assert rows(shop, "select id, cancelled from orders") == [("1001", 0)]


def consent(shopify, state, ago):
    body = {"customer_id": 1, "email_address": ANN}
    body["email_marketing_consent"] = {"state": state, "consent_updated_at": iso(ago)}
    assert shopify("customers_email_marketing_consent/update", body) == 200


@pytest.mark.parametrize("state", ["pending", "unsubscribed"])
@pytest.mark.parametrize("is_late", [False, True])
def test_no_tick_overrules_the_customers_record(shop, shopify, state, is_late):
    shopify("products/create", shopify_product("mug"))
    steps = [
        lambda: consent(shopify, state, 60),
        lambda: shopify("checkouts/update", shopify_checkout(["mug"], ANN, True, 30)),
    ]
    for step in reversed(steps) if is_late else steps:
        step()
    assert not reminded(shop)
    consent(shopify, "subscribed", 10)
    consent(shopify, state, 50)
    assert [email.to for email in reminded(shop)] == [ANN]
