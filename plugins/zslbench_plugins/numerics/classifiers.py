"""L2-regularised linear classifiers, fitted by preconditioned conjugate gradients.

An iteration reads the features twice and never copies them, and the number of iterations does not grow
with the number of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from zslbench.api import Floats, Ints, Task, check_size, chunks
from zslbench_plugins.numerics.covariance import feature_axes, mean_row, spanning_spectrum

# (outputs, labels) -> (slope, bend), both like `outputs`: the loss's derivative by each output, and the
# diagonal of its Hessian.
Derivatives: TypeAlias = Callable[[Floats, Ints], tuple[Floats, Floats]]

TOLERANCE = 1e-4  # stop once a step gains less than this share of what all steps have gained
_MAX_ITERATIONS = 100
_MAX_RETREATS = 20
_WORTH_NARROWING = 0.85  # finished outputs are dropped once the others are a smaller share than this
_BLOCK_ROWS = 512  # a block's temporaries stay in the cache


@dataclass(frozen=True, eq=False)
class Linear:
    """x → x·weights + bias."""

    weights: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


@dataclass(frozen=True)
class Separable:
    """A loss that is a sum over the outputs."""

    of_outputs: Callable[[Ints], Derivatives]  # the loss of these outputs alone


def fit_linear(
    task: Task,
    loss: Derivatives | Separable,
    start: Floats,
    ridge: float,
    *,
    biased: bool = True,
    labels: Ints | None = None,
) -> Linear:
    """Minimise the mean loss + (ridge·v/2)‖weights‖², v being the mean variance of a feature.

    `start` is the first bias, which is not penalised. If the loss is `Separable`, each output has its own
    step lengths and stopping point, and so does not depend on the others. Unless `biased`, the
    bias stays at `start`. With `labels`, the loss gets these in place of the task's.
    """
    check_size("Linear classifiers' outputs for all training rows", len(task.labels), len(start), 16)
    fit = _Fit(task, loss, start, ridge, biased, task.labels if labels is None else labels)
    direction: Floats = np.zeros_like(fit.point)
    last_gradient: Floats = np.zeros_like(fit.point)
    last_size: Floats = np.ones(len(start), np.float32)
    gained: Floats = np.zeros(len(start))
    active: NDArray[Any] = np.ones(len(start), bool)
    for _ in range(_MAX_ITERATIONS):
        gradient = fit.gradient()
        scaled = gradient / fit.curvatures()
        size = fit.dot(scaled, gradient)
        momentum = np.maximum(size - fit.dot(scaled, last_gradient), 0) / np.maximum(last_size, 1e-20)
        direction = (momentum * direction - scaled) * active
        last_gradient, last_size = gradient, size
        gain = fit.search_line(direction, fit.dot(gradient, direction))
        gained += gain
        active &= gain > TOLERANCE * gained
        if not active.any():
            break
        if active.mean() < _WORTH_NARROWING:
            fit.narrow_to(active)
            state = direction, last_gradient, last_size, gained, active
            direction, last_gradient, last_size, gained, active = (np.compress(active, v, -1) for v in state)
    return fit.result()


def fit_svms(task: Task, bits: Floats, ridge: float, held_out: Ints | None = None) -> Linear:
    """A squared-hinge SVM per column of `bits`, which has a row per class, without the `held_out` rows."""
    signs, labels = np.vstack([2 * bits - 1, np.zeros(bits.shape[1])]), task.labels.copy()
    if held_out is not None:
        labels[held_out] = -1  # the last row of `signs`, which gives no loss
    start = 2 * task.class_counts() @ bits / len(labels) - 1
    return fit_linear(task, squared_hinge(signs), start, ridge, labels=labels)


def squared_hinge(codes: Floats) -> Separable:
    """The loss |t|·[1 − sign(t)·output]₊², where `codes` has a row of targets t for each label."""

    def of_outputs(columns: Ints) -> Derivatives:
        own = codes.take(columns, axis=1).astype(np.float32)
        signs, weights = np.sign(own), 2 * np.abs(own)

        def loss(outputs: Floats, labels: Ints) -> tuple[Floats, Floats]:
            targets = signs[labels]
            bend = weights[labels] * (targets * outputs < 1)
            return bend * (outputs - targets), bend

        return loss

    return Separable(of_outputs)


def spare_rows(task: Task, every: int) -> Ints:
    """Training rows to hold out: one in `every` of each class, class by class."""
    return np.concatenate(
        [np.flatnonzero(task.labels == label)[every - 1 :: every] for label in task.seen.ids]
    )


def relative_ridge(task: Task, ridge: float) -> float:
    """Convert the usual 1/C, as in summed loss + (1/2C)‖weights‖², to the `ridge` of `fit_linear`."""
    return ridge / len(task.labels) / _mean_variance(task)


def _mean_variance(task: Task) -> float:
    mean = mean_row(task).astype(np.float32)
    # The floors matter only if the features are constant.
    return max(float(feature_axes(task)[0].sum()) / task.width, 1e-9 * float(np.mean(mean**2)), 1e-24)


class _Fit:
    """The state of a fit. A point holds weights along the principal axes, then the outputs at the mean."""

    def __init__(
        self,
        task: Task,
        loss: Derivatives | Separable,
        start: Floats,
        ridge: float,
        biased: bool,
        labels: Ints,
    ) -> None:
        self.features, self.labels, self.biased = task.features, labels, biased
        self.separable, self.columns = isinstance(loss, Separable), np.arange(len(start))
        self.loss_of = loss.of_outputs if isinstance(loss, Separable) else lambda _: loss
        self.loss = self.loss_of(self.columns)
        self.mean = mean_row(task).astype(np.float32)
        variances, self.axes = feature_axes(task)
        if not biased:  # the origin takes the place of the mean
            energies, axes = spanning_spectrum(task)
            variances, self.axes = energies / len(labels), axes.astype(np.float32)
            self.mean = np.zeros_like(self.mean)
        penalty = ridge * _mean_variance(task)
        self.penalties = np.append(np.full(len(variances), penalty), 0).astype(np.float32)[:, None]
        self.variances = np.append(variances, 1).astype(np.float32)[:, None]
        self.point = np.vstack([np.zeros((len(variances), len(start))), start]).astype(np.float32)
        self.whole_point = self.point.copy()  # it keeps the columns that `narrow_to` drops
        self.outputs = np.tile(self.point[-1], (len(self.labels), 1))
        self.slope, self.bend, self.change = (np.zeros_like(self.outputs) for _ in range(3))
        self._move_outputs(self.point[-1])  # by nothing: this fills `slope` and `bend`

    def narrow_to(self, kept: NDArray[np.bool_]) -> None:
        """Go on with these outputs only."""
        self.whole_point[:, self.columns], self.columns = self.point, self.columns[kept]
        self.loss, self.change = self.loss_of(self.columns), np.empty_like(self.change[:, : kept.sum()])
        for name in ("point", "outputs", "slope", "bend"):  # one at a time, to spare memory
            setattr(self, name, getattr(self, name).compress(kept, axis=1))

    def result(self) -> Linear:
        self.whole_point[:, self.columns] = self.point
        return self.model(self.whole_point)

    def model(self, point: Floats) -> Linear:
        weights = self.axes @ point[:-1]
        return Linear(weights, point[-1] - self.mean @ weights)

    def dot(self, *factors: Floats) -> Floats:
        """Each output's sum of products; for a loss that is not separable, each gets the total."""
        sums = np.einsum(",".join(["ij"] * len(factors)) + "->j", *factors)
        return sums if self.separable else np.full_like(sums, sums.sum())

    def gradient(self) -> Floats:
        mean_slope = self.slope.mean(axis=0, dtype=np.float64).astype(np.float32)
        by_bias = mean_slope if self.biased else np.zeros_like(mean_slope)
        by_weights = self.features.T @ self.slope / len(self.labels) - np.outer(self.mean, by_bias)
        return np.vstack([self.axes.T @ by_weights, by_bias]) + self.penalties * self.point

    def curvatures(self) -> Floats:
        """The Hessian if all rows had the mean bend. Along the principal axes it is diagonal."""
        return self.variances * (self.bend.mean(axis=0 if self.separable else None) + 1e-6) + self.penalties

    def search_line(self, direction: Floats, descent: Floats) -> Floats:
        """Take a Newton step, go back by secants while it overshoots, and estimate the gain."""
        rows, model = len(self.labels), self.model(direction)
        np.matmul(self.features, model.weights, out=self.change)
        self.change += model.bias
        restraint = self.penalties * direction
        curvature = self.dot(self.bend, self.change, self.change) / rows + self.dot(restraint, direction)
        step = move = -descent / np.maximum(curvature, 1e-20)
        for _ in range(_MAX_RETREATS):
            self.point += move * direction
            self._move_outputs(move)
            ascent = self.dot(self.slope, self.change) / rows + self.dot(restraint, self.point)
            overshot = ascent * step > 0.5 * np.abs(descent * step) + 1e-9
            if not overshot.any():
                break
            move = np.where(overshot, -step * ascent / np.where(overshot, ascent - descent, 1), 0)
            step = step + move
        return -step * descent

    def _move_outputs(self, move: Floats) -> None:
        for block in chunks(len(self.labels), _BLOCK_ROWS):
            self.outputs[block] += move * self.change[block]
            self.slope[block], self.bend[block] = self.loss(self.outputs[block], self.labels[block])
