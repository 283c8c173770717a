"""The measures of Kaminskas et al., section 5, over sessions that pass its filters."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from shopplug.evaluation.log import Log
from shopplug.evaluation.statistics import Ratio
from shopplug.history import SESSION_GAP
from shopplug.store.reports import EVENT, IMPRESSION, ORDER, Step

_RATIOS = {
    "strict_click_through": ("strict_views", "views"),
    "relaxed_click_through": ("relaxed_views", "views"),
    "views_per_session": ("views", "all_sessions"),
    "orders_per_session": ("all_orders", "all_sessions"),
    "revenue_per_session": ("all_revenue", "all_sessions"),
}
#: Every session, and those with a click by the strict and the relaxed definition.
GROUPS = ("all", "strict", "relaxed")
#: Seconds between the server rendering a page and the browser reporting its view.
_LOADING = 10


def _sessions(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    start = 0
    for end in range(1, len(steps) + 1):
        if end == len(steps) or steps[end].at - steps[end - 1].at > SESSION_GAP:
            yield steps[start:end]
            start = end


class Measures:
    """Give it each visitor's steps, then ask for the result."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._counts: dict[str, float] = defaultdict(int)
        self._ratios = {name: Ratio() for name in _RATIOS}
        self._displays = Counter[str]()
        self._outcomes = Counter[tuple[str, str]]()

    def add(self, steps: Sequence[Step]) -> None:
        counts: dict[str, float] = defaultdict(int)
        for session in _sessions(self._in_page_order(steps)):
            self._count(session, counts)
        for name, (over, under) in _RATIOS.items():
            self._ratios[name].add(counts[over], counts[under])
        for name, count in counts.items():
            self._counts[name] += count

    def _in_page_order(self, steps: Sequence[Step]) -> list[Step]:
        """Put each view before its own panel, which a tag may have recorded first."""
        ordered = list(steps)
        for place, view in enumerate(steps):
            if view.detail == "browser" and view.name == "view":
                while place and self._is_own_panel(steps[place - 1], view):
                    ordered[place - 1 : place + 1] = view, steps[place - 1]
                    place -= 1
        return ordered

    def _is_own_panel(self, step: Step, view: Step) -> bool:
        return (
            step.kind == IMPRESSION
            and view.at - step.at < _LOADING
            and self._log.product(view.subject) not in self._log.cards(step.subject)
        )

    def _count(self, session: Sequence[Step], counts: dict[str, float]) -> None:
        log = self._log
        last: tuple[str, str] | None = None
        events = views = strict = relaxed = orders = 0
        revenue = 0.0
        # Cards since the previous event, all cards so far, and the cards followed.
        on_page: dict[str, str] = {}
        shown: set[str] = set()
        followed: dict[str, str] = {}
        displays: list[str] = []
        clicks: list[str] = []
        outcomes: dict[tuple[str, str], str] = {}
        for step in session:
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
                counts["left_out"] += 1
                return
            last, events = (kind, product), events + 1
            shown.update(on_page)
            if kind == "view":
                views += 1
                relaxed += product in shown
                if product in on_page:
                    strict += 1
                    followed[product] = on_page[product]
                    clicks.append(on_page[product])
            elif kind == "add" and product in followed:
                outcomes["adds", product] = followed[product]
            elif kind == "order":
                sale = log.sale(step)
                orders += 1
                revenue += sale.total if sale.currency == log.currency else 0
                for bought in followed.keys() & sale.products:
                    outcomes["purchases", bought] = followed[bought]
            displays += on_page.values()
            on_page = {}
        if events < 2:
            counts["left_out"] += 1
            return
        self._displays.update([*displays, *on_page.values()])
        for source in clicks:
            self._outcomes["clicks", source] += 1
        for (outcome, _), source in outcomes.items():
            self._outcomes[outcome, source] += 1
        for group, count in zip(GROUPS, (views, strict, relaxed), strict=True):
            if count:
                counts["views" if group == "all" else f"{group}_views"] += count
                counts[f"{group}_sessions"] += 1
                counts[f"{group}_orders"] += orders
                counts[f"{group}_revenue"] += revenue

    def result(self) -> dict[str, Any]:
        counts = self._counts
        return {
            "views": counts["views"],
            "sessions_left_out": counts["left_out"],
            **{name: ratio.estimate() for name, ratio in self._ratios.items()},
            "sessions": {
                group: {
                    name: round(counts[f"{group}_{name}"], 3)
                    for name in ("sessions", "orders", "revenue")
                }
                for group in GROUPS
            },
            "sources": [self._source(*pair) for pair in self._displays.most_common()],
        }

    def _source(self, source: str, displays: int) -> dict[str, Any]:
        row: dict[str, Any] = {"source": source, "displays": displays}
        for outcome in ("clicks", "adds", "purchases"):
            row[outcome] = self._outcomes[outcome, source]
            row[f"{outcome.removesuffix('s')}_rate"] = row[outcome] / displays
        return row
