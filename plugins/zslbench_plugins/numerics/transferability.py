"""How well a sample could stand for an unseen class (Guo et al., TIP 2017, Eq. 3 to 7)."""

from typing import NamedTuple

import numpy as np
import scipy

from zslbench.api import Floats, Ints, Task, chunks, unit_rows
from zslbench_plugins.numerics.sample_kernels import product

_WHITENING_FLOOR = 1.0  # added to the class vectors' spectrum, as a multiple of its mean
_SMALLEST_FLOAT32_RIDGE = 0.01
X = dict(T=2.0, post=1.0, span=False)


class ClassSpace(NamedTuple):
    """ψ of each class."""

    seen: Floats
    unseen: Floats


def class_space(task: Task, whiten: bool) -> ClassSpace:
    """The class vectors, centred on the seen classes and perhaps whitened; or such vectors for a graph."""
    count = len(task.seen)
    vectors = np.vstack([task.seen.vectors, task.unseen.vectors]) if task.seen.has_vectors else _embed(task)
    vectors = vectors - vectors[:count].mean(axis=0)
    if whiten:
        _, singular, axes = np.linalg.svd(vectors[:count], full_matrices=False)
        spectrum = singular**2
        if spectrum[0] > 0:
            floor = _WHITENING_FLOOR * spectrum[spectrum > 1e-12 * spectrum[0]].mean()
            if X["span"]:
                vectors = vectors @ axes.T * (spectrum > 1e-12 * spectrum[0]) @ axes
            vectors -= (vectors @ axes.T) * (1 - np.sqrt(floor / (spectrum + floor))) @ axes
    return ClassSpace(vectors[:count], vectors[count:])


def _embed(task: Task) -> Floats:
    """Vectors whose inner products are the graph's similarities, or as near to them as any can be."""
    sides = (task.seen, task.unseen)
    values, axes = np.linalg.eigh(
        np.block([[rows.similarity(columns) for columns in sides] for rows in sides])
    )
    return axes * np.sqrt(np.maximum(values, 0))


def _gram(rows: Floats, device: str) -> Floats:
    total = np.zeros((rows.shape[1],) * 2, rows.dtype)
    for part in chunks(len(rows), 16384):
        total += product(rows[part].T, rows[part], device)
    return total


def _normal_matrix(task: Task, ridge: float) -> Floats:
    """XᵀX + εI, where ε is `ridge` times the mean eigenvalue of XᵀX."""
    if ridge < _SMALLEST_FLOAT32_RIDGE:
        gram = task.gram()
    else:
        gram = task.feature_memo("float32 gram", lambda: _gram(task.features, task.device))
    matrix = gram.copy()
    matrix[np.diag_indices(len(gram))] += max(ridge, 1e-10) * np.trace(gram) / len(gram) or 1
    return matrix


def _solve(matrix: Floats, right: Floats) -> Floats:
    factor = scipy.linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return scipy.linalg.cho_solve(factor, right.astype(matrix.dtype), check_finite=False).astype(np.float32)


def seen_regression(task: Task, ridge: float) -> Floats:
    """(XᵀX + εI)⁻¹XᵀY, a least-squares classifier per seen class. Times their vectors it is P of Eq. 4."""
    return task.feature_memo(
        ("stzsl regression", ridge), lambda: _solve(_normal_matrix(task, ridge), task.class_sums().T)
    )


def projection(task: Task, ridge: float, space: ClassSpace) -> Floats:
    """P of Eq. 4, from the source samples."""
    return seen_regression(task, ridge) @ space.seen.astype(np.float32)


def refined_projection(
    task: Task, ridge: float, space: ClassSpace, rows: Floats, labels: Ints, weights: Floats
) -> Floats:
    """P of Eq. 4, from the source samples and these target rows with their estimated labels and weights α."""
    matrix = _normal_matrix(task, ridge)
    weights = weights.astype(matrix.dtype)[:, None]
    weighted = rows * weights
    matrix += _gram(weighted, task.device)
    targets = weights * space.unseen[labels].astype(matrix.dtype)
    return _solve(matrix, task.class_sums().T @ space.seen + product(weighted.T, targets, task.device))


def gaussian_log_density(rows: Floats, projection: Floats, space: ClassSpace, device: str) -> Floats:
    """Eq. 5 between unit-length vectors, up to its scale: −‖xP − a‖²/2 + 1, a row per unseen class."""
    classes = unit_rows(space.unseen).astype(np.float32)
    parts = [classes @ unit_rows(product(rows[part], projection, device)).T for part in chunks(len(rows))]
    return np.concatenate(parts, axis=1)


def graph_log_probability(outputs: Floats, graph: Floats) -> Floats:
    """Eq. 6 and 7, from base classifiers' outputs and each unseen class's row of similarities to them."""
    graph = graph - min(graph.min(), 0)
    graph = graph / np.maximum(graph.sum(axis=1, keepdims=True), 1e-300)
    mass = np.maximum(graph @ scipy.special.softmax(outputs, axis=1).T, 1e-300)
    return np.log(mass / mass.sum(axis=0))


def transferability(log_density: Floats) -> Floats:
    """p, a row per unseen class, with 1 for the class's best sample."""
    logs = log_density / (X["T"] * log_density.std() or 1)
    logs -= X["post"] * scipy.special.logsumexp(logs, axis=0)
    return np.exp(logs - logs.max(axis=1, keepdims=True))
