"""The evidence behind a panel, with real counts, for the merchant."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shopplug.model import BOUGHT, MAX_SEEDS, NUMBER, TAGS, TEXT, Facts
from shopplug.model.features import relations
from shopplug.model.fit import CLASH, NEUTRAL
from shopplug.ranking.cards import cards
from shopplug.ranking.context import Context, context_of
from shopplug.ranking.customer import needless
from shopplug.ranking.query import Query
from shopplug.ranking.reasons import GOES_WELL
from shopplug.ranking.snapshot import Snapshot
from shopplug.ranking.stand_ins import known_seeds, neighbours
from shopplug.ranking.suitability import dearest
from shopplug.recommendation import Recommendation
from shopplug.store.model_file import ModelFile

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
        elif number is not None and card.source == "goes_with":
            evidence[:0] = [
                f"Rule {r.id}: {r}."
                for r, among, *_ in context.rules.offers
                if among[number]
            ]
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
    if query.known and number in query.known.lasting:
        return f"The customer has {name}, and it is seldom bought twice."
    if number in context.left_out:
        known = query.known if query.kind == "for_you" else None
        if known and number in needless(context.snapshot, known):
            return f"The customer has one of the type of {name}, and one is enough."
        return f"The request asked to leave out {name}."
    if not snapshot.index.eligible[number]:
        return f"{name} is {'hidden' if product.hidden else 'sold out or unpublished'}."
    for rule, banned in rules.bans:
        if banned[number]:
            return f"Rule {rule.id} keeps {name} out: {rule}."
    shown = [card.product.id for card in cards(snapshot, query)]
    if product.id in shown:
        return f"{name} is in the panel, in place {shown.index(product.id) + 1}."
    if instead := snapshot.merchandising.kept_out.get(number):
        return f"{name} is {instead}, so it is shown only if pinned."
    if not rules.allowed[number]:
        return f"{name} is not of the category or brand that was asked for."
    if number in context.earlier:
        return f"The visitor has just looked at {name}."
    longer = query._replace(n=max(_LOOKED_AT, query.n), fill=False)
    ranked = [card.product.id for card in cards(snapshot, longer)]
    if product.id in ranked:
        place = ranked.index(product.id) + 1
        cause = f"{name} ranks {place}, and the panel ends at {query.n}."
    elif not snapshot.knows(number):
        cause = f"{name} is newer than the model. Run `shopplug train`."
    elif objection := _objection(context, number):
        cause = f"{name} {objection}."
    elif any(capped[number] for capped, _ in rules.caps):
        cause = f"{name} is not close enough, or its brand has reached its cap."
    else:
        cause = f"Too little ties {name} to this panel's products."
    if any(times < 1 and buried[number] for buried, times in rules.boosts):
        cause += " A rule buries it."
    return " ".join([cause, *_evidence(context, number)])


def _relation(facts: Facts, seeds: list[int], number: int) -> list[float]:
    by_type, by_fit = relations(facts, seeds)
    return [*by_type[:, facts.types[number]].tolist(), by_fit.item(facts.fits[number])]


def _objection(context: Context, number: int) -> str | None:
    """What the catalogue has against a trained product, as the end of a sentence."""
    model, seeds = context.snapshot.model, known_seeds(context)
    if not (model and seeds):
        return None
    facts = model.facts
    same_type, _, goes_with, fit = _relation(facts, seeds, number)
    if fit == CLASH:
        own, *theirs = (
            model.about["fit_names"][facts.fits[n]] for n in (number, *seeds)
        )
        wanted = {value for values in theirs for value in values}
        made_for, others = (
            sorted({*own} - wanted) or own,
            sorted(wanted - {*own}) or wanted,
        )
        return f"is made for {', '.join(made_for)}, not {', '.join(others)}"
    if context.wants_add_ons and same_type and not goes_with:
        kind = model.about["type_names"][facts.types[number]]
        return f"is more of the same type ({kind}), and orders seldom have two"
    if context.wants_add_ons and facts.log_price[number] > dearest(
        context, facts, seeds
    ):
        return "costs too much for an add-on here"
    return None


def _by_catalogue(model: ModelFile, seed: int, name: str, number: int) -> Iterator[str]:
    facts, about = model.facts, model.about
    same_type, lift, goes_with, fit = _relation(facts, [seed], number)
    own, other = (about["type_names"][facts.types[n]] for n in (number, seed))
    if same_type:
        yield f"Of the same type as {name}: {own}."
    elif own and other and goes_with >= GOES_WELL:
        yield f"Its type ({own}) goes with that of {name} ({other})."
    if own and other and (times := np.exp(lift)) >= 2:
        yield f"Shoppers pair {own} and {other} {times:.0f} times more than by chance."
    if fit > NEUTRAL:
        made_for = ", ".join(about["fit_names"][facts.fits[number]])
        yield f"Made for {made_for}, which suits {name}."


def _evidence(context: Context, number: int) -> Iterator[str]:
    snapshot, model = context.snapshot, context.snapshot.model
    if known := context.query.known:
        yield from known.evidence(number)
    seeds = (context.earlier + context.seeds)[-MAX_SEEDS:]
    products = dict(zip(seeds, snapshot.index.products(seeds), strict=True))
    if model and seeds:
        seeds, stand_ins, rows = neighbours(snapshot, model, seeds)
        for seed, stand_in, row in zip(seeds, stand_ins, rows, strict=True):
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
            if snapshot.knows(number):
                yield from _by_catalogue(model, stand_in, name, number)
    (product,) = snapshot.index.products([number])
    for tag in TAGS:
        value = getattr(product, tag)
        if value and any(getattr(seed, tag) == value for seed in products.values()):
            yield f"Same {tag}: {value}."
    if model and snapshot.knows(number):
        orders, sessions = model.facts.orders[number], model.facts.sessions[number]
        if orders or sessions:
            yield f"Orders in all: {orders:,.0f}. Sessions: {sessions:,.0f}."
