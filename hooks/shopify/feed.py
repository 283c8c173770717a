"""A Shopify store's Google feed, under the ids that its other routes give.

The feed's own ids are SKUs or `shopify_US_<product>_<variant>`. The handle and the
variant's number are in each item's link.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from urllib.parse import parse_qs, unquote, urlsplit

from shopplug.hooks.feed import Feed
from shopplug.product import Fields, Product

_NUMBERS = re.compile(r"shopify_[A-Z]+_(\d+)_(\d+)")
_SHARED = {"description", "brand", "category", "subcategory", "keywords", "image"}


class ShopifyFeed(Feed):
    numbered = True

    def products(self) -> Iterator[list[Product]]:
        for items in super().products():
            families = defaultdict(list)
            for item in items:
                found = re.search(r"/products/([^/]+)/?$", urlsplit(item.url).path)
                families[found and unquote(found[1])].append(item)
            # Without a handle there is no number either, which `numbered` would expect.
            others = [one.revised(aliases=()) for one in families.pop(None, [])]
            yield others + [_product(str(h), some) for h, some in families.items()]


def _product(handle: str, items: list[Product]) -> Product:
    first = items[0]
    fields: Fields = {name: getattr(first, name) for name in first.given & _SHARED}
    if numbers := _NUMBERS.fullmatch(first.id):
        fields["aliases"] = (numbers[1],)
    elif re.fullmatch(r"\d{9,}", first.parent or ""):
        fields["aliases"] = (first.parent,)
    # Each title ends with its variant's options.
    places = zip(*(item.name.split() for item in items), strict=False)
    shared = [words[0] for words in takewhile(lambda w: len(set(w)) == 1, places)]
    return Product(
        handle,
        name=" ".join(shared).rstrip(" -/,") or first.name,
        url=f"/products/{handle}",
        price=None,
        available=True,
        variants=tuple(_variant(handle, item) for item in items),
        **fields,
    )


def _variant(handle: str, item: Product) -> Product:
    numbers = _NUMBERS.fullmatch(item.id)
    linked = parse_qs(urlsplit(item.url).query).get("variant", [""])[0]
    number = linked or (numbers[2] if numbers else "")
    own: Fields = {n: getattr(item, n) for n in item.given - _SHARED - {"parent"}}
    return Product(**own).revised(
        id=number or item.id,
        aliases=(item.id, *item.aliases),
        cart_id=number,
        image=item.image,
        url=f"/products/{handle}" + f"?variant={number}" * bool(number),
    )
