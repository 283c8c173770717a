"""Text relatedness worked out on request, from the model's index of terms."""

import math
from collections import Counter, defaultdict

import numpy as np

from shopplug.model import TAGS, Floats, Ints
from shopplug.model.words import Analyser, tag, weight
from shopplug.ranking.snapshot import Snapshot, once
from shopplug.store import catalogue

#: How many of the newest untrained products are compared with each other.
_MAX_UNTRAINED = 2_000


def _analyser(snapshot: Snapshot) -> Analyser:
    about = snapshot.model.about if snapshot.model else {}
    language = about.get("language", snapshot.settings.language)
    return Analyser(language, about.get("stop_words", ()))


def cosines(
    snapshot: Snapshot, seed: int, *, tagged: bool, most: int
) -> tuple[Ints, Floats]:
    """Equation 1 of Kaminskas et al. for the trained products, best first.

    `tagged` adds the weighted brand and categories of Belevselis and Tjortjis.
    """
    model = snapshot.model
    if model is None:
        return np.zeros(0, int), np.zeros(0, np.float32)
    (product,) = snapshot.index.products([seed])
    terms = Counter(
        _analyser(snapshot).terms(product.name, product.keywords, product.description)
    )
    if tagged:
        terms.update(tag(n, value) for n in TAGS if (value := getattr(product, n)))

    size, length = model.facts.size, 0.0
    dots = np.zeros(size, np.float32)
    for term, postings in zip(terms, model.read("terms", list(terms), 2), strict=True):
        # The smoothed inverse document frequency that scikit-learn used in training.
        idf = math.log((1 + size) / (1 + max(len(postings), 1))) + 1
        times = (
            weight(term, model.about["tag_weights"], model.about["colours"])
            if tagged
            else 1
        )
        own = (1 + math.log(terms[term])) * idf * times
        length += own * own
        dots[postings[:, 0].astype(np.intp)] += postings[:, 1] * (own * times)
    if seed < size:
        dots[seed] = 0
    found = dots.nonzero()[0]
    # Ties go to the products that follow the seed, so that none is always last.
    found = np.roll(found, -found.searchsorted(seed))
    norms = model.arrays["tagged_norms" if tagged else "text_norms"]
    scores = dots[found] / norms[found] / np.float32(math.sqrt(length) or 1)
    best = np.argsort(-scores.round(5), kind="stable")[:most]
    return found[best], scores[best]


@once
def _untrained_names(snapshot: Snapshot) -> tuple[dict[str, list[int]], dict[int, int]]:
    """The untrained products with each stem in their name, and each name's length."""
    analyser, count = _analyser(snapshot), len(snapshot.index.ids)
    first = max(
        snapshot.model.facts.size if snapshot.model else 0, count - _MAX_UNTRAINED
    )
    named, sizes = defaultdict(list), {}
    for number, name, *_ in catalogue.texts(snapshot.index.store.db, first=first):
        if number < count:
            stems = set(analyser.stems(name))
            sizes[number] = len(stems)
            for stem in stems:
                named[stem].append(number)
    return named, sizes


def untrained_matches(snapshot: Snapshot, seed: int) -> list[tuple[int, float]]:
    """Products added since the last training, by the likeness of their names."""
    named, sizes = _untrained_names(snapshot)
    stems = set(_analyser(snapshot).stems(snapshot.index.products([seed])[0].name))
    shared = Counter(number for stem in stems for number in named.get(stem, ()))
    alike = [(n, c / math.sqrt(len(stems) * sizes[n])) for n, c in shared.items()]
    return sorted(alike, key=lambda one: (-one[1], one[0] <= seed, one[0]))
