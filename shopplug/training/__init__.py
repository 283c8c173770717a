"""Catalogue and history in, model out."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from shopplug.records import Noted
from shopplug.settings import Settings
from shopplug.store import Store, controls
from shopplug.training import data
from shopplug.training.trainer import Trainer

_LISTED = 20


@dataclass(frozen=True)
class TrainingReport:
    products: int
    orders: int
    sessions: int
    #: For each task, how many held-out questions the blend's weights were fitted to.
    tuned_on: dict[str, int]
    #: The commonest ids in the history that match no product.
    unmatched: list[str]
    seconds: float

    def __str__(self) -> str:
        lines = [
            f"Trained on {self.products:,} products, {self.orders:,} orders and "
            f"{self.sessions:,} sessions with views in {self.seconds:.1f} s."
        ]
        if tuned := [f"{task} {n:,}" for task, n in self.tuned_on.items() if n]:
            lines.append(f"Tuned on this shop's latest choices: {', '.join(tuned)}.")
        else:
            lines.append(
                "Too little history to tune on yet, so standard weights apply."
            )
        if self.unmatched:
            ids = ", ".join(map(repr, self.unmatched[:5]))
            lines.append(f"Some ids in the history match no product, such as {ids}.")
        return "\n".join(lines)


def train(
    store: Store,
    path: Path,
    settings: Settings,
    now: float,
    lsh: bool,
    progress: Callable[[str], None] | None,
) -> TrainingReport:
    started = time.perf_counter()
    say = progress or (lambda step: None)
    say("Reading the catalogue and history")
    with store.read() as db:
        learnt = controls.learnable(db)
        products, history = data.load(db, now)
    if not settings.remember_customers:
        history = history.without_customers()
    say("Comparing product texts")
    size, trainer = len(products), Trainer(products, settings)
    # Long descriptions are most of a catalogue's memory, and have been read.
    del products
    tuned = trainer.publish(path, history, lsh=lsh, progress=say)
    report = TrainingReport(
        size,
        len(history.orders),
        len(history.sessions),
        {task: one.examples for task, one in tuned.items()},
        history.unmatched[:_LISTED],
        time.perf_counter() - started,
    )
    notes = {"train": asdict(report), "learnt": learnt}
    store.record((Noted(at=now, name=k, value=v) for k, v in notes.items()), wait=True)
    return report
