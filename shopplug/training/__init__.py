"""Catalogue and history in, model out."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from shopplug.model import TASKS
from shopplug.model.features import feature_names
from shopplug.settings import Settings
from shopplug.store import Store, model_file, notes
from shopplug.training import associations, data, facts, neighbours, priors, sparse, text


@dataclass(frozen=True)
class TrainingReport:
    products: int
    orders: int
    sessions: int
    seconds: float
    unmatched: list[str]


def train(
    store: Store,
    path: Path,
    settings: Settings,
    now: float,
    lsh: bool,
    progress: Callable[[str], None] | None,
) -> TrainingReport:
    started = time.perf_counter()
    with store.read() as db:
        products, history = data.load(db, now)
    words = text.vectorise(products, settings)
    tags = facts.tag_codes(products)
    alike = text.nearest(words.vectors, facts.places(products, tags))
    found = neighbours.neighbours(facts.facts(products, tags, history, text.near_copies(alike)), alike, history)
    arrays = {t: priors.as_vector(priors.PRIORS[t], feature_names(found.facts, t)) for t in TASKS}
    arrays |= {k: priors.as_vector(w, feature_names(found.facts, "basket")) for k, w in priors.KINDS.items()}
    about = {**words.about, "fingerprint": products.fingerprint, "lsh": False, "copy_penalty": {}, "pairs": [],
             "associations_from": "views" if len(history.visits) else "orders", "least_together": 1}
    model_file.write(path, about, found.facts, {**arrays, "text_norms": words.text_norms, "tagged_norms": words.tagged_norms},
        {"neighbours": found.stored(), "terms": words.postings(), "associations": associations.mine(history.orders)})
    report = TrainingReport(len(products), len(history.orders), len(history.visits), time.perf_counter() - started, history.unmatched[:20])
    with store.write() as db:
        notes.put(db, "train", asdict(report), now)
    return report
