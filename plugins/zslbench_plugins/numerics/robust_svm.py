"""One-vs-all SVMs whose positive labels may be flipped (Guo et al., TIP 2017, Eq. 16 to 20).

With d = 1 − 2θ, the kernel of Eq. 20 is D·K·D off the diagonal and K on it. Few negatives become
support vectors, so LIBSVM solves each class on its positives and its hardest negatives, and the
negatives that violate the margin are added until none does. That is the optimum of the whole problem.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from zslbench.api import Floats
from zslbench_plugins.numerics.sample_kernels import SampleKernel

_SPARE = 60  # negatives that enter a working set beyond those it seems to need


class Machines(NamedTuple):
    """The solutions of Eq. 20, a column per class."""

    signed: Floats  # α·l, a row per sample
    expected: Floats  # α·l·d: the coefficients under the expected label
    bias: Floats


def flip_probability(transferability: Floats, delta: float) -> Floats:
    """θ of a positive sample (Eq. 18)."""
    return scipy.special.expit(-delta * transferability)


def fit_robust_svms(
    kernel: SampleKernel, positive: NDArray[np.bool_], theta: Floats, c: float, tolerance: float = 1e-3
) -> Machines:
    """Solve Eq. 20 for each column of `positive` and `theta`. A class with no negative scores 0."""
    from sklearn import config_context

    trust = 1 - 2 * theta
    signed, bias = np.zeros(positive.shape), np.zeros(positive.shape[1])
    sizes = positive.sum(axis=0)
    pending = np.flatnonzero(sizes < len(positive))

    # The first guess at the hard negatives: those nearest to the positives' mean.
    nearness = kernel.times(positive / sizes - 1 / len(positive))
    working = positive.copy()
    for label in pending:
        _admit(working[:, label], nearness[:, label], 2 * sizes[label] + _SPARE)

    with config_context(assume_finite=True, skip_parameter_validation=True):
        while len(pending):
            for label in pending:
                members = np.flatnonzero(working[:, label])
                block = _expected_kernel(kernel.block(members), trust[members, label])
                signed[members, label], bias[label] = _libsvm(block, positive[members, label], c, tolerance)
            excess = kernel.times((signed * trust)[:, pending]) + bias[pending] + 1
            excess[working[:, pending]] = -np.inf
            violated = excess.max(axis=0) > tolerance
            pending = pending[violated]
            for label, column in zip(pending, excess.T[violated], strict=True):
                # Near misses come too: they would be the next round's violators.
                count = min(2 * np.sum(column > 0) + _SPARE, working[:, label].sum())
                _admit(working[:, label], column, count)
    return Machines(signed, signed * trust, bias)


def _admit(working: NDArray[np.bool_], priority: Floats, count: int) -> None:
    outside = np.flatnonzero(~working)
    if count < len(outside):
        outside = outside[np.argpartition(-priority[outside], count)[:count]]
    working[outside] = True


def _expected_kernel(block: Floats, trust: Floats) -> Floats:
    """E[M]·K (Eq. 19)."""
    expected = block * trust
    expected *= trust[:, None]
    np.fill_diagonal(expected, block.diagonal())
    return expected


def _libsvm(block: Floats, positive: NDArray[np.bool_], c: float, tolerance: float) -> tuple[Floats, float]:
    from sklearn.svm import SVC

    machine = SVC(C=c, kernel="precomputed", tol=tolerance, shrinking=False, random_state=0)
    machine.fit(block, positive)
    signed = np.zeros(len(block))
    signed[machine.support_] = machine.dual_coef_[0]
    return signed, machine.intercept_[0]
