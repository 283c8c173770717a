"""Tying order lines to products, whichever of the two came first.

A line that names a product the shop does not know leaves a placeholder. While there
is no catalogue, placeholders are the products. Once there is one they are withdrawn,
and each catalogue that arrives is searched for them.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial

from shopplug.batches import in_batches, in_families
from shopplug.importers.reading import Mention
from shopplug.importers.words import category_fields
from shopplug.model.not_merchandise import cause
from shopplug.product import Product
from shopplug.records import ProductsMatched, ProductsSaved
from shopplug.store import Store, catalogue
from shopplug.store.catalogue import Label

#: What stands between a title and the options of a variant.
_JOINT = re.compile(r" [-/|] | \(|, ")
_SIZE = re.compile(
    r"(?i)\d?x*[sml]|small|medium|large|\$?\d+([.,]\d+)?\s?[a-z]{0,2}|.* / .*"
)
#: Lines of a till that name no product.
_BOOKINGS = ("discount", "manual", "adjustment")
_PLAIN = str.maketrans("–—‘’“”", "--''\"\"")


def remember(store: Store, unknown: Collection[Mention]) -> None:
    """Keep what order lines say of products that the shop does not know."""
    with store.read() as db:
        withdrawn = catalogue.count(db) > 0
    named = [one for one in unknown if one.name or (withdrawn and one.sku)]
    products = _placeholders(named, {} if withdrawn else _titles_of_variants(named))
    products = [one.revised(withdrawn=withdrawn) for one in products]
    save = partial(ProductsSaved, at=store.clock(), source="order lines")
    store.record((save(products=some) for some in in_families(products)), wait=True)


def match_placeholders(store: Store, new: Sequence[Product] | None = None) -> int:
    """Match placeholders to the catalogue; give how many were.

    If only `new` has changed and none of them fits, the catalogue is not read.
    """
    with store.read() as db:
        waiting = catalogue.placeholders(db)
        if waiting and new is not None:
            given = [one for product in new for one in (product, *product.variants)]
            near = _Finder(Label("?", True, x.name, [x.id, *x.aliases]) for x in given)
            waiting = [one for one in waiting if near.find(one)]
        finder = _Finder(catalogue.labels(db) if waiting else ())
    pairs, now = finder.pairs(waiting), store.clock()
    matched = (ProductsMatched(at=now, pairs=x) for x in in_batches(pairs, 100))
    return store.record(matched, wait=True)


def by_name(store: Store, unknown: Sequence[Product]) -> dict[str, str]:
    """The products that live lines mean by their names. Their ids are then known."""
    with store.read() as db:
        pairs = _Finder(catalogue.labels(db) if unknown else ()).pairs(unknown)
    if pairs:
        store.record(ProductsMatched(at=store.clock(), pairs=pairs))
    return dict(pairs)


def _placeholders(mentions: list[Mention], titles: dict[str, str]) -> list[Product]:
    products = {title: Product(title, title) for title in titles.values()}
    for one in mentions:
        products[one.id] = Product(
            one.id,
            one.name,
            brand=one.brand,
            price=one.price,
            currency=one.currency,
            parent=titles.get(one.name),
            hidden=one.name.lower() in _BOOKINGS or bool(cause(one.name, "", "")),
            aliases=(one.sku,) if one.sku != one.id else (),
            category=category_fields(one.category)["category"],
        )
    return list(products.values())


def _titles_of_variants(mentions: list[Mention]) -> dict[str, str]:
    """`Hoodie - S` is a variant of `Hoodie`, but `Acme - Kettle` is a product.

    An ending is taken for options if it looks like a size or follows several titles.
    """
    endings = defaultdict(set)
    for mention in mentions:
        title, _, ending = mention.name[:255].rpartition(" - ")
        if title:
            endings[ending].add(title)
    return {
        f"{title} - {ending}": title
        for ending, titles in sorted(endings.items())
        if len(titles) > 2 or _SIZE.fullmatch(ending)
        for title in sorted(titles)
    }


def _key(text: str) -> str:
    return " ".join(text.translate(_PLAIN).casefold().split())


class _Finder:
    def __init__(self, labels: Iterable[Label]) -> None:
        self.ids: dict[str, dict[str, bool]] = defaultdict(dict)
        self.titles: dict[str, dict[str, bool]] = defaultdict(dict)
        for label in labels:
            for some_id in label.ids:
                self.ids[_key(some_id)][label.product_id] = label.eligible
            if label.name:
                self.titles[_key(label.name)][label.product_id] = label.eligible

    def pairs(self, lines: Iterable[Product]) -> list[tuple[str, str]]:
        return [(one.id, found) for one in lines if (found := self.find(one))]

    def find(self, line: Product) -> str | None:
        """By SKU, else by exact title, else by the longest title that starts it."""
        title = _key(line.name[:500])
        starts = [title[: joint.start()] for joint in _JOINT.finditer(title)]
        tries = [self.ids.get(_key(some_id)) for some_id in (line.id, *line.aliases)]
        tries += [self.titles.get(one) for one in (title, *reversed(starts))]
        found = next(filter(None, tries), {})
        # Of namesakes, the one still on sale is meant; of several, none can be told.
        best = [one for one, eligible in found.items() if eligible] or list(found)
        return best[0] if len(best) == 1 else None
