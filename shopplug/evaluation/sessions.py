"""The measures of Kaminskas et al., section 5, over sessions that pass its filters."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shopplug.evaluation.log import Log
from shopplug.evaluation.statistics import Ratio
from shopplug.history import SESSION_GAP
from shopplug.store.reports import EVENT, IMPRESSION, ORDER, Step

#: Every session, and those with a click by the strict and the relaxed definition.
GROUPS = ("all", "strict", "relaxed")
_OUTCOMES = {"clicks": "click_rate", "adds": "add_rate", "purchases": "purchase_rate"}
#: Seconds between the server rendering a page and the browser reporting its view.
_LOADING = 10


def split(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    start = 0
    for end in range(1, len(steps) + 1):
        if end == len(steps) or steps[end].at - steps[end - 1].at > SESSION_GAP:
            yield steps[start:end]
            start = end


def _in_page_order(log: Log, steps: Sequence[Step]) -> list[Step]:
    """Put each view before its own panel, which a tag may have recorded first."""

    def is_own_panel(step: Step, view: Step) -> bool:
        return (
            step.kind == IMPRESSION
            and view.at - step.at < _LOADING
            and log.product(view.subject) not in log.cards(step.subject)
        )

    ordered = list(steps)
    for place, view in enumerate(steps):
        if view.detail == "browser" and view.name == "view":
            while place and is_own_panel(steps[place - 1], view):
                ordered[place - 1 : place + 1] = view, steps[place - 1]
                place -= 1
    return ordered


def count(log: Log, session: Sequence[Step]) -> Mapping[str, float]:
    """One session as sums. A name that ends in `:...` is for a source or a currency."""
    last: tuple[str, str] | None = None
    events = views = strict = relaxed = orders = 0
    revenue: dict[str, float] = defaultdict(float)
    # Cards since the previous event, all cards so far, and the cards followed.
    on_page: dict[str, str] = {}
    shown: set[str] = set()
    followed: dict[str, str] = {}
    displays: list[str] = []
    outcomes: dict[tuple[str, object], str] = {}
    for step in _in_page_order(log, session):
        if step.kind == IMPRESSION:
            on_page.update(log.cards(step.subject))
            continue
        if step.kind not in (EVENT, ORDER):
            continue
        kind, product = ("order", "")
        if step.kind == EVENT:
            kind, product = step.name, log.product(step.subject)
            if (kind, product) == last:
                continue
        if last is None and kind != "view":
            break
        last, events = (kind, product), events + 1
        shown.update(on_page)
        if kind == "view":
            views += 1
            relaxed += product in shown
            if product in on_page:
                strict += 1
                outcomes["clicks", strict] = followed[product] = on_page[product]
        elif kind == "add" and product in followed:
            outcomes["adds", product] = followed[product]
        elif kind == "order":
            orders += 1
            revenue[step.name] += float(step.detail or 0)
            for bought in followed.keys() & log.sale(step.subject, None).products:
                outcomes["purchases", bought] = followed[bought]
        displays += on_page.values()
        on_page = {}
    if events < 2:
        return {"left out": 1}
    counts: dict[str, float] = {}
    counts |= Counter(f"displays:{one}" for one in (*displays, *on_page.values()))
    counts |= Counter(f"{what}:{source}" for (what, _), source in outcomes.items())
    for group, own in zip(GROUPS, (views, strict, relaxed), strict=True):
        if own:
            counts[f"{group} sessions"], counts[f"{group} views"] = 1, own
            counts[f"{group} squared"], counts[f"{group} by views"] = (
                own**2,
                own * views,
            )
        for code, total in revenue.items() if own else ():
            counts[f"{group} orders"], counts[f"{group} revenue:{code}"] = orders, total
            counts["buyers"], counts["orders squared"] = 1, orders**2
            counts[f"payers:{code}"] = int(total > 0)
            counts[f"revenue squared:{code}"] = total**2
    return counts


def measures(log: Log, sums: Mapping[str, float]) -> dict[str, Any]:
    """From the sums of any number of sessions."""
    total: dict[str, float] = defaultdict(int, sums)
    displays = {}
    for key, amount in sums.items():
        name, _, detail = key.partition(":")
        if name == "displays":
            displays[detail] = amount
        elif key != name and log.code(detail) == log.currency:
            total[name] += amount
    n, views = total["all sessions"], total["all views"]

    def share_of_views(group: str) -> dict[str, float | None]:
        names = "sessions", "views", "by views", "squared"
        counted, y, xy, yy = (total[f"{group} {name}"] for name in names)
        return Ratio(n, counted, views, y, total["all squared"], xy, yy).estimate()

    def per_session(counted: str, y: str, yy: str) -> dict[str, float | None]:
        return Ratio(n, total[counted], n, total[y], n, total[y], total[yy]).estimate()

    def source(name: str) -> dict[str, Any]:
        row: dict[str, Any] = {"source": name, "displays": displays[name]}
        for outcome, rate in _OUTCOMES.items():
            row[outcome] = total[f"{outcome}:{name}"]
            row[rate] = row[outcome] / displays[name]
        return row

    return {
        "views": views,
        "sessions_left_out": total["left out"],
        "strict_click_through": share_of_views("strict"),
        "relaxed_click_through": share_of_views("relaxed"),
        "views_per_session": per_session("all sessions", "all views", "all squared"),
        "orders_per_session": per_session("buyers", "all orders", "orders squared"),
        "revenue_per_session": per_session("payers", "all revenue", "revenue squared"),
        "sessions": {
            group: {
                name: round(total[f"{group} {name}"], 3)
                for name in ("sessions", "orders", "revenue")
            }
            for group in GROUPS
        },
        "sources": [
            source(s) for s in sorted(displays, key=lambda s: (-displays[s], s))
        ],
    }
