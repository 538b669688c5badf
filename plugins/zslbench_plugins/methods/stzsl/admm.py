"""One-vs-all linear SVMs, all classes at once, by ADMM on their duals.

In u = α·l·d, a class's dual is ½·uᵀKu, plus a ridge, a linear term and two bounds for each sample, subject to
Σ u/d = 0. Only K is not separable, and all classes have the same one. So a single factorisation of K + ρI
serves them all, and a step is two matrix products. The steps use only K's part along the leading principal
axes. The small rest of K is linearised once per cycle of steps, which leaves the optimum as it is.

Arrays here have a row per class.
"""

from typing import NamedTuple

import numpy as np
import scipy

from zslbench.api import Floats, Ints, Task
from zslbench_plugins.methods.stzsl.kernels import mean_squared_length, squared_lengths
from zslbench_plugins.numerics.classifiers import Linear
from zslbench_plugins.numerics.covariance import feature_axes, mean_row

_LEADING = 1.5  # an axis leads if K's eigenvalue along it is above this, for a mean diagonal of 1
_LEAST_VARIANCE = 1e-4  # and if it has this share of the variance
_SPREAD = 3  # a tolerance is for outputs with a standard deviation up to 1/this, and grows with a wider one
_LARGEST_SEEN = 2 * 10**6  # rows × classes, at about 150 bytes each
_LARGEST_C = 100  # for a mean diagonal of 1; ρ was fitted up to here, on CUB and digits
_DAMPING = 1.25  # at first, times the diagonal of the rest of K
_RELAXATION = 1.85
_CYCLES, _STEPS = 40, 10


class _Duals(NamedTuple):
    """The classes' problems, apart from K."""

    pull: Floats  # minus the linear term
    curvature: Floats  # the ridge, plus ρ
    lower: Floats
    upper: Floats
    normal: Floats  # 1/d
    correction: Floats  # the change of u that raises Σ u/d by 1 at the least cost


def is_faster(task: Task, samples: int, classes: int, positives: int) -> bool:
    """Whether ADMM beats LIBSVM, which costs about `positives`² a class. The constants are measured."""
    if not _suits(task, classes):
        return False
    return samples * (task.width / 8 + leading_axes(task, samples).shape[1]) < 600 * max(positives, 30) ** 2


def fit_seen(task: Task, c: float, held_out: Ints | None = None) -> Linear | None:
    """The seen classes' squared-hinge SVMs, or None if ADMM would be too large or too slow for them."""
    points, labels, classes = task.features, task.labels, len(task.seen)
    if not _suits(task, classes) or len(points) * max(classes, 200) > _LARGEST_SEEN:
        return None
    if held_out is not None:
        points, labels = np.delete(points, held_out, axis=0), np.delete(labels, held_out)
    scale, signs = mean_squared_length(points), np.where(labels == np.arange(classes)[:, None], 1, -1)
    if c * scale > _LARGEST_C or (signs.max(axis=1) < 0).any():  # a class may have lost its only positive
        return None
    axes = leading_axes(task, len(points))
    coefficients, biases = solve(points, axes, signs, np.ones_like(signs), c * scale, squared=True)
    if np.isnan(biases).any():
        return None
    return Linear((coefficients @ points).T / scale, biases.astype(np.float32))


def _suits(task: Task, classes: int) -> bool:
    return classes >= 8 and task.width <= 4096  # wider features' axes take too long


def leading_axes(task: Task, samples: int) -> Floats:
    """Orthonormal columns that span the mean row and the axes that matter in a kernel of so many rows."""
    variances, axes = feature_axes(task)
    shares = variances / (variances.sum() or 1)
    kept = shares > _LEAST_VARIANCE

    def compute() -> Floats:
        return np.linalg.qr(np.column_stack([mean_row(task), axes[:, kept][:, ::-1]]))[0].astype(np.float32)

    # Narrow features keep more axes: those cost little, and a large C converges slowly without them.
    count = 1 + np.count_nonzero(samples * shares[kept] > _LEADING * min(task.width / 1000, 1))
    return task.feature_memo("stzsl leading axes", compute)[:, :count]


def solve(
    points: Floats,
    axes: Floats,
    signs: Floats,
    trust: Floats,
    c: float,
    tolerance: float = 1e-2,
    squared: bool = False,
) -> tuple[Floats, Floats]:
    """α·l·d and the bias of Eq. 20, for each row of labels l and of d. The bias is NaN if ADMM is too slow.

    K is the linear kernel of `points`, scaled to a mean diagonal of 1. No d may be near 0. A `squared` hinge
    puts a ridge of 1/2C on α in place of the bound C.
    """
    signs, trust = (np.ascontiguousarray(each, points.dtype) for each in (signs, trust))
    lengths = squared_lengths(points)
    scale = float(lengths.mean()) or 1.0
    rho = 0.9 * float(np.mean(signs > 0)) ** -0.5 / min(max(c, 0.01), _LARGEST_C) ** 0.25
    leading = points @ axes / scale**0.5
    whitened = _whitened(leading, rho)
    down, up = np.ascontiguousarray(whitened.T), np.ascontiguousarray(whitened)  # BLAS prefers these layouts
    normal = 1 / trust
    ridge, bound = (0.5 / c, np.inf * signs) if squared else (0.0, c * signs * trust)
    curvature = (normal**2 - 1) * lengths / scale + ridge * normal**2 + rho
    correction = normal - normal @ down @ up
    correction /= np.vecdot(correction, normal)[:, None]
    duals = _Duals(signs * normal, curvature, np.minimum(bound, 0), np.maximum(bound, 0), normal, correction)

    # The rest of K adds `rest` to the margins at `anchor`, and `damping` stands in for its curvature.
    anchor, rest, coefficients = (np.zeros_like(signs) for _ in range(3))
    damping = np.tile(_DAMPING * np.maximum(lengths / scale - squared_lengths(leading), 0), (len(signs), 1))
    pending, biases = np.arange(len(signs)), np.full(len(signs), np.nan)
    state = normal / rho  # u is 0 and the bias is −1
    for _ in range(_CYCLES):
        curvature = duals.curvature + damping
        offset, shrinkage = (duals.pull - rest + damping * anchor) / curvature, rho / curvature
        moves = np.empty((len(pending), _STEPS, len(points)), points.dtype)
        for move in moves.swapaxes(0, 1):  # in the form of Douglas and Rachford
            bounded = np.minimum(np.maximum(offset + shrinkage * state, duals.lower), duals.upper)
            reflected = 2 * bounded - state
            balanced = reflected - reflected @ down @ up
            balanced -= np.vecdot(balanced, duals.normal)[:, None] * duals.correction
            state += np.multiply(balanced - bounded, _RELAXATION, out=move)
        shift = bounded - anchor
        weights = shift @ points / scale
        added = np.ascontiguousarray((points @ (weights - weights @ axes @ axes.T).T).T)
        drift = np.abs(rho * moves.sum(axis=1)) + np.abs(added - damping * shift)  # of the margins
        mismatch = rho * np.abs((balanced - bounded) * duals.normal).max(axis=1)
        bias = rho * np.vecdot(reflected, duals.correction)
        outputs = rho * (reflected - balanced) - bias[:, None] * duals.normal  # K·u, along the leading axes
        allowed = tolerance * np.maximum(_SPREAD * outputs.std(axis=1), 1)
        done = (np.sqrt(np.mean(drift**2, axis=1)) < allowed) & (mismatch < 2 * allowed)
        coefficients[pending[done]], biases[pending[done]] = balanced[done], bias[done]
        if done.all():
            break
        damping[np.vecdot(shift, added) > 1.5 * np.vecdot(shift, damping * shift)] *= 1.5  # or it may diverge
        kept = pending, _extrapolated(state, moves), bounded, rest + added, damping
        pending, state, anchor, rest, damping = (each[~done] for each in kept)
        duals = _Duals(*(each[~done] for each in duals))
    return coefficients, biases


def _whitened(rows: Floats, rho: float) -> Floats:
    """W with I − WᵀW = ρ(K + ρI)⁻¹, where K = rows·rowsᵀ. This is Woodbury's identity."""
    root = np.linalg.cholesky(rows.T @ rows + rho * np.eye(rows.shape[1])).astype(rows.dtype)
    return scipy.linalg.solve_triangular(root, rows.T, lower=True, check_finite=False)


def _extrapolated(state: Floats, moves: Floats) -> Floats:
    """Anderson acceleration: the mix of the last states whose mix of `moves` is shortest."""
    products = (moves @ moves.swapaxes(1, 2)).astype(np.float64)
    ridge = 1e-6 * np.trace(products, axis1=1, axis2=2) + 1e-30
    weights = np.linalg.solve(products + ridge[:, None, None] * np.eye(_STEPS), np.ones(_STEPS))
    undone = (weights.cumsum(axis=1) - weights) / weights.sum(axis=1, keepdims=True)
    return state - (undone[:, None].astype(moves.dtype) @ moves)[:, 0]
