"""Graphs of nearest neighbours, and label propagation over them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from zslbench.api import Floats, Ints, chunks, unit_rows

_BLOCK_ROWS = 512
_FIRST_FEATURES, _SAME_COSINE = 24, 1 - 1e-6
_MAX_ITERATIONS, _TOLERANCE = 200, 1e-7


def largest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """The columns of each row's `count` largest values, in no order, and those values."""
    count = min(count, values.shape[1])
    columns = np.argpartition(values, -count, axis=1)[:, values.shape[1] - count :]
    return columns, np.take_along_axis(values, columns, axis=1)


def keep_largest(values: Floats, count: int) -> Floats:
    """Zero all but the `count` largest of each row. Ties for the last place are all kept."""
    if count >= values.shape[1]:
        return values
    return values * (values >= np.partition(values, -count, axis=1)[:, -count, None])


def nearest_graph(similarity: Floats, neighbours: int) -> Floats:
    """The similarities of the pairs of distinct nodes of which either is among the other's nearest."""
    edges = keep_largest(similarity * (1 - np.eye(len(similarity))), neighbours)
    return np.maximum(edges, edges.T)


def nearest_others(rows: Floats, count: int) -> tuple[Ints, Floats]:
    """For each row, the `count` other rows that are nearest by cosine, and those cosines."""
    rows, blocks = unit_rows(rows).astype(np.float32), []
    for block in chunks(len(rows), _BLOCK_ROWS):
        cosines = rows[block] @ rows.T
        np.fill_diagonal(cosines[:, block], -np.inf)
        columns, values = largest(cosines, min(count, len(rows) - 1))
        blocks.append((columns.copy(), values))  # a view would keep the whole block
    columns, values = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    return columns, values


def links(columns: Ints, weights: Floats, width: int) -> scipy.sparse.csr_array:
    """The sparse matrix with weights[i, j] at (i, columns[i, j])."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return scipy.sparse.csr_array((weights.flatten(), columns.flatten(), starts), (len(columns), width))


def propagate(graph: scipy.sparse.csr_array, labelled: int, alpha: float) -> Floats:
    """Label propagation from a symmetric graph's first `labelled` nodes: a column each, a row per other node.

    Column c solves (I − αS)·f = e_c with S = D^−½·W·D^−½, by conjugate gradients.
    """
    degrees = graph.sum(axis=1, dtype=np.float64)
    scale = scipy.sparse.diags_array(np.where(degrees > 0, degrees, 1) ** -0.5)
    spread = (alpha * scale @ graph @ scale).tocsr()
    residual = np.eye(len(degrees), labelled)
    solution, direction, size = np.zeros_like(residual), residual.copy(), np.ones(labelled)
    for _ in range(_MAX_ITERATIONS):
        image = direction - spread @ direction
        step = size / np.maximum(np.einsum("ij,ij->j", direction, image), 1e-300)
        solution += step * direction
        residual -= step * image
        last, size = size, np.einsum("ij,ij->j", residual, residual)
        if size.max() < _TOLERANCE**2:
            break
        direction = residual + size / np.maximum(last, 1e-300) * direction
    return np.maximum(solution[labelled:], 0)


def log_shares(values: Floats) -> Floats:
    """The logarithm of each value's share of its row, which is never below that of 1e-12."""
    return np.log(np.maximum(values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300), 1e-12))


@dataclass(frozen=True, eq=False)
class NearestRow:
    """A nearest-neighbour lookup: a row gets the values of the stored row that is nearest by cosine."""

    directions: Floats
    values: Floats

    @classmethod
    def of(cls, rows: Floats, values: Floats) -> NearestRow:
        return cls(unit_rows(rows), values)

    def __call__(self, rows: Floats) -> Floats:
        # Most rows that are scored are stored ones, which their first few features are enough to find.
        nearest = _nearest(*(unit_rows(each[:, :_FIRST_FEATURES]) for each in (rows, self.directions)))
        is_new = np.vecdot(unit_rows(rows), self.directions[nearest]) < _SAME_COSINE
        nearest[is_new] = _nearest(rows[is_new], self.directions)
        return self.values[nearest]


def _nearest(rows: Floats, directions: Floats) -> Ints:
    blocks = chunks(max(len(rows), 1), _BLOCK_ROWS)
    return np.concatenate([(rows[block] @ directions.T).argmax(axis=1) for block in blocks])
