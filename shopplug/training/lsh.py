"""Weighted MinHash and an LSH Forest, as in Belevselis and Tjortjis."""

import numpy as np
from datasketch import MinHashLSHForest, WeightedMinHashGenerator

from shopplug.training import sparse, text
from shopplug.training.sparse import Matrix

_SAMPLES = 128
#: The forest's default of 8 trees finds under half of the true top ten.
_TREES = 32
_FETCHED = 50
#: Hashing takes about 3.5 KB for each entry, so it goes in chunks of this many.
_CHUNK = 20_000
#: The generator holds 1.5 KB for each term, so only so many are kept: the commonest.
_MAX_TERMS = 100_000


def nearest(vectors: Matrix, most: int = text.NEIGHBOURS) -> Matrix:
    """Over-fetch from the forest, drop the seed, and re-score by exact cosine."""
    size = vectors.shape[0]
    shared = np.bincount(vectors.indices, minlength=vectors.shape[1])
    kept = np.argsort(-shared, kind="stable")[: min(_MAX_TERMS, (shared > 1).sum())]
    sketched = vectors[:, kept]
    numbers = np.diff(sketched.indptr).nonzero()[0]
    if not len(numbers):
        return Matrix((size, size), dtype=np.float32)

    generator = WeightedMinHashGenerator(len(kept), _SAMPLES, seed=1)
    step = max(1, _CHUNK * len(numbers) // sketched.nnz)
    hashes = [
        one
        for at in range(0, len(numbers), step)
        for one in generator.minhash_many(sketched[numbers[at : at + step]])
    ]
    forest = MinHashLSHForest(_SAMPLES, _TREES)
    for number, one in zip(numbers.tolist(), hashes, strict=True):
        forest.add(number, one)
    forest.index()

    fetched = [sorted(forest.query(one, _FETCHED + 1)) for one in hashes]
    rows = numbers.repeat([len(found) for found in fetched])
    columns = np.concatenate(fetched)
    scored = Matrix(
        (sparse.pair_products(vectors, rows, columns), (rows, columns)), (size, size)
    )
    return sparse.best(sparse.off_diagonal(scored), most)
