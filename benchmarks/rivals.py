"""Other recommenders, each in several settings. One maps rows of seeds to scores."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse as sp
from implicit import nearest_neighbours
from implicit.als import AlternatingLeastSquares
from sparse_dot_topn import sp_matmul_topn

from shopplug.training.data import Groups

Rival = Callable[[sp.csr_matrix], sp.csr_matrix | np.ndarray]
_EASE_PRODUCTS = 6_000


def rivals(groups: Groups, in_sequence: bool) -> Iterator[tuple[str, Rival]]:
    """Trained on all of the groups, and on the latest quarter if there are many."""
    several = groups.where(groups.lengths > 1)
    stretches = [several]
    if len(several) > 4_000:
        stretches.append(several.where(several.at >= np.quantile(several.at, 0.75)))
    for stretch in stretches:
        yield from _over_sets(stretch.matrix)
        if in_sequence:
            yield from _sequential_rules(stretch)


def _over_sets(rows: sp.csr_matrix) -> Iterator[tuple[str, Rival]]:
    counts = rows.getnnz(0)
    yield "popularity", lambda seeds: np.tile(counts, (seeds.shape[0], 1))

    together = (rows.T @ rows).tocsr()
    confidence = sp.diags(1 / np.maximum(counts, 1)) @ together
    yield "associations", lambda seeds: seeds @ confidence

    for kind in ("CosineRecommender", "TFIDFRecommender", "BM25Recommender"):
        for most in (20, 200):
            knn = getattr(nearest_neighbours, kind)(K=most)
            knn.fit(rows.astype(float), show_progress=False)
            yield "item-kNN", lambda seeds, knn=knn: seeds @ knn.similarity

    worth = np.linspace(0.5, 1, rows.shape[0]) / np.sqrt(rows.getnnz(1))
    past = sp.csr_matrix(rows.T @ sp.diags(worth), dtype="f")
    for most in (100, 500):
        yield "session-kNN", lambda seeds, k=most: sp_matmul_topn(seeds, past, k) @ rows

    busiest = np.argsort(-counts)[: min(_EASE_PRODUCTS, np.count_nonzero(counts))]
    gram, chosen = (
        together[busiest][:, busiest].toarray(),
        sp.identity(len(counts), "f", "csr")[busiest],
    )
    for ridge in (10, 100, 1_000):
        inverse = np.linalg.inv(gram + ridge * np.eye(len(gram), dtype="f"))
        effects = -inverse / inverse.diagonal()
        yield "EASE", lambda seeds, w=effects: seeds[:, busiest] @ w @ chosen

    for factors, alpha in ((8, 3), (32, 10), (128, 10)):
        als = AlternatingLeastSquares(factors, 10, alpha, random_state=0)
        als.fit(rows, show_progress=False)
        yield (
            "ALS",
            lambda seeds, als=als: (
                als.recalculate_user(np.arange(seeds.shape[0]), seeds)
                @ als.item_factors.T
            ),
        )


def _sequential_rules(sessions: Groups) -> Iterator[tuple[str, Rival]]:
    session = np.arange(len(sessions)).repeat(np.diff(sessions.starts))
    forward = sp.csr_matrix((sessions.size, sessions.size), dtype="f")
    for gap in range(1, 6):
        same = session[:-gap] == session[gap:]
        moves = sessions.products[:-gap][same], sessions.products[gap:][same]
        forward += sp.csr_matrix((np.full(same.sum(), 1 / gap), moves), forward.shape)
    for back in (0, 0.5):
        steps = forward + back * forward.T
        steps = sp.diags(1 / np.maximum(np.ravel(steps.sum(1)), 1)) @ steps
        yield "sequential rules", lambda seeds, steps=steps: seeds @ steps
