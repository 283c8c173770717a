"""What panels did over a period: shown, clicked, and what was bought after a click."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from shopplug.evaluation.log import Log, Sale
from shopplug.evaluation.period import Period
from shopplug.evaluation.sessions import Measures
from shopplug.settings import DAY
from shopplug.store.reports import CLICK, IMPRESSION, ORDER, Step

#: A product bought this soon after a click on its card is attributed to the panel.
ATTRIBUTION = 7 * DAY
MAX_PLACEMENTS = 15
FIGURES = ("impressions", "clicks", "attributed_orders", "attributed_revenue")


class Traffic:
    def __init__(self, log: Log, period: Period) -> None:
        self._log, self._period = log, period
        self._daily: dict[str, dict[str, list[float]]] = defaultdict(
            lambda: {name: [0] * len(period.dates) for name in FIGURES}
        )
        self._measures = Measures(log)
        self._orders = self._tied = 0
        self._revenue: dict[str, float] = defaultdict(float)

    def count(self) -> dict[str, Any]:
        period = self._period
        for visitor, found in self._log.visitors(
            period.since, period.until, ATTRIBUTION
        ):
            if visitor is None:
                self._add(found, known=False)
            else:
                steps = list(found)
                self._add(steps, known=True)
                self._measures.add([step for step in steps if step.at >= period.since])
        self._gather_the_rest()
        placements: list[dict[str, Any]] = [
            {
                "placement": placement,
                **{name: round(sum(daily[name]), 3) for name in FIGURES},
                "daily": {name: [round(v, 3) for v in daily[name]] for name in FIGURES},
            }
            for placement, daily in self._daily.items()
        ]
        return {
            **{
                name: round(sum(one[name] for one in placements), 3) for name in FIGURES
            },
            **self._sales(),
            "placements": sorted(placements, key=lambda one: -one["impressions"]),
            "measures": self._measures.result(),
        }

    def _gather_the_rest(self) -> None:
        """Any browser can name a placement, so the small ones share a row."""
        ranked = sorted(self._daily, key=lambda p: -sum(self._daily[p]["impressions"]))
        for placement in ranked[MAX_PLACEMENTS:]:
            for name, days in self._daily.pop(placement).items():
                rest = self._daily["all others"]
                rest[name] = [a + b for a, b in zip(rest[name], days, strict=True)]

    def _add(self, steps: Iterable[Step], known: bool) -> None:
        clicks: dict[str, Step] = {}
        seen = False
        for step in steps:
            if step.kind == ORDER:
                sale = self._log.sale(step)
                self._orders += 1
                self._tied += known and seen
                self._revenue[sale.currency] += sale.total
                self._attribute(step.at, sale, clicks)
                continue
            seen = True
            if step.kind == IMPRESSION:
                self._note(step, step.at, "impressions")
            elif step.kind == CLICK:
                if step.at >= self._period.since:
                    self._note(step, step.at, "clicks")
                if known:
                    clicks[self._log.product(step.subject)] = step

    def _attribute(self, at: float, sale: Sale, clicks: dict[str, Step]) -> None:
        """A click earns its product's line, once. The order goes to the last click."""
        for product, placement in sale.added_from.items():
            clicks[product] = Step("", at, CLICK, placement, product, None)
        earned = [
            (click, amount)
            for product, amount in sale.products.items()
            if (click := clicks.pop(product, None)) and at - click.at <= ATTRIBUTION
        ]
        if earned:
            self._note(
                max((click for click, _ in earned), key=attrgetter("at")),
                at,
                "attributed_orders",
            )
        if sale.currency == self._log.currency:
            for click, amount in earned:
                self._note(click, at, "attributed_revenue", amount)

    def _note(self, panel: Step, at: float, name: str, amount: float = 1) -> None:
        self._daily[panel.name][name][self._period.day(at)] += amount

    def _sales(self) -> dict[str, Any]:
        revenue = {
            code: round(total, 3) for code, total in sorted(self._revenue.items())
        }
        return {
            "orders": self._orders,
            "orders_tied": self._tied,
            "revenue": revenue.pop(self._log.currency, 0),
            "other_currencies": revenue,
        }
