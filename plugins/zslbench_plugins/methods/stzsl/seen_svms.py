"""The seen classes' one-vs-all SVMs: the base classifiers of Eq. 6, and their scores in GZSL.

They train on every source sample, so they are linear and solved in the primal, with a squared hinge.
"""

import numpy as np

from zslbench.api import Ints, Task, check_size
from zslbench_plugins.methods.dap import squared_hinge
from zslbench_plugins.numerics.classifiers import Linear, fit_linear, relative_ridge


def seen_svms(task: Task, c: float, held_out: Ints | None = None) -> Linear:
    """Minimise ½‖w‖² + C·Σ[1 − l·(w·x + b)]₊² for each seen class, over all but the `held_out` rows."""

    def fit() -> Linear:
        check_size("The seen classes' SVMs, on rows × classes", len(task.labels), len(task.seen), 32)
        labels = task.labels.copy()
        if held_out is not None:
            labels[held_out] = -1
        loss, start = squared_hinge(np.eye(len(task.seen))), 2 * task.class_counts() / len(labels) - 1
        return fit_linear(task, loss, start, relative_ridge(task, 1 / c), separable=True, labels=labels)

    return task.feature_memo(("stzsl seen svms", c), fit) if held_out is None else fit()
