"""Shopify's Admin API: orders, the upkeep of webhooks, and its errors."""

import pytest
from shopify_store import RANGE, api, gid, money, page, webhook_body  # noqa: F401
from stores import iso, number, on_sale

from shopplug import Order, Shop, ShopPlugError
from shopplug.hooks.shopify.webhooks import NEEDED
from shopplug.hooks.sync import sync

# ruff: noqa: F811


def test_the_api_brings_orders_but_no_trials(api, shop):
    line = {"name": "Mug", "sku": None, "quantity": 2, "currentQuantity": 1}
    line |= {"originalUnitPriceSet": money("9.00"), "customAttributes": []}
    line |= {"product": {"id": gid("Product", number("mug"))}, "variant": None}
    api.lines = [line] * 7
    api.orders = [
        {
            "id": gid("Order", n),
            "name": f"#{n}",
            "email": "ann@example.com",
            "test": n == 2,
            "createdAt": iso(99),
            "updatedAt": iso(9),
            "cancelledAt": None,
            "totalPriceSet": money("126"),
            "currentTotalPriceSet": money("63"),
            "currencyCode": "SEK",
            "sourceName": "web",
            "customer": {
                "id": gid("Customer", 7),
                "defaultEmailAddress": {"emailAddress": "ann@example.com"},
            },
            "displayFinancialStatus": "REFUNDED" if n == 3 else "PAID",
            "lineItems": page(api.lines, 5, None),
        }
        for n in (1, 2, 3)
    ]
    sync(shop)
    assert [(o.id, len(o.lines), o.total, o.cancelled) for o in shop.orders()] == [
        ("1", 7, 63, False),
        ("3", 7, 126, True),
    ]
    assert shop.orders()[0].customer == "7"
    shop.add_orders([Order("0", ["pot"], 1, email="ann@example.com")])
    assert len(shop.recommend(kind="buy_again", customer=7)) == 2
    sync(shop)
    assert any("updated_at:>" in str(one.get("changed")) for one in api.asked)


def test_the_api_makes_the_webhooks_and_puts_back_a_deleted_one(api, shop, shopify):
    sync(shop)
    api.topics.remove("ORDERS_CREATE")
    sync(shop)
    assert len(api.topics) == len(set(api.topics)) == len(NEEDED)
    assert shopify("products/update", webhook_body("pot"), secret="app secret") == 200


def test_throttling_is_waited_out_and_other_errors_hide_nothing(api, shop, monkeypatch):
    monkeypatch.setattr("shopplug.hooks.shopify.admin.sleep", (waits := []).append)
    budget = {"currentlyAvailable": 100, "restoreRate": 100}
    cost = {"requestedQueryCost": 600, "throttleStatus": budget}
    throttled = {"message": "Throttled", "extensions": {"code": "THROTTLED"}}
    api.errors = [{"errors": [throttled], "extensions": {"cost": cost}}]
    sync(shop)
    assert waits == [5]
    api.errors = [{"errors": [{"message": "Access denied for products field."}]}]
    with pytest.raises(ShopPlugError, match="Access denied"):
        sync(shop)
    assert on_sale(shop) == set(RANGE)


def test_a_wrong_app_secret_is_explained_and_never_shown(api, shop, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SHOPIFY_CLIENT_SECRET", "hush")
    with pytest.raises(ShopPlugError, match="myshopify") as raised:
        sync(Shop(shop.path))
    assert "hush" not in str(raised.value)
