"""The merchant's rules, worked out against the catalogue."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from shopplug.model import Mask
from shopplug.ranking.attribute_values import AttributeValues, values_of
from shopplug.ranking.catalogue_index import CatalogueIndex
from shopplug.rules import STRENGTH, Rule
from shopplug.store import catalogue

#: For each keyword, the revision that it was last looked for at, and where it was.
KeywordMatches = dict[str, tuple[int, set[int]]]
#: Cards that an offer shows, unless it says otherwise.
_OFFERED = 2


@dataclass(slots=True)
class PanelRules:
    """The rules that bear on one panel."""

    allowed: Mask
    #: Each rule that keeps products out, with those products.
    bans: list[tuple[Rule, Mask]] = field(default_factory=list)
    #: Ids as the merchant wrote them, since a pin may name a variant.
    pins: list[str] = field(default_factory=list)
    boosts: list[tuple[Mask, float]] = field(default_factory=list)
    caps: list[tuple[Mask, int]] = field(default_factory=list)
    #: Each offer with its products, its number of cards, and the seed it is for.
    offers: list[tuple[Rule, Mask, int, int]] = field(default_factory=list)
    #: The category or brand that the panel is narrowed to, if it is.
    within: Mask | None = None

    def lets_pin(self, number: int) -> bool:
        """A pin brings back what is kept out for not being merchandise."""
        outside = self.within is not None and not self.within[number]
        return not (outside or any(banned[number] for _, banned in self.bans))


class Merchandising:
    def __init__(
        self,
        rules: Sequence[Rule],
        index: CatalogueIndex,
        before: "Merchandising | None",
    ) -> None:
        self._index = index
        self._by_price = [rule for rule in rules if rule.reads_prices]
        keywords, values = (before._keywords, before._values) if before else ({}, {})
        wanted = {rule.keyword.casefold() for rule in rules if rule.keyword}
        self._keywords: KeywordMatches = {w: self._find(w, keywords) for w in wanted}
        matched = {rule.attribute.casefold() for rule in rules if rule.attribute}
        self._values: dict[str, AttributeValues] = {
            name: values_of(index, name, values.get(name)) for name in matched
        }
        self.kept_out = index.kept_out()
        self._bans: list[tuple[Rule, Mask]] = []
        self._allowed = index.eligible & ~self._only(list(self.kept_out))
        # A shop may have thousands of rules for single pages, so those are indexed.
        self._by_page: dict[int | None, list[Rule]] = defaultdict(list)
        self._others: list[tuple[Rule, Mask | None, Mask]] = []
        for rule in rules:
            self._add(rule)

    def _add(self, rule: Rule) -> None:
        if rule.action == "exclude" and not (rule.has_page or rule.placement):
            self._bans.append((rule, self._targets(rule)))
            self._allowed = self._allowed & ~self._bans[-1][1]
        elif rule.on_product and rule.action != "never_pair":
            self._by_page[self._index.number(rule.on_product)].append(rule)
        else:
            pages = self._pages(rule) if rule.has_page else None
            targets = self._targets(rule)
            self._others.append((rule, pages, targets))
            if rule.action == "never_pair" and pages is not None:
                self._others.append((rule, targets, pages))

    def for_panel(self, seeds: list[int], placement: str, pinnable: bool) -> PanelRules:
        """For the product being viewed, or the products of a basket."""
        rules = PanelRules(self._allowed, self._bans)
        for rule, targets, seed in (
            self._bearing(seeds) if self._by_page or self._others else ()
        ):
            if rule.placement not in (None, placement):
                continue
            if rule.action == "pin":
                # A pin that names its placement is meant for any kind of panel there.
                if rule.product and (pinnable or rule.placement):
                    rules.pins.append(rule.product)
            elif rule.action == "offer":
                if pinnable or rule.placement:
                    rules.offers.append(
                        (rule, targets, int(rule.amount or _OFFERED), seed)
                    )
            elif rule.action in ("boost", "bury"):
                times = rule.amount or STRENGTH
                rules.boosts.append(
                    (targets, times if rule.action == "boost" else 1 / times)
                )
            elif rule.action == "brand_cap":
                rules.caps.append((targets, int(rule.amount or 1)))
            else:
                if rule.action == "price_limit":
                    targets = targets & self._out_of_range(rule, seeds)
                elif rule.attribute:
                    targets = targets & self._values[
                        rule.attribute.casefold()
                    ].clashing(seeds)
                rules.bans = [*rules.bans, (rule, targets)]
                rules.allowed = rules.allowed & ~targets
        if pinnable and self._index.related:
            for seed in reversed(seeds):
                rules.pins += self._index.related.get(seed, ())
        return rules

    def _bearing(self, seeds: list[int]) -> Iterator[tuple[Rule, Mask, int]]:
        """Each with its products, and the seed that it is for; -1 if for any."""
        for seed in reversed(seeds):
            for rule in self._by_page.get(seed, ()):
                if not (rule.on_brand or rule.on_category) or self._pages(rule)[seed]:
                    yield rule, self._targets(rule), seed
        for rule, pages, targets in self._others:
            if pages is None:
                yield rule, targets, -1
            elif matching := [seed for seed in seeds if pages[seed]]:
                yield rule, targets, matching[-1]

    def takes_prices_as(self, before: "Merchandising") -> bool:
        """Whether these same rules do what they did with the prices before."""
        return self.kept_out == before.kept_out and all(
            (rule.min_ratio, rule.max_ratio) == (None, None)
            and np.array_equal(self._within_prices(rule), before._within_prices(rule))
            for rule in self._by_price
        )

    def count(self, rule: Rule) -> int:
        has_page = self._pages(rule).any()
        return int((self._targets(rule) & self._index.eligible).sum() * has_page)

    def _out_of_range(self, rule: Rule, seeds: list[int]) -> Mask:
        prices = self._index.price
        # In a basket the dearest product sets the scale.
        own = np.fmax.reduce(prices[seeds], initial=np.nan)
        low, high = rule.min_ratio or 0, rule.max_ratio or np.nan
        outside = (prices < own * low - 1e-9) | (prices > own * high + 1e-9)
        return outside | (np.isnan(prices) & ~np.isnan(own))

    def _pages(self, rule: Rule) -> Mask:
        return self._matching(rule.on_product, rule.on_brand, rule.on_category)

    def _targets(self, rule: Rule) -> Mask:
        found = self._matching(rule.product, rule.brand, rule.category)
        if rule.keyword:
            found &= self._only(list(self._keywords[rule.keyword.casefold()][1]))
        return found & self._within_prices(rule) if rule.reads_prices else found

    def _within_prices(self, rule: Rule) -> Mask:
        found = np.ones(len(self._index.ids), bool)
        if rule.min_price is not None:
            found &= self._index.price >= rule.min_price
        if rule.max_price is not None:
            found &= self._index.price <= rule.max_price
        return found

    def _matching(
        self, product: str | None, brand: str | None, category: str | None
    ) -> Mask:
        index = self._index
        if product:
            number = index.number(product)
            found = self._only([] if number is None else [number])
        else:
            found = np.ones(len(index.ids), bool)
        if brand:
            found &= index.tagged(brand, "brand")
        if category:
            found &= index.tagged(category, "category", "subcategory")
        return found

    def _only(self, numbers: list[int]) -> Mask:
        found = np.zeros(len(self._index.ids), bool)
        found[[number for number in numbers if number < len(found)]] = True
        return found

    def _find(self, word: str, known: KeywordMatches) -> tuple[int, set[int]]:
        """Products with a word in their name or keywords, reading only the changed."""
        revision, before = known.get(word, (-1, set()))
        found = set(before)
        for number, name, keywords, _ in catalogue.texts(
            self._index.store.db, revision
        ):
            if word in f"{name}\n{keywords}".casefold():
                found.add(number)
            else:
                found.discard(number)
        return self._index.revision, found
