"""The panels that are about the customer, rather than about a product."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from shopplug.ranking import lists
from shopplug.ranking.blend import blend
from shopplug.ranking.context import Candidate, Context, Why
from shopplug.ranking.customer import Customer
from shopplug.ranking.query import Query

#: So many of their latest purchases stand for a customer whom training never saw.
_LATEST = 5


def for_you(context: Context) -> Iterator[Candidate]:
    query, known = context.query, context.query.known
    if known:
        why = _why(context, known)
        yield from ((number, score, why) for number, score in known.ranked())
        latest = list(dict.fromkeys(known.past.products[-_LATEST:].tolist()))
        as_basket = query._replace(kind="auto", basket=True, known=None)
        yield from _blend(replace(context, seeds=latest, earlier=[]), as_basket)
    yield from _blend(context, query._replace(kind="auto"))
    yield from lists.bestsellers(context)
    if query.fill:
        yield from lists.among(context, None)


def _blend(context: Context, query: Query) -> Iterable[Candidate]:
    return blend(replace(context, query=query, wants_add_ons=query.basket))


def buy_again(context: Context) -> Iterator[Candidate]:
    if known := context.query.known:
        why = _why(context, known)
        yield from ((n, score, why) for n, score in known.ranked() if n in known.again)


def _why(context: Context, known: Customer) -> Why:
    def why(number: int) -> tuple[str, int | None]:
        if own := known.reason(number):
            return own
        return "popular" if lists.is_top(
            context.snapshot, number
        ) else "catalogue", None

    return why
