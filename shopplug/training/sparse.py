"""Sparse matrices that keep only the best few of each row."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from sparse_dot_topn import sp_matmul_topn

from shopplug.model import Floats, Ints

Matrix: TypeAlias = sp.csr_matrix
_THREADS = min(os.cpu_count() or 1, 4)
#: Below this many multiplications, starting threads costs more than they save.
_WORTH_THREADS = 200_000


def best_of_product(left: Matrix, right: Matrix, most: int) -> Matrix:
    """The largest positive entries of each row of `left @ right`, never all of them."""
    if not (left.nnz and right.nnz):
        return Matrix((left.shape[0], right.shape[1]), dtype=np.float32)
    left, right = (Matrix(one, dtype=np.float32) for one in (left, right))
    work = np.diff(right.indptr)[left.indices].sum(dtype=np.int64)
    threads = _THREADS if work > _WORTH_THREADS else None
    found = sp_matmul_topn(left, right, most, threshold=0.0, n_threads=threads)
    # It keeps room for `most` in every row, and a copy does not.
    return Matrix(found, copy=True)


@dataclass
class Deferred:
    """As `best_of_product`, but its rows are worked out when they are asked for."""

    left: Matrix
    right: Matrix
    most: int

    def __getitem__(self, rows: Ints) -> Matrix:
        return best_of_product(self.left[rows], self.right, self.most)


#: A row for each seed product.
Table: TypeAlias = Matrix | Deferred


def best(matrix: Matrix, most: int) -> Matrix:
    return best_of_product(matrix, sp.identity(matrix.shape[1], "f", "csr"), most)


def best_of_sum(parts: Sequence[Matrix], most: int) -> Matrix:
    """As one product, which is much quicker than adding them one by one."""
    height, count = parts[0].shape[0], len(parts)
    adding = membership(np.tile(np.arange(height), count), height).T.tocsr()
    return best_of_product(adding, sp.vstack(parts, "csr"), most)


def membership(codes: Ints, count: int = 0) -> Matrix:
    """A row for each product, with a 1 in the column of its code."""
    shape = len(codes), max(count, int(codes.max(initial=0)) + 1)
    return Matrix((np.ones(len(codes), "f"), codes, np.arange(len(codes) + 1)), shape)


def shuffled(matrix: Matrix, chance: np.random.Generator) -> Matrix:
    """With each row's entries in a random order."""
    order = np.argsort(rows_of(matrix) + chance.random(matrix.nnz))
    return Matrix(
        (matrix.data[order], matrix.indices[order], matrix.indptr), matrix.shape
    )


def rows_of(matrix: Matrix) -> Ints:
    """The row of each stored entry."""
    return np.arange(matrix.shape[0], dtype=np.int32).repeat(np.diff(matrix.indptr))


def with_data(matrix: Matrix, data: Any) -> Matrix:
    return Matrix(
        (data.astype(np.float32, copy=False), matrix.indices, matrix.indptr),
        matrix.shape,
    )


def scaled(matrix: Matrix, rows: Any = None, columns: Any = None) -> Matrix:
    data = matrix.data
    if rows is not None:
        data = data * np.asarray(rows, np.float32).repeat(np.diff(matrix.indptr))
    if columns is not None:
        data = data * np.asarray(columns, np.float32)[matrix.indices]
    return with_data(matrix, data)


def only(matrix: Matrix, keep: Any) -> Matrix:
    """The stored entries that `keep` marks."""
    if keep.all():
        return matrix
    before = np.zeros(len(keep) + 1, matrix.indptr.dtype)
    np.cumsum(keep, out=before[1:])
    return Matrix(
        (matrix.data[keep], matrix.indices[keep], before[matrix.indptr]), matrix.shape
    )


def off_diagonal(matrix: Matrix, numbers: Ints | None = None) -> Matrix:
    """Without each row's own column. `numbers` says which rows of a table these are."""
    own = np.arange(matrix.shape[0]) if numbers is None else numbers
    lengths = np.diff(matrix.indptr)
    return only(matrix, matrix.indices != own.astype(np.int32).repeat(lengths))


def row_sums(matrix: Matrix) -> Floats:
    return matrix @ np.ones(matrix.shape[1], np.float32)


def row_peaks(matrix: Matrix) -> Floats:
    peaks = np.zeros(matrix.shape[0], np.float32)
    filled = np.diff(matrix.indptr) > 0
    peaks[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][filled])
    return peaks


def at(chosen: Matrix, tables: Iterable[Matrix]) -> Iterator[Floats]:
    """Each table's values at the entries of `chosen`, which has few and short rows."""
    # A dense map of the columns in use, where a search of each row would be slow.
    used = np.zeros(chosen.shape[1], bool)
    used[chosen.indices] = True
    columns, width = used.cumsum() * used, used.sum() + 1
    origins, starts = np.arange(chosen.shape[0]) * width, chosen.indptr[:-1]

    def cells(matrix: Matrix) -> Ints:
        return origins.repeat(np.diff(matrix.indptr)) + columns.take(matrix.indices)

    # Each entry's place in its row, from 1. Place 0 takes what was not chosen.
    lengths = np.diff(chosen.indptr)
    places = np.zeros(len(origins) * width, np.min_scalar_type(lengths.max(initial=0)))
    places[cells(chosen)] = np.arange(1, chosen.nnz + 1) - starts.repeat(lengths)
    for table in tables:
        found, values = places.take(cells(table)), np.zeros(chosen.nnz + 1, np.float32)
        values[(starts.repeat(np.diff(table.indptr)) + found) * (found > 0)] = (
            table.data
        )
        yield values[1:]


def cut(packed: Floats, starts: Ints) -> Iterator[Floats]:
    """Each run of rows, without copying."""
    return (packed[start:end] for start, end in pairwise(starts.tolist()))


def pair_products(matrix: Matrix, first: Ints, second: Ints) -> Floats:
    """The dot product of each pair of rows, in bounded memory."""
    lengths = np.diff(matrix.indptr).astype(np.int64)
    work = (lengths[first] + lengths[second]).cumsum()
    edges = work.searchsorted(np.arange(0, work.max(initial=0), 500_000))
    parts = [
        row_sums(matrix[first[a:b]].multiply(matrix[second[a:b]]))
        for a, b in pairwise([0, *edges, len(first)])
        if b > a
    ]
    return np.concatenate([np.zeros(0, np.float32), *parts])


def packed_rows(matrix: Matrix) -> Iterator[memoryview]:
    """The bytes of each row, as float32 pairs of column and value."""
    pairs = np.stack([matrix.indices, matrix.data], 1, dtype="f", casting="unsafe")
    return (row.data for row in cut(pairs, matrix.indptr))
