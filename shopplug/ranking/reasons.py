"""Which true thing to tell a shopper about a card of the blend."""

from collections.abc import Callable

from shopplug.model import MAX_SEEDS, Facts
from shopplug.model.fit import SAME_MODEL
from shopplug.ranking import lists
from shopplug.ranking.context import Context

#: "Often" is said from this many orders or sessions on.
OFTEN = 3
#: Cosines from which products are plainly alike, and from which those of a type are.
_ALIKE, _SOMEWHAT_ALIKE = 0.3, 0.12
#: From this value of `goes_with`, more than a guess ties two types.
GOES_WELL = 0.7


def together(verb: str, times: float) -> str:
    return f"{verb}_together" if times >= OFTEN else f"{verb}_with"


def chooser(
    context: Context, facts: Facts, seeds: list[int], stand_ins: list[int]
) -> Callable[[int, list[float], list[float], list[float]], tuple[str, int | None]]:
    """Chooses by the orders and the sessions shared with each seed, and the cosines."""
    substitute, add_on = (
        context.query.kind in ("similar", "replacement"),
        context.wants_add_ons,
    )
    type_of = facts.types.item

    def strongest(
        number: int, orders: list[float], sessions: list[float], cosines: list[float]
    ) -> tuple[str, int | None]:
        bought, viewed, cosine = max(orders), max(sessions), max(cosines)
        if bought >= OFTEN and not substitute:
            return "bought_together", seeds[orders.index(bought)]
        similar = likest = None
        if cosine >= _SOMEWHAT_ALIKE and not add_on:
            # A belt and a beanie may share a description, but they are not similar.
            likest = cosines.index(cosine)
            own, other = type_of(stand_ins[likest]), type_of(number)
            similar = own == other if own and other else cosine >= _ALIKE
        if not (substitute and similar):
            if viewed >= OFTEN:
                return "viewed_together", seeds[sessions.index(viewed)]
            faint = not similar or cosine < _ALIKE
            if bought and not substitute and faint:
                return "bought_with", seeds[orders.index(bought)]
            if viewed and faint:
                return "viewed_with", seeds[sessions.index(viewed)]
        if similar and likest is not None:
            return "similar", seeds[likest]
        return by_catalogue(context, number, context.seeds[-MAX_SEEDS:])

    return strongest


def by_catalogue(
    context: Context, number: int, seeds: list[int]
) -> tuple[str, int | None]:
    snapshot = context.snapshot
    if snapshot.model and context.query.kind not in ("similar", "replacement"):
        partner = _partner(snapshot.model.facts, number, seeds)
        if partner is not None:
            return "goes_with", partner
    rows = snapshot.index.tags.take([number, *seeds], 1).tolist()
    brand, category, subcategory = [own and own in theirs for own, *theirs in rows]
    if category or subcategory or brand:
        return "same_category" if category or subcategory else "same_brand", None
    return "popular" if lists.is_top(snapshot, number) else "catalogue", None


def _partner(facts: Facts, number: int, seeds: list[int]) -> int | None:
    """The seed that a product goes best with, if it goes well with any."""
    types, fits = facts.types.data, facts.fits.data
    well, partner = GOES_WELL, None
    for seed in seeds:
        if seed < facts.size and (
            tie := facts.goes_with.item(types[seed], types[number])
        ):
            if facts.fit_between.item(fits[seed], fits[number]) == SAME_MODEL:
                tie += GOES_WELL
            if tie >= well:
                well, partner = tie, seed
    return partner
