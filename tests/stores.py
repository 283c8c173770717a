"""Stand-ins for Shopify and WooCommerce: their payloads, webhooks and APIs."""

import base64
import hmac
import json
import os
import time
import zlib
from datetime import UTC, datetime
from urllib.parse import quote

import requests
from werkzeug import Request, Response

from shopplug import Shop

WEBHOOK_SECRET = "a webhook secret for tests only"


def number(code):
    return zlib.crc32(code.encode())


def iso(ago=0, zone="Z"):
    when = datetime.fromtimestamp(time.time() - ago, UTC)
    return when.replace(tzinfo=None).isoformat() + zone


def rows(shop, sql):
    return shop.store.db.conn.execute(sql).fetchall()


def on_sale(shop):
    return {one.id for one in shop.products() if one.available and not one.hidden}


def later(shop):
    return Shop(shop.path, clock=lambda: time.time() + 7200)


def reminded(shop):
    """The emails that go out two hours from now."""
    from shopplug.reminders import remind

    sent = []
    remind(later(shop), send=sent.append)
    return sent


def shopify_product(code, price="5.00", stock=3, ago=0, **more):
    variant = {
        "id": number(code) + 1,
        "sku": f"sku-{code}",
        "title": "Default Title",
        "price": price,
        "inventory_policy": "deny",
        "inventory_quantity": stock,
    }
    return {
        "id": number(code),
        "handle": code,
        "title": code.title(),
        "status": "active",
        "published_at": iso(9999),
        "updated_at": iso(ago),
        "variants": [variant],
        **more,
    }


def shopify_lines(codes):
    return [
        {
            "product_id": number(c),
            "variant_id": number(c) + 1,
            "quantity": 1,
            "price": "5",
        }
        for c in codes
    ]


def shopify_checkout(codes, email, consent, ago=0, **more):
    return {
        "token": "checkout-1",
        "cart_token": "cart-1",
        "email": email,
        "buyer_accepts_marketing": consent,
        "updated_at": iso(ago),
        "completed_at": None,
        "abandoned_checkout_url": "https://shop.example/checkouts/1/recover?key=k",
        "line_items": shopify_lines(codes),
        **more,
    }


def shopify_order(codes, email, **more):
    return {
        "id": 450789469,
        "name": "#1001",
        "email": email,
        "created_at": iso(),
        "cancelled_at": None,
        "financial_status": "paid",
        "cart_token": "cart-1",
        "total_price": "10.00",
        "line_items": shopify_lines(codes),
        **more,
    }


def woo_product(code, price="5.00", stock=3, ago=0, **more):
    return {
        "id": number(code),
        "name": code.title(),
        "sku": f"sku-{code}",
        "type": "simple",
        "status": "publish",
        "price": price,
        "stock_status": "instock" if stock else "outofstock",
        "date_modified_gmt": iso(ago, ""),
        **more,
    }


def woo_order(codes, email, id=1001, **more):
    return {
        "id": id,
        "number": str(id),
        "status": "processing",
        "date_created_gmt": iso(zone=""),
        "total": "10.00",
        "billing": {"email": email},
        "line_items": [{"product_id": number(c), "quantity": 1} for c in codes],
        **more,
    }


class Webhooks:
    """Delivers as a platform does, and remembers what it sent."""

    def __init__(self, url, platform):
        self.url, self.platform = f"{url}/shopplug/webhooks/{platform}", platform
        self.sent = []

    def __call__(self, topic, payload, secret=WEBHOOK_SECRET, id=None, **headers):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        signature = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
        names = {
            "shopify": "X-Shopify-Topic X-Shopify-Hmac-Sha256 X-Shopify-Webhook-Id",
            "woocommerce": "X-WC-Webhook-Topic X-WC-Webhook-Signature "
            "X-WC-Webhook-Delivery-ID",
        }[self.platform].split()
        values = (topic, signature.decode(), id or os.urandom(8).hex())
        headers |= dict(zip(names, values, strict=True))
        self.sent.append((topic, payload))
        return requests.post(self.url, body, headers=headers, timeout=30).status_code


class Store:
    """Serves products.json, a feed and the WooCommerce API, with planted troubles."""

    def __init__(self):
        self.products, self.orders, self.variations = [], [], {}
        self.feed = b""
        #: What /wp-json/ answers where permalinks are "Plain".
        self.plain = None
        #: By the request's number, from 1: a Response, or a function to call first.
        self.troubles = {}
        self.requests, self.nonces = [], set()

    @Request.application
    def __call__(self, request):
        self.requests.append(request)
        trouble = self.troubles.get(len(self.requests))
        if isinstance(trouble, Response):
            return trouble
        if trouble:
            trouble()
        if request.path == "/products.json":
            return self._json({"products": self._page(request, self.products, "limit")})
        if request.path == "/meta.json":
            return self._json({"currency": "SEK"})
        if request.path == "/feed.xml":
            return Response(self.feed)
        path = request.path
        if self.plain:
            path = path.removeprefix("/index.php")
            if request.args.get("rest_route") != path.removeprefix("/wp-json"):
                return self.plain
        if not path.startswith("/wp-json/wc/v3/"):
            return Response(status=404)
        if not self._may_read(request):
            return Response(status=401)
        match path.split("/")[4:]:
            case ["data", "currencies", "current"]:
                return self._json({"code": "DKK"})
            case ["products", parent, "variations"]:
                everything = self.variations[int(parent)]
            case [kind]:
                everything = getattr(self, kind)
        response = self._json(self._page(request, everything, "per_page"))
        pages = -(-len(everything) // int(request.args["per_page"]))
        response.headers["X-WP-TotalPages"] = pages
        return response

    def _may_read(self, request):
        """Over plain HTTP WooCommerce takes OAuth 1.0a alone, and each nonce once."""
        given = request.args.to_dict()
        if request.is_secure:
            basic = request.authorization and request.authorization.password
            return "cs_test" in (basic, given.get("consumer_secret"))
        signature, nonce = given.pop("oauth_signature", ""), given.get("oauth_nonce")
        query = "&".join(f"{k}={quote(v, '')}" for k, v in sorted(given.items()))
        base = f"GET&{quote(request.base_url, '')}&{quote(query, '')}"
        expected = base64.b64encode(hmac.digest(b"cs_test&", base.encode(), "sha256"))
        fresh = nonce not in self.nonces
        self.nonces.add(nonce)
        return fresh and signature == expected.decode()

    def _page(self, request, everything, size):
        size, page = int(request.args[size]), int(request.args["page"])
        return everything[(page - 1) * size : page * size]

    def _json(self, value):
        return Response(json.dumps(value), mimetype="application/json")
