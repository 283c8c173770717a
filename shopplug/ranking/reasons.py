"""Which true thing to tell a shopper about a card of the blend."""

from shopplug.model import TAGS
from shopplug.ranking import lists
from shopplug.ranking.context import Context

#: "Often" is said from this many orders or sessions on.
OFTEN = 3
#: Cosines from which products are plainly alike, and from which they are at all.
_ALIKE, _SOMEWHAT_ALIKE = 0.3, 0.12


def together(verb: str, times: float) -> str:
    return f"{verb}_together" if times >= OFTEN else f"{verb}_with"


def strongest(
    context: Context, number: int, seeds: list[int], evidence: list[list[float]]
) -> tuple[str, int | None]:
    """`evidence` has, by seed, the orders and the sessions in common and the cosine."""
    orders, sessions, cosines = evidence
    bought, viewed, cosine = max(orders), max(sessions), max(cosines)
    substitute = context.query.kind in ("similar", "replacement")
    if not (substitute and cosine >= _SOMEWHAT_ALIKE):
        if bought >= OFTEN and not substitute:
            return "bought_together", seeds[orders.index(bought)]
        if viewed >= OFTEN:
            return "viewed_together", seeds[sessions.index(viewed)]
        if bought and not substitute and (cosine < _ALIKE or context.query.basket):
            return "bought_with", seeds[orders.index(bought)]
        if viewed and cosine < _ALIKE:
            return "viewed_with", seeds[sessions.index(viewed)]
    if cosine >= _SOMEWHAT_ALIKE:
        return "similar", seeds[cosines.index(cosine)]
    tags = context.snapshot.index.tags
    for name in ("category", "subcategory", "brand"):
        codes = tags[TAGS.index(name)]
        if (code := codes[number]) and any(
            codes[seed] == code for seed in context.seeds
        ):
            return "same_brand" if name == "brand" else "same_category", None
    return "popular" if lists.is_top(context.snapshot, number) else "catalogue", None
