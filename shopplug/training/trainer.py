"""The steps of training, in order."""

from collections.abc import Callable, Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

from shopplug.model.features import feature_names
from shopplug.settings import Settings
from shopplug.store import model_file
from shopplug.training import associations, facts, priors, sparse, text
from shopplug.training.data import Catalogue, History
from shopplug.training.neighbours import Neighbours, neighbours
from shopplug.training.tuning import Tuned, rehearse, tune


class Trainer:
    """Does the catalogue's work once, then makes a model of any history of it."""

    def __init__(self, products: Catalogue, settings: Settings) -> None:
        self._fingerprint = products.fingerprint
        self._labels = facts.labels(products)
        self._text = text.vectorise(products, settings)
        self._alike = text.nearest(self._text.vectors, self._labels.place)
        self._copies = text.near_copies(self._text, self._alike)

    def _neighbours(self, history: History, counted: bool = False) -> Neighbours:
        known = facts.facts(self._labels, self._copies, history)
        return neighbours(known, self._alike, history, counted=counted)

    # BLAS threads spin while they wait, which beside a busy server costs many times
    # what they save. One thread also gives the same sums on every machine.
    @threadpool_limits.wrap(1, "blas")
    def publish(
        self,
        path: Path,
        history: History,
        *,
        lsh: bool = False,
        progress: Callable[[str], None] = lambda step: None,
    ) -> dict[str, Tuned]:
        # First, so that its tables are gone before the final ones take their room.
        progress("Testing on the latest history")
        examples = rehearse(history, self._neighbours)
        progress("Finding what is bought and viewed together")
        final = self._neighbours(history, counted=True)
        tuned = tune(examples, final.facts, history)
        kind_names = feature_names(final.facts, "basket")
        arrays = {
            **{kind: priors.vector(w, kind_names) for kind, w in priors.KINDS.items()},
            **{task: one.weights for task, one in tuned.items()},
            "text_norms": self._text.text_norms,
            "tagged_norms": self._text.tagged_norms,
        }
        arrays["bought_together"] += arrays["basket"]
        # Added after tuning, which would otherwise undo what the merchant asked for.
        leaning = priors.leaning(self._text.about["tag_weights"])
        for purpose in (*priors.KINDS, *tuned):
            names = feature_names(
                final.facts, purpose if purpose in tuned else "basket"
            )
            arrays[purpose] = arrays[purpose] + priors.vector(leaning, names)
        about = {
            **self._text.about,
            **associations.about(history, final),
            "fingerprint": self._fingerprint,
            "lsh": lsh,
            "copy_penalty": {
                **dict.fromkeys(priors.KINDS, priors.COPY_PENALTY),
                **{task: one.copy_penalty for task, one in tuned.items()},
            },
        }
        matrices = {
            "neighbours": final.stored(),
            "terms": self._text.postings(),
            "associations": associations.mine(history.orders),
        }
        if lsh:
            progress("Building the LSH index")
            matrices["lsh"] = self._lsh()
        progress("Mining basket associations and writing the model")
        model_file.write(path, about, final.facts, arrays, matrices)
        return tuned

    def _lsh(self) -> Iterator[tuple[int, memoryview]]:
        from shopplug.training import lsh

        return enumerate(sparse.packed_rows(lsh.nearest(self._text.vectors)))
