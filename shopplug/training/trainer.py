"""The steps of training, in order."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from shopplug.model import Ints, Labels
from shopplug.model.fit import FitReader
from shopplug.settings import Settings
from shopplug.store import model_file
from shopplug.training import add_ons, associations, facts, fits, priors, sparse, text
from shopplug.training.customers import Customers
from shopplug.training.data import Catalogue, History
from shopplug.training.garbage import collecting_once
from shopplug.training.names import Names
from shopplug.training.neighbours import Neighbours, Tables
from shopplug.training.product_types import product_types
from shopplug.training.tuning import Tuned, tune, weights
from shopplug.training.type_table import Dictionary


class Trainer:
    """Does the catalogue's work once, then makes a model of any history of it."""

    @collecting_once()
    def __init__(self, products: Catalogue, settings: Settings) -> None:
        self._fingerprint = products.fingerprint
        columns = facts.columns(products)
        self._text = text.vectorise(products, settings)
        self._alike = text.nearest(self._text.vectors, columns.place)

        names = Names(products, settings.language)
        dictionary, families = Dictionary(names.language), fits.device_families(names)
        reader = FitReader(names.language, families)
        types = product_types(
            products, names, dictionary, self._alike, columns.log_price
        )
        fit = fits.fits(products, names, types, reader)
        self._labels = Labels(
            tags=columns.tags,
            ranges=columns.ranges,
            log_price=columns.log_price,
            serial=columns.serial,
            types=types.codes,
            are_main=types.marked("main")[types.codes],
            fits=fit.codes,
            fit_between=fit.between,
            copies=text.near_copies(self._text, self._alike),
            families=names.families(columns.tags[0]),
            twins=names.twins(columns.tags[0]),
        )
        made_for = add_ons.purposes(products, types, dictionary, reader)
        models = add_ons.named_models(names, reader)
        self._goes_with, self._add_ons = add_ons.add_ons(
            products, names, types, self._labels, made_for, models, self._alike
        )
        self._about = {
            "type_names": types.names,
            "fit_names": fit.names,
            "names_language": names.language,
            "device_families": families,
        }

    def _tables(self, history: History, counted: bool = False) -> Tables:
        known = facts.facts(self._labels, self._goes_with, history)
        return Tables(known, self._alike, self._add_ons, history, counted=counted)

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
        # First, so that its examples are gone before the final tables take their room.
        progress("Testing on the latest history")
        customers = Customers(self._labels, self._add_ons, history)

        def rehearsed(earlier: History, seeds: Ints) -> Neighbours:
            # Customers are asked about their later orders too.
            lines = history.purchases
            ordered = lines["product"][lines["at"] > earlier.newest]
            model = self._tables(earlier).neighbours(np.union1d(seeds, ordered))
            customers.rehearse(model, earlier.newest)
            return model

        tuned = tune(self._labels, history, rehearsed)
        progress("Finding what is bought and viewed together")
        final = self._tables(history, counted=True)
        learnt = {
            task: weights(tuned[task], task, final.facts, history) for task in tuned
        }
        arrays = {
            **priors.published(final.facts, learnt, self._text.about["tag_weights"]),
            "text_norms": self._text.text_norms,
            "tagged_norms": self._text.tagged_norms,
        }
        arrays |= customers.arrays(arrays, final.facts)
        about = {
            **self._text.about,
            **self._about,
            **associations.about(history, final),
            "fingerprint": self._fingerprint,
            "lsh": lsh,
            "sells_families": facts.sells_families(self._labels, history.orders),
            "repeat_costs": {
                **dict.fromkeys(priors.KINDS, priors.REPEAT_COSTS["product"]),
                "bought_together": tuned["basket"].repeat_costs,
                **{task: one.repeat_costs for task, one in tuned.items()},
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
