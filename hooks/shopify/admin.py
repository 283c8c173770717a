"""Shopify's Admin GraphQL API: products, orders, and the webhooks' upkeep.

Its nodes are put into the shape of webhook bodies, so that one reader serves both.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from importlib.resources import files
from time import sleep
from typing import Any
from urllib.parse import urlsplit

from shopplug.history import Order
from shopplug.hooks.fetching import Fetcher, SyncError
from shopplug.hooks.shopify.webhooks import NEEDED
from shopplug.hooks.source import Source
from shopplug.importers import shopify_json
from shopplug.importers.payloads import Payload, translation
from shopplug.importers.shopify_json import number_in
from shopplug.product import Product
from shopplug.settings import Settings

#: Shopify answers a retired version with its oldest supported one.
VERSION = "2026-10"
_THROTTLED_TRIES = 8
_ADVICE = (
    "SYNC_URL must be the store's myshopify.com address, and the app must be "
    "installed there with the scopes in the manual."
)


class ShopifyAdmin(Source):
    numbered = True

    def __init__(self, settings: Settings, fetcher: Fetcher) -> None:
        super().__init__()
        parts = urlsplit(settings.sync_url)
        self.root, self.fetcher = f"{parts.scheme}://{parts.netloc}/admin", fetcher
        self.given = settings
        self.queries = files(__package__).joinpath("admin.graphql").read_text("utf-8")

    def products(self) -> Iterator[list[Product]]:
        for nodes in self._pages("Products", "products"):
            yield self.each(self._product, nodes)

    @translation("a Shopify product")
    def _product(self, node: Payload) -> Product:
        variants = self._all(node, "variants", "MoreVariants", "product")
        body = _product_body(node, variants)
        return shopify_json.product(body, currency=self._shop["currencyCode"])

    def orders(self, since: float | None) -> Iterator[list[Order]]:
        after = since and datetime.fromtimestamp(since, UTC)
        changed = f"updated_at:>'{after:%Y-%m-%dT%H:%M:%SZ}'" if after else None
        for nodes in self._pages("Orders", "orders", changed=changed):
            yield self.each(self._order, [one for one in nodes if not one["test"]])

    @translation("a Shopify order")
    def _order(self, node: Payload) -> Order:
        lines = self._all(node, "lineItems", "MoreLines", "order")
        return shopify_json.order(_order_body(node, lines))

    def settings(self) -> dict[str, str]:
        names = {"shop_name": "name", "currency": "currencyCode"}
        names["timezone"] = "ianaTimezone"
        return {ours: self._shop[theirs] for ours, theirs in names.items()}

    def mend_webhooks(self) -> None:
        """Shopify deletes one that has failed for four hours."""
        # An app's webhooks are signed with its secret, so they need that to be checked.
        if not (self.given.shopify_client_secret and self.given.public_url):
            return
        uri = f"{self.given.endpoints_url}/webhooks/shopify"
        pages = self._pages("Webhooks", "webhookSubscriptions", uri=uri)
        present = {node["topic"] for nodes in pages for node in nodes}
        for topic in (one.upper().replace("/", "_") for one in NEEDED):
            if topic not in present:
                made = self._ask("Subscribe", topic=topic, uri=uri)
                for error in made["webhookSubscriptionCreate"]["userErrors"]:
                    raise SyncError(f"Shopify refused {topic}: {error['message']}")

    @cached_property
    def _shop(self) -> Payload:
        return self._ask("Shop")["shop"]

    @cached_property
    def _token(self) -> str:
        """It lasts a day, so each sync asks for its own."""
        if self.given.shopify_token:
            return self.given.shopify_token
        form = {
            "grant_type": "client_credentials",
            "client_id": self.given.shopify_client_id,
            "client_secret": self.given.shopify_client_secret,
        }
        match self._post("oauth/access_token", data=form):
            case {"access_token": str(token)}:
                return token
        raise SyncError(f"Shopify gave no access token. {_ADVICE}")

    def _all(self, node: Payload, key: str, query: str, holder: str) -> list[Any]:
        """A node's whole list, of which it came with the first page."""
        first, info = node[key]["nodes"], node[key]["pageInfo"]
        if not info["hasNextPage"]:
            return first
        pages = self._pages(query, holder, key, id=node["id"], after=info["endCursor"])
        return first + [one for page in pages for one in page]

    def _pages(self, query: str, *path: str, **variables: Any) -> Iterator[list[Any]]:
        while True:
            page: Any = self._ask(query, **variables)
            for key in path:
                page = page[key]
            yield page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            if page["pageInfo"]["endCursor"] == variables.get("after"):
                raise SyncError(f"{self.root} gives the same page again and again.")
            variables["after"] = page["pageInfo"]["endCursor"]

    def _ask(self, query: str, **variables: Any) -> Payload:
        body = {"query": self.queries, "operationName": query, "variables": variables}
        headers = {"X-Shopify-Access-Token": self._token}
        for _ in range(_THROTTLED_TRIES):
            reply = self._post(
                f"api/{VERSION}/graphql.json", json=body, headers=headers
            )
            # Some plans keep buyers from apps. The rest of the order is given.
            errors = [
                one
                for one in reply.get("errors", ())
                if {"email", "customer"}.isdisjoint(one.get("path") or ())
            ]
            if not errors and reply.get("data"):
                return reply["data"]
            error: Payload = errors[0] if errors else {"message": "Nothing."}
            if error.get("extensions", {}).get("code") != "THROTTLED":
                raise SyncError(f"Shopify answered: {error['message']} {_ADVICE}")
            sleep(_refill(reply.get("extensions", {}).get("cost")))
        raise SyncError("Shopify keeps throttling this app. Try again later.")

    def _post(self, path: str, **request: Any) -> Payload:
        try:
            reply = self.fetcher.submit(f"{self.root}/{path}", **request).json()
        except SyncError as error:
            if error.status and 300 <= error.status < 429:
                raise SyncError(f"{error} {_ADVICE}") from None
            raise
        if not isinstance(reply, dict) or isinstance(reply.get("errors"), str):
            raise SyncError(f"{self.root} answered {reply!s:.200}. {_ADVICE}")
        return reply


def _refill(cost: Payload | None) -> float:
    """Seconds until the app has the points for its query."""
    if not cost:
        return 2
    budget = cost["throttleStatus"]
    lacking = cost["requestedQueryCost"] - budget["currentlyAvailable"]
    return min(max(lacking / budget["restoreRate"], 1), 30)


def _product_body(node: Payload, variants: list[Payload]) -> Payload:
    return {
        "id": number_in(node["id"]),
        **{
            name: node[name] for name in ("handle", "title", "vendor", "tags", "status")
        },
        "body_html": node["descriptionHtml"],
        "product_type": node["productType"],
        "published_at": node["publishedAt"],
        "updated_at": node["updatedAt"],
        "image": _picture(node["featuredMedia"]),
        "options": [{"name": x["name"]} for x in variants[0]["selectedOptions"]],
        "variants": [_variant_body(one) for one in variants],
    }


def _variant_body(node: Payload) -> Payload:
    options = enumerate(node["selectedOptions"], 1)
    return {
        "id": number_in(node["id"]),
        **{name: node[name] for name in ("sku", "barcode", "price")},
        **{f"option{place}": one["value"] for place, one in options},
        "compare_at_price": node["compareAtPrice"],
        "available": node["availableForSale"],
        "inventory_management": node["inventoryItem"]["tracked"],
        "inventory_quantity": node["inventoryQuantity"],
        "inventory_policy": node["inventoryPolicy"],
        "featured_image": _picture(next(iter(node["media"]["nodes"]), None)),
    }


def _picture(media: Payload | None) -> Payload:
    image = ((media or {}).get("preview") or {}).get("image") or {}
    return {"src": image.get("url")}


def _customer_body(node: Payload) -> Payload:
    address = node.get("defaultEmailAddress") or {}
    return {"id": number_in(node["id"]), "email": address.get("emailAddress")}


def _order_body(node: Payload, lines: list[Payload]) -> Payload:
    return {
        "name": node["name"],
        "email": node["email"],
        "customer": node["customer"] and _customer_body(node["customer"]),
        "source_name": node["sourceName"],
        "created_at": node["createdAt"],
        "updated_at": node["updatedAt"],
        "cancelled_at": node["cancelledAt"],
        "financial_status": node["displayFinancialStatus"],
        "currency": node["currencyCode"],
        "total_price": node["totalPriceSet"]["shopMoney"]["amount"],
        "current_total_price": node["currentTotalPriceSet"]["shopMoney"]["amount"],
        "line_items": [
            {
                **{name: line[name] for name in ("name", "sku", "quantity")},
                "current_quantity": line["currentQuantity"],
                "product_id": line["product"] and number_in(line["product"]["id"]),
                "variant_id": line["variant"] and number_in(line["variant"]["id"]),
                "price": line["originalUnitPriceSet"]["shopMoney"]["amount"],
                "properties": [
                    {"name": one["key"], "value": one["value"]}
                    for one in line["customAttributes"]
                ],
            }
            for line in lines
        ],
    }
