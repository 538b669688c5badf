"""Solves sample selection (Eq. 10) on a working set: min ½·rᵀKr − rᵀp/β over r ≥ 0 with Σr = 1."""

import numpy as np
import scipy
from numpy.typing import NDArray

from zslbench.api import Floats, Ints
from zslbench_plugins.numerics import libsvm

TOLERANCE, CAPPED_TOLERANCE = 1e-9, 1e-6  # on the gains, linear − K·r; LIBSVM keeps its kernel in float32
_JITTER = 1e-10  # on K's diagonal, so that equal rows share their score equally
_MU, _TAU, _STAGES, _STEPS = 0.1, 1.5, 3, 15
_CORRECTIONS = 10


def capped(kernel: Floats, linear: Floats, count: int) -> Floats:
    """The optimum under r ≤ 1/count, for more than `count` samples. LIBSVM starts from the first `count`.

    Since Σr = 1, the linear term folds into the kernel, which leaves the dual of a one-class SVM.
    """
    # K·r lies in [0, 1], so a sample that is more than 1 from the cut is decided, however far it is.
    linear = np.clip(linear - np.sort(linear)[-count], -2, 2)
    folded, tolerance = kernel - linear - linear[:, None], count * CAPPED_TOLERANCE / 2
    scores, _ = libsvm.solve("one class", folded, np.ones(len(linear)), nu=count / len(linear), tol=tolerance)
    return scores.round(9) / count


def augmented_lagrangian(kernel: Floats, linear: Floats) -> Floats:
    """Algorithm 1 for ½·rᵀKr − rᵀ·linear on the simplex, until its support settles; then an exact solve.

    μ grows once per stage, so a factorisation serves several steps. Unbounded, it would stall the search.
    """
    size = len(linear)
    kernel = kernel + _JITTER * np.eye(size)
    linear = linear - linear.max()
    u, eta1, eta2 = np.full(size, 1 / size), np.zeros(size), 0.0
    for mu in _MU * _TAU ** np.arange(_STAGES):
        factor, _ = scipy.linalg.lapack.dpotrf(kernel + mu * np.eye(size) + mu)
        for _ in range(_STEPS):
            before = u > 0
            r, _ = scipy.linalg.lapack.dpotrs(factor, linear + mu * u - eta1 + (mu - eta2))  # Eq. 12
            u = np.maximum(r + eta1 / mu, 0)  # Eq. 14
            eta1 += mu * (r - u)  # Eq. 15
            eta2 += mu * (r.sum() - 1)
        if u.any() and np.array_equal(before, u > 0):
            break
    return _finish(kernel, linear, _corrected(kernel, linear, (u > 0) | (linear == 0)))


def _solve_on(kernel: Floats, linear: Floats, support: Ints) -> tuple[Floats, float]:
    """Scores of any sign that sum to 1 and give these samples one gain, and that gain."""
    system = np.ones((len(support) + 1,) * 2)
    system[:-1, :-1], system[-1, -1] = kernel[support][:, support], 0
    solution = np.linalg.solve(system, np.append(linear[support], 1))
    return solution[:-1], solution[-1]


def _corrected(kernel: Floats, linear: Floats, used: NDArray[np.bool_]) -> Floats:
    """Feasible scores, after swapping all of a support's misfits at once: mostly optimal, but not always."""
    for _ in range(_CORRECTIONS):
        scores = np.zeros(len(linear))
        scores[used], level = _solve_on(kernel, linear, np.flatnonzero(used))
        before, used = used, (scores > 0) | (~used & (linear - kernel @ scores > level + TOLERANCE))
        if np.array_equal(before, used):
            break
    return np.maximum(scores, 0) / np.maximum(scores, 0).sum()


def _finish(kernel: Floats, linear: Floats, scores: Floats) -> Floats:
    """The optimum, by active-set steps from feasible scores. Each lowers the objective, so they end."""
    support = np.flatnonzero(scores)
    for _ in range(100 * len(scores)):
        (goal, level), now = _solve_on(kernel, linear, support), scores[support]
        if len(falling := np.flatnonzero(goal < 0)):
            shares = now[falling] / (now[falling] - goal[falling])
            scores[support] = np.maximum(now + shares.min() * (goal - now), 0)
            leaving = falling[shares.argmin()]
            scores[support[leaving]], support = 0, np.delete(support, leaving)
            continue
        scores[support] = goal
        gains = linear - kernel @ scores
        gains[support] = -np.inf
        if gains.max() <= level + TOLERANCE:
            return scores
        support = np.append(support, gains.argmax())
    raise np.linalg.LinAlgError("rounding errors keep the selection from converging")
