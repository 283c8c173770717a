"""The evidence behind a panel, with real counts, for the merchant."""

from collections.abc import Iterator
from typing import NamedTuple

from shopplug.model import BOUGHT, MAX_SEEDS, NUMBER, TAGS, TEXT
from shopplug.ranking.blend import neighbours
from shopplug.ranking.cards import cards
from shopplug.ranking.context import Context, context_of
from shopplug.ranking.query import Query
from shopplug.ranking.snapshot import Snapshot
from shopplug.recommendation import Recommendation

_LOOKED_AT = 200


class Explanation(NamedTuple):
    card: Recommendation
    #: Sentences. Counts are those of the last training.
    evidence: list[str]


def explain(snapshot: Snapshot, query: Query) -> list[Explanation]:
    context = context_of(snapshot, query)
    explained = []
    for card in cards(snapshot, query):
        number = snapshot.index.number(card.product.id)
        evidence = [] if number is None else list(_evidence(context, number))
        if card.source == "pinned":
            evidence.insert(0, "Pinned by a rule or a hand-picked link.")
        explained.append(Explanation(card, evidence or ["It fills the panel."]))
    return explained


def why_not(snapshot: Snapshot, absent: str, query: Query) -> str:
    context = context_of(snapshot, query)
    rules = context.rules
    number = snapshot.index.number(absent)
    if number is None:
        return f"There is no product {absent}."
    (product,) = snapshot.index.products([number])
    name = product.name or product.id
    if number in context.seeds:
        where = "in the basket" if context.query.basket else "the product being viewed"
        return f"{name} is {where}."
    if number in context.left_out:
        return f"The request asked to leave out {name}."
    if not snapshot.index.eligible[number]:
        return f"{name} is {'hidden' if product.hidden else 'sold out or unpublished'}."
    for rule, banned in rules.bans:
        if banned[number]:
            return f"Rule {rule.id} keeps {name} out: {rule}."
    if not rules.allowed[number]:
        return f"{name} is not of the category or brand that was asked for."
    shown = [card.product.id for card in cards(snapshot, query)]
    if product.id in shown:
        return f"{name} is in the panel, in place {shown.index(product.id) + 1}."
    if number in context.earlier:
        return f"The visitor has just looked at {name}."
    longer = query._replace(n=max(_LOOKED_AT, query.n), fill=False)
    ranked = [card.product.id for card in cards(snapshot, longer)]
    if product.id in ranked:
        place = ranked.index(product.id) + 1
        cause = f"{name} ranks {place}, and the panel ends at {query.n}."
    elif not snapshot.knows(number):
        cause = f"{name} is newer than the model. Run `shopplug train`."
    elif any(capped[number] for capped, _ in rules.caps):
        cause = f"{name} is not close enough, or its brand has reached its cap."
    else:
        cause = f"Too little ties {name} to this panel's products."
    if any(times < 1 and buried[number] for buried, times in rules.boosts):
        cause += " A rule buries it."
    return " ".join([cause, *_evidence(context, number)])


def _evidence(context: Context, number: int) -> Iterator[str]:
    snapshot, model = context.snapshot, context.snapshot.model
    seeds = (context.earlier + context.seeds)[-MAX_SEEDS:]
    products = dict(zip(seeds, snapshot.index.products(seeds), strict=True))
    if model and seeds:
        seeds, _, rows = neighbours(snapshot, model, seeds)
        for seed, row in zip(seeds, rows, strict=True):
            name = products[seed].name or products[seed].id
            for bought, viewed, cosine in row[
                row[:, NUMBER] == number, BOUGHT : TEXT + 1
            ]:
                if bought:
                    own = model.facts.orders[seed]
                    yield f"In {bought:,.0f} of the {own:,.0f} orders with {name}."
                if viewed:
                    own = model.facts.sessions[seed]
                    yield f"Seen in {viewed:,.0f} of {own:,.0f} sessions with {name}."
                if cosine >= 0.05:
                    yield f"Its text is {cosine:.0%} like that of {name}."
    (product,) = snapshot.index.products([number])
    for tag in TAGS:
        value = getattr(product, tag)
        if value and any(getattr(seed, tag) == value for seed in products.values()):
            yield f"Same {tag}: {value}."
    if model and snapshot.knows(number):
        orders, sessions = model.facts.orders[number], model.facts.sessions[number]
        if orders or sessions:
            yield f"Orders in all: {orders:,.0f}. Sessions: {sessions:,.0f}."
