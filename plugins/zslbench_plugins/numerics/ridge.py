"""Ridge regression, from a Gram matrix or from a task's training rows."""

import numpy as np
import scipy

from zslbench.api import Floats, Task
from zslbench_plugins.numerics.covariance import spanning_spectrum


def solve_ridge(gram: Floats, ridge: float, right: Floats) -> Floats:
    """(gram + ridge·I)⁻¹·right for a positive semi-definite `gram`."""
    shifted = np.array(gram, dtype=np.float64)
    # A ridge below the Gram matrix's rounding error would leave it indefinite.
    shifted[np.diag_indices(len(gram))] += max(ridge, 1e-14 * np.trace(gram), 1e-300)
    factor = scipy.linalg.cho_factor(shifted.T, overwrite_a=True, check_finite=False)
    return scipy.linalg.cho_solve(factor, right, check_finite=False)


def regress(task: Task, ridge: float, products: Floats) -> Floats:
    """(XᵀX + ridge·I)⁻¹·products, where the `products` are Xᵀ times some targets."""
    if not task.is_thin:
        return solve_ridge(task.gram(), ridge, products)
    energies, axes = spanning_spectrum(task)
    return axes @ (axes.T @ products / (energies + max(ridge, 1e-14 * energies.sum(), 1e-300))[:, None])
