"""The features' axes, found from the rows where those are much fewer than the features."""

import numpy as np

from zslbench.api import Floats, Task, check_size
from zslbench_plugins.numerics.ridge import solve_ridge


def is_thin(task: Task) -> bool:
    return 2 * len(task.labels) < task.width


def spectrum_of(rows: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of rowsᵀ·rows, ascending, and its eigenvectors as columns: at most one for each row."""
    check_size("The axes of rows × features", len(rows), rows.shape[1], 32)
    axes, singular, _ = np.linalg.svd(np.asarray(rows.T, np.float64), full_matrices=False)
    return singular[::-1] ** 2, np.ascontiguousarray(axes[:, ::-1])


def spanning_spectrum(task: Task) -> tuple[Floats, Floats]:
    """`task.spectrum()`, or only as much of it as spans the rows."""
    if not is_thin(task):
        return task.spectrum()
    return task.feature_memo("thin spectrum", lambda: spectrum_of(task.features))


def regress(task: Task, ridge: float, products: Floats) -> Floats:
    """(XᵀX + ridge·I)⁻¹·products, where the `products` are Xᵀ times some targets."""
    if not is_thin(task):
        return solve_ridge(task.gram(), ridge, products)
    energies, axes = spanning_spectrum(task)
    return axes @ (axes.T @ products / (energies + max(ridge, 1e-14 * energies.sum(), 1e-300))[:, None])
