"""What a webhook leaves out, filled in from the catalogue."""

from shopplug.importers.payloads import Payload, text
from shopplug.importers.shopify_json import number_in, variant_key
from shopplug.product import Product
from shopplug.shop import Shop


def whole_product(shop: Shop, product: Product, payload: Payload) -> Product:
    """With the variants after the first 100, and without false news of no stock."""
    stored = shop.product(product.aliases[0]) or shop.product(product.id)
    if stored is None or not product.variants:
        return product
    # A catalogue from a product CSV has a variant under its key, not its number.
    before = {n: one for one in stored.variants for n in (*one.aliases, one.id)}
    variants, named = [], set()
    for variant, body in zip(product.variants, payload["variants"], strict=True):
        old = before.get(variant.id) or before.get(variant.aliases[-1])
        is_unclear = variant.none_counted and "inventory_management" not in body
        if old and old.none_counted and is_unclear:
            variant = _as_available_as(variant, old)
        variants.append(variant)
        named |= {variant.id, old and old.id}
    gids = payload.get("variant_gids") or ()
    listed = {number_in(one["admin_graphql_api_id"]) for one in gids}
    if len(listed) > len(variants):
        variants += [
            Product(old.id)
            for old in stored.variants
            if old.id not in named and (old.id in listed or not old.id.isdecimal())
        ]
    return product.revised(variants=variants)


def _as_available_as(variant: Product, old: Product) -> Product:
    """Webhooks do not say whether stock is tracked, so only a fall to 0 is news."""
    if variant.id != old.id:
        return variant.revised(available=old.available)
    return Product(**{n: getattr(variant, n) for n in variant.given - {"available"}})


def known_lines(shop: Shop, payload: Payload) -> Payload:
    """A product CSV holds no numbers, so a line without a SKU is found by its title."""
    # Here, so that a worker which takes no webhooks does not load the importers.
    from shopplug.importers.matching import by_name

    items = [dict(item) for item in payload.get("line_items") or ()]
    unknown = [
        item
        for item in items
        if item.get("product_id")
        and not (item.get("variant_id") and shop.product(item["variant_id"]))
    ]
    nameless = [
        Product(item["product_id"], _name(item), aliases=(text(item, "sku"),))
        for item in unknown
        if not shop.product(item["product_id"])
    ]
    found = by_name(shop.store, nameless)
    for item in unknown:
        number = text(item, "product_id")
        if product := shop.product(found.get(number, number)):
            chosen = text(item, "variant_title") or _name(item).removeprefix(
                product.name
            ).removeprefix(" - ")
            variant = product.variant(variant_key(product.id, chosen.split(" / ")))
            item["product_id"] = product.id
            item["variant_id"] = variant.id if variant else item.get("variant_id")
    return {**payload, "line_items": items}


def _name(item: Payload) -> str:
    """A cart's title ends with the variant's. A checkout's and an order's do not."""
    return text(item, "title") or text(item, "name")
