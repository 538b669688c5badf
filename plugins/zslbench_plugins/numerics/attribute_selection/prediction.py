"""A plain predictor of attributes from features, for selecting and studying attributes without a base."""

from collections.abc import Callable

import numpy as np

from zslbench.api import Floats, Ints, Task
from zslbench_plugins.numerics.ridge import solve_ridge

_RIDGE = 0.1  # times the mean eigenvalue of the scatter matrix


def attribute_predictor(
    task: Task, vectors: Floats, held_out: Ints | None = None
) -> Callable[[Floats], Floats]:
    """Ridge regression with an intercept onto the seen classes' `vectors`, without the `held_out` rows."""
    without = slice(0) if held_out is None else held_out
    rows, targets = task.features[without].astype(np.float64), vectors[task.labels[without]]
    count = len(task.labels) - len(rows)
    mean = (task.class_sums().sum(axis=0) - rows.sum(axis=0)) / count
    intercept = (task.class_counts() @ vectors - targets.sum(axis=0)) / count
    scatter = task.gram() - rows.T @ rows - count * np.outer(mean, mean)
    cross = task.class_sums().T @ vectors - rows.T @ targets - count * np.outer(mean, intercept)
    # The second term outweighs the rounding error of centring features that hardly vary.
    weights = solve_ridge(
        scatter, _RIDGE * np.trace(scatter) / len(mean) + 1e-12 * np.trace(task.gram()), cross
    )
    return lambda features: (features - mean) @ weights + intercept
