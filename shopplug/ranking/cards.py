"""From a query to a panel's cards: pins, then the method, then filling."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from shopplug.phrases import reason
from shopplug.product import Product
from shopplug.ranking import lists, personal, text_and_associations
from shopplug.ranking.blend import blend
from shopplug.ranking.catalogue_index import CatalogueIndex
from shopplug.ranking.context import Candidate, Context, Method, because, context_of
from shopplug.ranking.filling import filling, fittest
from shopplug.ranking.merchandising import PanelRules
from shopplug.ranking.query import Query
from shopplug.ranking.snapshot import Snapshot
from shopplug.ranking.suitability import varied
from shopplug.recommendation import Recommendation

_KINDS: dict[str, Method] = {
    "similar": blend,
    "bought_together": blend,
    "replacement": blend,
    "bestsellers": lists.bestsellers,
    "trending": lists.trending,
    "new": lists.new,
    "recently_viewed": lists.recently_viewed,
    "for_you": personal.for_you,
    "buy_again": personal.buy_again,
}
_METHODS: dict[str, Method] = {
    "blend": blend,
    "popularity": lists.popularity,
    "same_category": lists.same_category,
    "hand_picked": lambda context: (),
    **text_and_associations.FOR_PRODUCTS,
    **text_and_associations.FOR_BASKETS,
}
#: How far down the ranking boosts reach, and the free-shipping nudge.
_BOOST_DEPTH, _NUDGE_DEPTH = 100, 24
_NUDGE = 4
_PINNED, _FREE_SHIPPING = because("pinned"), because("free_shipping")


def cards(snapshot: Snapshot, query: Query) -> list[Recommendation]:
    context = context_of(snapshot, query)
    rules = context.rules
    found = _candidates(context)
    if rules.boosts or context.shipping_gap:
        found = _boosted(context, found, rules)
    if rules.offers:
        found = _with_offers(context, found)
    pins = _pins(context, rules) if rules.pins else {}
    if pins:
        pinned = [(number, math.inf, _PINNED) for number in pins]
        found = chain(pinned, (one for one in found if one[0] not in pins))
    if rules.caps:
        found = _capped(snapshot.index, found, rules)
    chosen = list(islice(found, query.n))

    whys = [why(number) for number, _, why in chosen]
    said = dict.fromkeys(whys, ("", ""))
    named = [seed for _, seed in said if seed is not None]
    numbers = [one[0] for one in chosen] + named
    products = dict(zip(numbers, snapshot.products(numbers), strict=True)) | pins
    words = snapshot.words
    for source, seed in said:
        name = (
            "" if seed is None else products[seed].name or words["panel.this_product"]
        )
        said[source, seed] = reason(words, source, name), name
    # Stages score on scales of their own; the panel's scores only ever fall.
    ceiling = next((one[1] for one in chosen if one[1] != math.inf), 0.0) + 1
    panel = []
    for (number, score, _), why in zip(chosen, whys, strict=True):
        if score < ceiling:
            ceiling = float(score)
        panel.append(Recommendation(products[number], ceiling, why[0], *said[why]))
    return panel


def _candidates(context: Context) -> Iterator[Candidate]:
    query, settings = context.query, context.snapshot.settings
    name = query.method or (settings.basket_method if query.basket else settings.method)
    if query.kind != "auto" and name != "hand_picked":
        method = _KINDS[query.kind]
    elif query.basket and name in text_and_associations.FOR_PRODUCTS:
        method = text_and_associations.aggregated(_METHODS[name])
    else:
        method = _METHODS[name]
    found = method(context)
    if query.fill and name != "hand_picked":
        found = chain(found, filling(context))
    eligible = _eligible(context, found)
    return varied(context, eligible) if method is blend else eligible


def _eligible(context: Context, found: Iterable[Candidate]) -> Iterator[Candidate]:
    seen, allowed = set(context.left_out), context.rules.allowed.item
    # What the visitor has just looked at is shown only if nothing else is left.
    put_off = set(context.earlier) if context.query.kind == "auto" else ()
    late = []
    for candidate in found:
        number = candidate[0]
        if number not in seen and allowed(number):
            seen.add(number)
            if number in put_off:
                late.append(candidate)
            else:
                yield candidate
    yield from late


def _with_offers(context: Context, found: Iterator[Candidate]) -> Iterator[Candidate]:
    """Each offer's best products first: the method's choice, then those that fit."""
    first = list(islice(found, context.query.n + _BOOST_DEPTH))
    offered = dict[int, Candidate]()
    for _, targets, most, seed in context.rules.offers:
        ranked = chain(
            (one[0] for one in first if targets[one[0]]), fittest(context, targets)
        )
        fresh = (n for n in ranked if n not in offered and n not in context.left_out)
        for number in islice(fresh, most):
            offered[number] = number, math.inf, because("goes_with", seed)
    return chain(
        offered.values(), (one for one in chain(first, found) if one[0] not in offered)
    )


def _pins(context: Context, rules: PanelRules) -> dict[int, Product]:
    """Pinned products that may be shown, each as its card should show it."""
    index, pins = context.snapshot.index, dict[int, Product]()
    for pinned_id in rules.pins:
        number = index.number(pinned_id)
        if (
            number is None
            or number in context.left_out
            or not (index.eligible[number] and rules.lets_pin(number))
        ):
            continue
        (product,) = context.snapshot.products([number])
        if variant := product.variant(pinned_id):
            if not variant.available or variant.hidden:
                continue
            product = replace(
                product,
                name=variant.name,
                variants=(variant,),
                url=variant.url,
                image=variant.image,
                price=variant.price,
                cart_id=variant.cart_id or variant.id,
            )
        pins.setdefault(number, product)
        if len(pins) == context.query.n:
            break
    return pins


def _boosted(
    context: Context, found: Iterator[Candidate], rules: PanelRules
) -> Iterator[Candidate]:
    """A boost of 10 moves a product from place 30 to place 3, under any method."""
    depth = context.query.n + (_BOOST_DEPTH if rules.boosts else _NUDGE_DEPTH)
    first = list(islice(found, depth))
    numbers = [one[0] for one in first]
    places = [float(place) for place in range(1, len(first) + 1)]
    for targets, times in rules.boosts:
        for at in targets.take(numbers).nonzero()[0].tolist():
            places[at] /= times
    if context.shipping_gap:
        gap, most = context.shipping_gap
        for at, price in enumerate(
            context.snapshot.index.price[numbers[:_NUDGE_DEPTH]].tolist()
        ):
            if gap - 1e-9 <= price <= most:
                places[at] /= _NUDGE
                first[at] = (*first[at][:2], _FREE_SHIPPING)
    order = sorted(range(len(first)), key=places.__getitem__)
    return chain((first[at] for at in order), found)


def _capped(
    index: CatalogueIndex, found: Iterable[Candidate], rules: PanelRules
) -> Iterator[Candidate]:
    shown = Counter[tuple[int, int]]()
    for candidate in found:
        number, _, why = candidate
        brand = index.tags.item(0, number)
        caps = [
            (at, most)
            for at, (of, most) in enumerate(rules.caps)
            if brand and of[number]
        ]
        if why is _PINNED or all(shown[at, brand] < most for at, most in caps):
            shown.update((at, brand) for at, _ in caps)
            yield candidate
