"""The merchant's rules, worked out against the catalogue."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from shopplug.model import Mask
from shopplug.ranking.catalogue_index import CatalogueIndex
from shopplug.rules import STRENGTH, Rule
from shopplug.store import catalogue

#: For each keyword, the revision that it was last looked for at, and where it was.
KeywordMatches = dict[str, tuple[int, set[int]]]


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


class Merchandising:
    def __init__(
        self, rules: Sequence[Rule], index: CatalogueIndex, keywords: KeywordMatches
    ) -> None:
        self._index = index
        wanted = {rule.keyword.casefold() for rule in rules if rule.keyword}
        self.keywords = {word: self._find(word, keywords) for word in wanted}
        self._bans: list[tuple[Rule, Mask]] = []
        self._allowed = index.eligible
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
        for rule, targets in (
            self._bearing(seeds) if self._by_page or self._others else ()
        ):
            if rule.placement not in (None, placement):
                continue
            if rule.action == "pin":
                # A pin that names its placement is meant for any kind of panel there.
                if rule.product and (pinnable or rule.placement):
                    rules.pins.append(rule.product)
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
                rules.bans = [*rules.bans, (rule, targets)]
                rules.allowed = rules.allowed & ~targets
        if pinnable and self._index.related:
            for seed in reversed(seeds):
                rules.pins += self._index.related.get(seed, ())
        return rules

    def _bearing(self, seeds: list[int]) -> Iterator[tuple[Rule, Mask]]:
        for seed in reversed(seeds):
            for rule in self._by_page.get(seed, ()):
                if not (rule.on_brand or rule.on_category) or self._pages(rule)[seed]:
                    yield rule, self._targets(rule)
        for rule, pages, targets in self._others:
            if pages is None or any(pages[seed] for seed in seeds):
                yield rule, targets

    def _out_of_range(self, rule: Rule, seeds: list[int]) -> Mask:
        prices = self._index.price
        # In a basket the dearest product sets the scale. No price compares as false.
        own = np.fmax.reduce(prices[seeds], initial=np.nan)
        low, high = rule.min_ratio or 0, rule.max_ratio or np.nan
        return (prices < own * low - 1e-9) | (prices > own * high + 1e-9)

    def _pages(self, rule: Rule) -> Mask:
        return self._matching(rule.on_product, rule.on_brand, rule.on_category)

    def _targets(self, rule: Rule) -> Mask:
        found = self._matching(rule.product, rule.brand, rule.category)
        if rule.keyword:
            found &= self._only(list(self.keywords[rule.keyword.casefold()][1]))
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
