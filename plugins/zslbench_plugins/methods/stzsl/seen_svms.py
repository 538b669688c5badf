"""The seen classes' one-vs-all SVMs: the base classifiers of Eq. 6, and their scores in GZSL.

They train on every source sample, so they are linear and solved in the primal, with a squared hinge.
"""

import numpy as np

from zslbench.api import Ints, Task, check_size
from zslbench_plugins.numerics.classifiers import Linear, fit_svms, relative_ridge


def seen_svms(task: Task, c: float, held_out: Ints | None = None) -> Linear:
    """Minimise ½‖w‖² + C·Σ[1 − l·(w·x + b)]₊² for each seen class, over all but the `held_out` rows."""

    def fit() -> Linear:
        check_size("The seen classes' SVMs, on rows × classes", len(task.labels), len(task.seen), 32)
        return fit_svms(task, np.eye(len(task.seen)), relative_ridge(task, 1 / c), held_out)

    return task.feature_memo(("stzsl seen svms", c), fit) if held_out is None else fit()
