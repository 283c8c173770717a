"""Sparse matrices that keep only the best few of each row."""

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from sparse_dot_topn import sp_matmul_topn

from shopplug.model import Floats, Ints

Matrix: TypeAlias = sp.csr_matrix
_THREADS = min(os.cpu_count() or 1, 4)
#: Below this many multiplications, threads cost a busy machine more than they save.
_WORTH_THREADS = 5_000_000


def best_of_product(left: Matrix, right: Matrix, most: int) -> Matrix:
    """The largest positive entries of each row of `left @ right`, never all of them."""
    if not (left.nnz and right.nnz):
        return Matrix((left.shape[0], right.shape[1]), dtype=np.float32)
    left, right = (Matrix(one, dtype=np.float32) for one in (left, right))
    work = np.diff(right.indptr).take(left.indices).sum(dtype=np.int64)
    threads = _THREADS if work > _WORTH_THREADS else None
    return Matrix(sp_matmul_topn(left, right, most, threshold=0.0, n_threads=threads))


def best(matrix: Matrix, most: int) -> Matrix:
    return best_of_product(matrix, sp.identity(matrix.shape[1], "f", "csr"), most)


def membership(codes: Ints, count: int = 0) -> Matrix:
    """A row for each product, with a 1 in the column of its code."""
    shape = len(codes), max(count, int(codes.max(initial=0)) + 1)
    return Matrix((np.ones(len(codes), "f"), codes, np.arange(len(codes) + 1)), shape)


def in_order(matrix: Matrix) -> Matrix:
    """With each row sorted by column. Transposing twice is quicker than sorting."""
    return matrix if matrix.has_sorted_indices else matrix.tocsc().tocsr()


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
        data = data * np.asarray(columns, np.float32).take(matrix.indices)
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


def off_diagonal(matrix: Matrix) -> Matrix:
    return only(matrix, matrix.indices != rows_of(matrix))


def row_sums(matrix: Matrix) -> Floats:
    return matrix @ np.ones(matrix.shape[1], np.float32)


def row_peaks(matrix: Matrix) -> Floats:
    peaks = np.zeros(matrix.shape[0], np.float32)
    filled = np.diff(matrix.indptr) > 0
    peaks[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][filled])
    return peaks


def values_at(matrix: Matrix, rows: Ints, columns: Ints) -> Floats:
    if not len(rows):
        return np.zeros(0, np.float32)
    matrix.sum_duplicates()
    return np.asarray(matrix[rows, columns]).ravel()


def cut(packed: Floats, starts: Ints) -> Iterator[memoryview]:
    """The bytes of each run of rows, without copying."""
    whole = np.ascontiguousarray(packed).reshape(-1).view(np.uint8).data
    edges = (starts.astype(np.int64) * packed.shape[1] * packed.itemsize).tolist()
    return (whole[start:end] for start, end in pairwise(edges))


def pair_products(matrix: Matrix, first: Ints, second: Ints) -> Floats:
    """The dot product of each pair of rows, in bounded memory."""
    lengths = np.diff(matrix.indptr).astype(np.int64)
    work = (lengths[first] + lengths[second]).cumsum()
    edges = work.searchsorted(np.arange(0, work.max(initial=0), 4_000_000))
    parts = [
        row_sums(matrix[first[a:b]].multiply(matrix[second[a:b]]))
        for a, b in pairwise([0, *edges, len(first)])
        if b > a
    ]
    return np.concatenate([np.zeros(0, np.float32), *parts])


def packed_rows(matrix: Matrix) -> Iterator[memoryview]:
    """The bytes of each row, as float32 pairs of column and value."""
    pairs = np.stack([matrix.indices, matrix.data], 1, dtype="f", casting="unsafe")
    return cut(pairs, matrix.indptr)
