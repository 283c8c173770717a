"""Finding each product's ten nearest by text: the default, exact, and by LSH."""

import time
from collections.abc import Iterator
from unittest.mock import patch

from datasketch import MinHashLSHForest, WeightedMinHashGenerator

from benchmarks.shops import Sample
from benchmarks.timing import Row, in_turns, seconds
from shopplug import Shop
from shopplug.training import data, facts, lsh, sparse, text


def _paper(vectors: sparse.Matrix) -> None:
    """The paper's search at the library's defaults, with hashing done in batches."""
    generator = WeightedMinHashGenerator(vectors.shape[1], 128, seed=1)
    batches = (vectors[at : at + 2000] for at in range(0, vectors.shape[0], 2000))
    hashes = [one for batch in batches for one in generator.minhash_many(batch) if one]
    forest = MinHashLSHForest(128)
    for number, one in enumerate(hashes):
        forest.add(number, one)
    forest.index()
    for one in hashes:
        forest.query(one, 11)


def rows(sample: Sample) -> Iterator[Row]:
    shop = Shop(sample.db)
    products, _ = data.load(shop.store.db, shop.clock())
    words, place = (
        text.vectorise(products, shop.settings),
        facts.columns(products).place,
    )
    # The paper has no pairs of words, so its search is spared them.
    single = words.vectors[:, [" " not in t or ":" in t for t in words.terms]]
    ours, theirs = in_turns(
        lambda: seconds(shop.train), lambda: seconds(_paper, single)
    )
    yield Row("train, all of it", ours, "MinHash and LSH Forest alone", theirs)

    with patch.object(text, "_WORK", float("inf")):
        start = time.perf_counter()
        exact = sparse.best(text.nearest(words.vectors, place), 10)
        exact_took = time.perf_counter() - start
    tenth = -sparse.row_peaks(-exact)
    for name, search in (
        ("default", lambda: text.nearest(words.vectors, place)),
        ("lsh", lambda: lsh.nearest(words.vectors)),
    ):
        start = time.perf_counter()
        found = sparse.best(search(), 10)
        yield Row(f"{name} search", time.perf_counter() - start, "exact", exact_took)
        right = (found.data >= tenth[sparse.rows_of(found)] - 1e-4).sum()
        yield Row(f"{name} recall at 10", 100 * right / exact.nnz, "exact", 100, "%")
