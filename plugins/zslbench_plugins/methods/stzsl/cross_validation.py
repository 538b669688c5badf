"""The paper's choice of C: five-fold cross-validation over an SVM's own training samples."""

from collections.abc import Iterator

import numpy as np

from zslbench.api import Floats, Ints, Task
from zslbench_plugins.methods.stzsl.kernels import SampleKernel
from zslbench_plugins.methods.stzsl.robust_svm import Bools, Decision, Machines, fit_robust_svms
from zslbench_plugins.methods.stzsl.transferability import seen_svms

C_GRID = (0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 10.0)
_FOLDS = 5


def validated_robust_svms(
    kernel: SampleKernel, positive: Bools, theta: Floats, decision: Decision
) -> tuple[float, Machines]:
    """The least C that gives the most held-out samples one of their pseudo labels, and its SVMs."""
    softest = fit_robust_svms(kernel, positive, theta, C_GRID[0])
    if not softest.bounded_by(C_GRID[0]):  # then there is nothing to choose
        return C_GRID[0], softest
    hits = np.zeros(len(C_GRID))
    for kept, held_out in _folds(len(positive)):
        part, machines = kernel.among(kept), None
        for index, c in enumerate(C_GRID):
            if machines is None or machines.bounded_by(C_GRID[index - 1]):
                machines = fit_robust_svms(part, positive[kept], theta[kept], c)
            predicted = machines.outputs(part, decision)(kernel.points[held_out]).argmax(axis=1)
            hits[index] += positive[held_out, predicted].sum()
    c = C_GRID[hits.argmax()]
    return c, softest if c == C_GRID[0] else fit_robust_svms(kernel, positive, theta, c)


def validated_seen_c(task: Task, scale: float) -> float:
    """The C that five-fold cross-validation chooses for the seen classes' SVMs."""

    def hits(c: float) -> int:
        total = 0
        for _, held_out in _folds(len(task.labels)):
            predicted = seen_svms(task, c / scale, held_out)(task.features[held_out]).argmax(axis=1)
            total += int(np.sum(predicted == task.labels[held_out]))
        return total

    return task.feature_memo(("stzsl seen c", scale), lambda: max(C_GRID, key=hits))


def _folds(samples: int) -> Iterator[tuple[Ints, Ints]]:
    fold = np.random.default_rng(0).permutation(samples) % _FOLDS
    if samples > 1:
        yield from ((np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold))
