"""Stand-ins for a Shopify store, with bodies in the shape of API 2026-04."""

import json

import pytest
from browsing import live
from stores import iso, number, shopify_product
from werkzeug import Request, Response

#: Each product's variants, as an option, a price and a stock. None is not tracked.
RANGE = {
    "mug": [("Default Title", "9.00", None)],
    "apron": [("S", "20.00", 4), ("L", "22.00", 2)],
    "pot": [("Default Title", "30.00", 1)],
}


def gid(kind, id):
    return f"gid://shopify/{kind}/{id}"


def webhook_body(code, variants=None):
    listed = [
        {
            "id": number(code) + 1 + place,
            "sku": None,
            "title": option,
            "option1": option,
            "price": price,
            "inventory_policy": "deny",
            "inventory_quantity": stock or 0,
        }
        for place, (option, price, stock) in enumerate(variants or RANGE[code])
    ]
    gids = [{"admin_graphql_api_id": gid("ProductVariant", v["id"])} for v in listed]
    return shopify_product(code, variants=listed[:100], variant_gids=gids)


def page(nodes, size, after):
    start = int(after or 0)
    info = {"hasNextPage": start + size < len(nodes), "endCursor": str(start + size)}
    return {"nodes": nodes[start : start + size], "pageInfo": info}


def money(amount):
    return {"shopMoney": {"amount": amount}}


class AdminApi:
    """Answers the operations of admin.graphql, with the fields of schema 2026-01."""

    def __init__(self):
        self.range, self.orders, self.topics = dict(RANGE), [], []
        self.errors, self.asked = [], []

    @Request.application
    def __call__(self, request):
        if request.path == "/admin/oauth/access_token":
            is_right = request.form["client_secret"] == "app secret"
            return Response('{"access_token": "today"}', 200 if is_right else 400)
        if request.headers.get("X-Shopify-Access-Token") != "today":
            return Response(status=401)
        name, variables = request.json["operationName"], request.json["variables"]
        assert f" {name}" in request.json["query"]
        self.asked.append(variables)
        if self.errors:
            return Response(json.dumps(self.errors.pop()))
        return Response(json.dumps({"data": getattr(self, name)(**variables)}))

    def Shop(self):
        return {"shop": {"name": "Tea", "currencyCode": "SEK", "ianaTimezone": "UTC"}}

    def Products(self, after=None):
        nodes = [
            {
                **dict.fromkeys(("descriptionHtml", "vendor", "productType"), ""),
                "handle": code,
                "title": code.title(),
                "status": "ACTIVE",
                "publishedAt": iso(999),
                "updatedAt": iso(99),
                "tags": [],
                "id": gid("Product", number(code)),
                "featuredMedia": None,
                "variants": page(self._variants(code), 5, None),
            }
            for code in self.range
        ]
        return {"products": page(nodes, 2, after)}

    def MoreVariants(self, id, after):
        (code,) = (one for one in self.range if gid("Product", number(one)) == id)
        return {"product": {"variants": page(self._variants(code), 80, after)}}

    def _variants(self, code):
        return [
            {
                **dict.fromkeys(("sku", "barcode", "compareAtPrice")),
                "id": gid("ProductVariant", number(code) + 1 + place),
                "price": price,
                "availableForSale": stock != 0,
                "inventoryQuantity": stock or 0,
                "inventoryPolicy": "DENY",
                "inventoryItem": {"tracked": stock is not None},
                "selectedOptions": [{"name": "Size", "value": option}],
                "media": {"nodes": []},
            }
            for place, (option, price, stock) in enumerate(self.range[code])
        ]

    def Orders(self, changed, after=None):
        return {"orders": page(self.orders, 2, after)}

    def MoreLines(self, id, after):
        return {"order": {"lineItems": page(self.lines, 100, after)}}

    def Webhooks(self, uri):
        nodes = [{"topic": topic} for topic in self.topics]
        return {"webhookSubscriptions": page(nodes, 50, None)}

    def Subscribe(self, topic, uri):
        assert uri == "https://recs.shop.example/shopplug/webhooks/shopify"
        self.topics.append(topic)
        return {"webhookSubscriptionCreate": {"userErrors": []}}


@pytest.fixture
def api(shop, monkeypatch):
    monkeypatch.setenv("SHOPPLUG_SHOPIFY_CLIENT_ID", "app")
    monkeypatch.setenv("SHOPPLUG_SHOPIFY_CLIENT_SECRET", "app secret")
    with live(api := AdminApi()) as url:
        shop.configure(platform="shopify", sync_url=url)
        yield api
