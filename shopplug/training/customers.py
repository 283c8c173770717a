"""Learn how much a customer's past says: predict the latest orders from the rest."""

import random
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shopplug.model import Facts, Floats, Ints, Labels
from shopplug.model.features import CANDIDATES, candidates, feature_names, features
from shopplug.model.habits import (
    FEATURES,
    MAX_ORDERS,
    OF_BLEND,
    PRIOR,
    Past,
    Profile,
    profile,
    with_more,
)
from shopplug.training import priors, softmax
from shopplug.training.data import History
from shopplug.training.habits import habits
from shopplug.training.neighbours import Neighbours
from shopplug.training.sparse import Matrix

#: The most orders that are predicted, and the share of all that may be hidden for it.
_MAX_PREDICTED, _MAX_HIDDEN = 1_000, 0.3
#: The most questions for each task of the blend, and the most seeds of each.
_ASKED = {"basket": (800, 20), "product": (300, 1)}
#: How firmly weights are held to where they start: about this many answers' worth.
_PULL = 20
#: A second fit looks only at so many of each order's likeliest products.
_CONTENDERS = 40
_ADD_ON = list(FEATURES).index("add_on")


class Return(NamedTuple):
    """An order of a customer who had ordered before."""

    customer: int
    past: Past
    at: float
    products: Ints


class _Question(NamedTuple):
    #: The blend's features, and those of the customer's past.
    common: Floats
    personal: Floats
    obscurity: float
    answer: int


def returns(lines: pd.DataFrame, since: float, most: int) -> Iterator[Return]:
    """The latest of them first, each with all that its customer had ordered before."""
    lines = lines[lines["customer"] >= 0].sort_values("customer", kind="stable")
    begins = lines["order"].diff().to_numpy() != 0
    starts, order = np.append(begins.nonzero()[0], len(lines)), begins.cumsum() - 1
    at, who = (lines[name].to_numpy()[begins] for name in ("at", "customer"))
    products, firsts = lines["product"].to_numpy(), who.searchsorted(who)
    wanted = ((at >= since) & (at > at[firsts])).nonzero()[0]
    for one in wanted[np.argsort(-at[wanted], kind="stable")[:most]].tolist():
        first = max(firsts[one], one - MAX_ORDERS)
        before = slice(starts[first], starts[one])
        past = Past(at[first:one], products[before], order[before] - first)
        yield Return(who[one], past, at[one], products[before.stop : starts[one + 1]])


def _for_next_order(known: list[tuple[Return, Profile]]) -> Floats:
    """A panel shows few, so their order is worth more than that of the long tail."""
    asked = [(own.features, np.isin(own.numbers, one.products)) for one, own in known]
    weights = PRIOR
    for most in (None, _CONTENDERS):
        tops = (np.argsort(-weights.dot(features))[:most] for features, _ in asked)
        questions = [
            (features[:, top], right[top].nonzero()[0])
            for (features, right), top in zip(asked, tops, strict=True)
        ]
        weights = softmax.fit(questions, weights, _PULL)
    return weights


class Customers:
    """The personal part of a model. It does nothing in a shop without customers."""

    def __init__(self, labels: Labels, add_ons: Matrix, history: History) -> None:
        self._lines, self._catalogue = history.purchases, (labels, add_ons)
        self._newest = history.newest
        self._weights = PRIOR
        self._known: list[tuple[Return, Profile]] = []
        self._questions: dict[str, list[_Question]] = {}
        self._names: dict[str, list[str]] = {}
        times = self._lines.drop_duplicates("order")["at"].to_numpy()
        since = times[-1 - int(len(times) * _MAX_HIDDEN)] if len(times) else 0
        hidden = list(returns(self._lines, since, _MAX_PREDICTED))
        if hidden:
            earlier = self._lines[self._lines["at"] < hidden[-1].at]
            then = habits(earlier, *self._catalogue)
            self._known = [(one, profile(then, one.past, one.at)) for one in hidden]
            self._weights = _for_next_order(self._known)
            # Customers seldom come back for add-ons that they were never shown.
            self._weights[_ADD_ON] = max(self._weights[_ADD_ON], PRIOR[_ADD_ON])

    def rehearse(self, model: Neighbours, knows_until: float) -> None:
        """Put questions to the blend, about orders that its model has not seen."""
        unseen = [
            (one, own)
            for one, own in self._known
            if one.at > knows_until and len(one.products) > 1
        ]
        for task in _ASKED if unseen and not self._questions else ():
            self._names[task] = feature_names(model.facts, task)
            self._questions[task] = list(self._ask(model, task, unseen))

    def _ask(
        self, model: Neighbours, task: str, unseen: list[tuple[Return, Profile]]
    ) -> Iterator[_Question]:
        facts, chance, (count, most) = model.facts, random.Random(0), _ASKED[task]
        allowed, place = np.ones(facts.size, bool), np.full(facts.size, -1)
        for one, own in (unseen * 2)[:count]:
            order = one.products.tolist()
            target, *seeds = chance.sample(order, min(len(order), most + 1))
            rows, more = model.rows(seeds), own.numbers[:0]
            if task == "basket":
                more = own.likeliest(self._weights)
                rows = with_more(rows, more[more != seeds[0]])
            found = candidates(
                facts, task, seeds, rows, allowed, CANDIDATES + len(more)
            )
            if target in (numbers := found.numbers.tolist()):
                place[own.numbers] = np.arange(len(own.numbers))
                places = place.take(found.numbers)
                place[own.numbers] = -1
                padded = np.pad(own.features[:OF_BLEND], ((0, 0), (0, 1)))
                yield _Question(
                    features(facts, task, seeds, found),
                    padded.take(places, 1),
                    facts.obscurity.take(seeds).min(),
                    numbers.index(target),
                )

    def arrays(self, blend: Mapping[str, Floats], facts: Facts) -> dict[str, Any]:
        """For the model's file. `blend` has each task's published weights."""
        if self._lines.empty:
            return {}
        found = habits(self._lines, *self._catalogue).arrays()
        found |= {"customers.next": self._weights, "customers.newest": self._newest}
        for task, questions in self._questions.items():
            names = feature_names(facts, task)
            usual, obscure = (
                priors.vector(dict(zip(names, row, strict=True)), self._names[task])
                for row in blend[task]
            )
            asked = []
            for common, personal, obscurity, answer in questions:
                scores = (usual + obscurity * obscure).dot(common)
                scores -= scores.max()
                asked.append((np.vstack([scores, personal]), np.array([answer])))
            # The past counts for nothing until this shop's orders show that it should.
            weights = softmax.fit(asked, np.eye(1 + OF_BLEND, dtype="f")[0], _PULL)
            found[f"customers.{task}"] = weights[1:] / max(weights[0], 0.3)
        return found
