"""The mean, principal axes and within-class variances of a task's training rows."""

from collections.abc import Callable

import numpy as np
import scipy

from zslbench.api import Floats, Task, check_size, chunks


def spectrum_of(rows: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of rowsᵀ·rows, ascending, and its eigenvectors as columns: at most one for each row."""
    check_size("The axes of rows × features", len(rows), rows.shape[1], 32)
    axes, singular, _ = np.linalg.svd(np.asarray(rows.T, np.float64), full_matrices=False)
    return singular[::-1] ** 2, np.ascontiguousarray(axes[:, ::-1])


def spanning_spectrum(task: Task) -> tuple[Floats, Floats]:
    """`task.spectrum()`. For a thin task it has only the eigenvectors that span the rows."""
    if not task.is_thin:
        return task.spectrum()
    return task.feature_memo("thin spectrum", lambda: spectrum_of(task.features))


def mean_row(task: Task) -> Floats:
    return task.class_sums().sum(axis=0) / len(task.labels)


def feature_axes(task: Task) -> tuple[Floats, Floats]:
    """The variances along the features' principal axes, and those axes as columns, in float32."""

    def decompose() -> tuple[Floats, Floats]:
        mean = mean_row(task)
        if task.is_thin:
            energies, axes = spectrum_of(task.features - mean)
            return (energies / len(task.labels)).astype(np.float32), axes.astype(np.float32)
        check_size("The principal axes of features × features", task.width, task.width, 40)
        covariance = (task.gram() / len(task.labels) - np.outer(mean, mean)).astype(np.float32)
        variances, axes = np.linalg.eigh(covariance)
        return np.maximum(variances, 0), axes

    return task.feature_memo("principal axes", decompose)


def class_variances(task: Task, axes: Floats | None = None) -> Floats:
    """A row per seen class: the variance of each feature, or along each column of `axes`."""
    means = task.class_means().astype(np.float32)
    squares = np.zeros((len(means), means.shape[1] if axes is None else axes.shape[1]))
    for rows in chunks(len(task.labels)):
        labels = task.labels[rows]
        residuals = task.features[rows] - means[labels]
        present, places = np.unique(labels, return_inverse=True)
        members = scipy.sparse.eye_array(len(present), format="csc")[:, places]
        along = residuals if axes is None else residuals @ axes
        squares[present] += members @ np.square(along, dtype=np.float64)
    return squares / task.class_counts()[:, None]


def whitener(task: Task, shrinkage: float) -> Callable[[Floats], Floats]:
    """Whitens, up to a factor, by the within-class covariance plus `shrinkage` times its mean eigenvalue."""

    def decompose() -> tuple[Floats, Floats]:
        if task.is_thin:
            values, vectors = spectrum_of(task.features - task.class_means()[task.labels])
        else:
            values, vectors = np.linalg.eigh(task.gram() - task.class_sums().T @ task.class_means())
        # With one row a class the scatter is rounding error, which must not count as a shape.
        return np.maximum(values, 0) / max(values.sum() / task.width, 1e-9), vectors.astype(np.float32)

    values, vectors = task.feature_memo("within-class spectrum", decompose)
    losses = (1 - np.sqrt(shrinkage / (values + shrinkage))).astype(np.float32)
    return lambda rows: rows - np.linalg.multi_dot([rows, vectors * losses, vectors.T])
