"""What the words in a cell mean: yes and no, kinds of event, states of an order."""

import re
from functools import lru_cache

from shopplug.importers.headings import simplified
from shopplug.importers.numbers import is_positive


def _meanings(**phrases: str) -> dict[str, str]:
    return {
        simplified(phrase): meaning
        for meaning, listed in phrases.items()
        for phrase in listed.split(",")
    }


_FLAGS = _meanings(
    yes="""true, t, yes, y, x, on, ja, j, oui, si, sim, tak, да, wahr, vrai, verdadero,
    vero, waar, sant, истина, in stock, available, preorder, presale, backorder,
    on backorder, limited availability, low stock, online only, made to order,
    build to order, active, enabled, publish, published, live, visible, auf lager,
    lieferbar, verfügbar, en stock, disponible, disponibile, op voorraad, в наличии""",
    no="""false, f, no, n, off, nein, non, nee, nej, não, nie, нет, falsch, faux, falso,
    onwaar, falskt, ложь, out of stock, sold out, unavailable, not available,
    not in stock, discontinued, in store only, reserved, inactive, disabled, draft,
    archived, deleted, private, pending, unpublished, hidden, ausverkauft,
    nicht lieferbar, nicht verfügbar, épuisé, rupture de stock, indisponible, agotado,
    esaurito, uitverkocht, нет в наличии""",
)
_EVENTS = _meanings(
    view="view, viewed, view item, product view, product viewed, page view, detail, pv",
    add="add, added, add to cart, add to basket, cart, basket, product added",
    remove="remove, removed, remove from cart, remove from basket, product removed",
    purchase="""purchase, purchased, transaction, order, ordered, order completed, buy,
    sale, invoice, payment""",
    refund="return, returned, refund, refunded, credit, credit note",
)
_UNDONE = re.compile(
    "cancel|refunded|^refund$|void|return|chargeback|storn|erstattet|annul|rembours"
    "|anulad|reembols|rimbors|terugbetaald|отмен|возвра|возвращ"
)
_STANDING = re.compile(
    "^(not|no|non|un)(ref|ret|can)|partia|partiel|teilw|parcial|parzial"
)
_UNPLACED = re.compile(
    "failed|draft|trash|declined|rejected|expired|abandoned|incomplete|pendingpayment"
    "|wcpending|fehlgeschlagen|echou|fallid|fallit|mislukt"
)


@lru_cache(1024)
def flag(text: str) -> bool | None:
    """Yes or no, from a word, a schema.org address or a count."""
    if meaning := _FLAGS.get(simplified(text.rpartition("schema.org/")[2])):
        return meaning == "yes"
    return is_positive(text)


@lru_cache(1024)
def event_type(text: str) -> str | None:
    return _EVENTS.get(simplified(text))


@lru_cache(1024)
def order_state(text: str) -> str:
    """`cancelled` for good, `unplaced` so far (it may yet be paid), or `placed`."""
    word = simplified(text)
    if _UNDONE.search(word) and not _STANDING.search(word):
        return "cancelled"
    return "unplaced" if _UNPLACED.search(word) else "placed"


def is_undone(text: str, totals: list[str]) -> bool:
    """For a column such as "Refunded": a yes, a date, a word or the whole amount."""
    if re.fullmatch(r"\D{0,4}[\d,]+[.,]\d\d?\D{0,4}", text):
        return text in totals and bool(flag(text))
    if (said := flag(text)) is not None:
        return said
    return bool(re.search(r"\d", text)) or order_state(text) == "cancelled"


def category_fields(path: str, separator: str = ">") -> dict[str, str]:
    """`Home > Kitchen > Mugs` as its widest and narrowest level."""
    parts = re.split(rf"(?<!\\){separator}", path)
    levels = [one.strip().replace("\\/", "/") for one in parts if one.strip()] or [""]
    return {"category": levels[0], "subcategory": levels[-1] if levels[1:] else ""}
