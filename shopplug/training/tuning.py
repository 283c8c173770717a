"""Learn the blend's weights: hide the latest history, and predict it from the rest."""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shopplug.model import TASKS, Facts, Floats, Ints, Labels, Mask
from shopplug.model.diversity import repeats
from shopplug.model.features import candidates, feature_names, features
from shopplug.training import priors, softmax
from shopplug.training.cases import Case, cases
from shopplug.training.data import History
from shopplug.training.neighbours import Neighbours

#: Questions put for each task, and the most answered ones that are fitted.
_MAX_CASES, _MAX_EXAMPLES = 5_000, 2_500
_HELD_OUT_SHARE, _MAX_FOLDS = 0.1, 4
#: Further folds are taken while they cost no more than so many pairs of products.
_FOLD_BUDGET = 12_000_000
#: How firmly weights are held to the prior: about this many questions' worth.
_PULL, _LEAST_PULL = 100, 50
#: The shares of the standard costs of a repeat that are tried.
_FIRMNESS = (1, 0.3, 0.1, 0)
_PANEL, _FEW = 8, 200
#: Examples are much of training's memory, so they are kept as 16-bit counts of this.
#: Features are shares and logarithms, well within the ±32 that this allows.
_UNIT = 1 / 1024


class Tuned(NamedTuple):
    #: By feature. Empty if there was nothing to learn from.
    learnt: dict[str, float]
    #: As `priors.REPEAT_COSTS`.
    repeat_costs: tuple[float, ...]
    examples: int


class _Example(NamedTuple):
    features: NDArray[np.int16]
    numbers: Ints
    answer: int
    names: list[str]


#: Makes the neighbours that a shorter history would give some products.
Build = Callable[[History, Ints], Neighbours]


def tune(labels: Labels, history: History, build: Build) -> dict[str, Tuned]:
    """For each task."""
    examples, groups = _rehearse(history, build), _groups(history)
    return {task: _fitted(examples.pop(task), task, labels, groups) for task in TASKS}


def weights(tuned: Tuned, task: str, final: Facts, history: History) -> Floats:
    """A table or a trait that only the latest history has keeps its prior."""
    names = feature_names(final, task)
    prior = priors.prior(task, names, _groups(history))
    return priors.vector(dict(zip(names, prior, strict=True)) | tuned.learnt, names)


def _groups(history: History) -> int:
    return int(sum((g.lengths > 1).sum() for g in (history.orders, history.sessions)))


def _rehearse(history: History, build: Build) -> dict[str, list[_Example]]:
    examples: dict[str, list[_Example]] = {task: [] for task in TASKS}
    for until, since in pairwise([np.inf, *_cuts(history)]):
        asked = cases(history, since, until, _MAX_CASES)
        room = {t: _MAX_EXAMPLES - len(examples[t]) for t in TASKS if asked[t]}
        if seeds := {n for t in room if room[t] for own, _ in asked[t] for n in own}:
            earlier = build(history.before(since), np.array(sorted(seeds)))
            for task, most in room.items():
                examples[task] += islice(_answered(earlier, task, asked[task]), most)
            # Else it would stay in memory while the next is built.
            del earlier
    return examples


def _cuts(history: History) -> list[float]:
    """Moments that part off ever earlier stretches. Thin data affords more of them."""
    sources = [g.where(g.lengths > 1) for g in (history.orders, history.sessions)]
    work = sum(int((g.lengths.astype(int) ** 2).sum()) + 100 * g.size for g in sources)
    folds = int(np.clip(_FOLD_BUDGET // max(work, 1), 1, _MAX_FOLDS))
    # Orders are the scarcer, so they set the stretch, unless views began too late
    # for it to leave any behind, or orders are too few to say anything.
    orders, sessions = (groups.at for groups in sources)
    if len(sessions):
        orders = orders[orders >= sessions[0]]
    times = orders if len(orders) * 10 > len(sessions) else sessions
    if len(times) < _FEW <= len(sources[0]):
        times = sources[0].at
    stretch = min(int(len(times) * _HELD_OUT_SHARE), _MAX_CASES)
    return [times[-stretch * (fold + 1)] for fold in range(folds) if stretch]


def _answered(model: Neighbours, task: str, asked: list[Case]) -> Iterator[_Example]:
    """The questions whose answer is among the candidates; the rest teach nothing."""
    facts, allowed = model.facts, np.ones(model.facts.size, bool)
    names = feature_names(facts, task)
    for seeds, target in asked:
        found = candidates(facts, task, seeds, model.rows(seeds), allowed)
        if target in (numbers := found.numbers.tolist()):
            values = np.rint(features(facts, task, seeds, found) / _UNIT)
            values = values.astype(np.int16, "F")
            yield _Example(values, found.numbers, numbers.index(target), names)


def _aligned(example: _Example, names: list[str]) -> _Example:
    """With zeros for any table or trait that a still shorter history lacked."""
    if example.names == names:
        return example
    values = np.zeros((len(names), len(example.numbers)), np.int16, "F")
    values[[names.index(name) for name in example.names]] = example.features
    return example._replace(features=values, names=names)


def _fitted(examples: list[_Example], task: str, labels: Labels, groups: int) -> Tuned:
    costs = priors.REPEAT_COSTS[task]
    if not examples:
        return Tuned({}, costs, 0)
    names = examples[0].names
    examples = [_aligned(one, names) for one in examples]
    asked = [(one.features, [one.answer]) for one in examples]
    # A sample of a long history is surer than a short history of the sample's size.
    pull = np.clip(_PULL * _MAX_EXAMPLES / max(groups, 1), _LEAST_PULL, _PULL)
    fit = softmax.fit(asked, priors.prior(task, names, groups), pull, _UNIT)
    # Each question's best candidates, as rows. A short row is padded with the hopeless.
    scores, numbers = (
        np.full((len(examples), 3 * _PANEL), -np.inf),
        np.zeros((len(examples), 3 * _PANEL), int),
    )
    for row, example in enumerate(examples):
        own = fit.dot(example.features) * _UNIT
        order = (-own).argsort()[: 3 * _PANEL]
        scores[row, : len(order)], numbers[row, : len(order)] = (
            own[order],
            example.numbers[order],
        )
    answers = np.array([one.numbers[one.answer] for one in examples])
    right = (numbers == answers[:, None]) & (scores > -np.inf)
    alike = zip((labels.copies, labels.types), costs, strict=True)
    chosen = (
        _repeat_cost(scores, codes[numbers], right, cost) for codes, cost in alike
    )
    return Tuned(dict(zip(names, fit, strict=True)), tuple(chosen), len(examples))


def _repeat_cost(scores: Any, codes: Ints, right: Mask, standard: float) -> float:
    """The firmest cost that these shoppers' choices do not argue against."""
    times = repeats(np.tril(codes[:, :, None] == codes[:, None], -1).sum(2))
    hits = []
    for firmness in _FIRMNESS:
        panels = (standard * firmness * times - scores).argsort(1, kind="stable")[
            :, :_PANEL
        ]
        hits.append(np.take_along_axis(right, panels, 1).sum())
    return standard * next(
        f for f, own in zip(_FIRMNESS, hits, strict=True) if own >= max(hits) - 1
    )
