"""L2-regularised linear classifiers, fitted by preconditioned conjugate gradients.

An iteration reads the features twice and never copies them, and the number of iterations does not grow
with the number of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from zslbench.api import Floats, Ints, Task, chunks

# (outputs, labels) -> (slope, bend), both like `outputs`: the loss's derivative by each output, and the
# diagonal of its Hessian.
Loss: TypeAlias = Callable[[Floats, Ints], tuple[Floats, Floats]]

TOLERANCE = 1e-4  # stop once a step gains less than this share of what all steps have gained
_MAX_ITERATIONS = 100
_BLOCK_ROWS = 512  # a block's temporaries stay in the cache


@dataclass(frozen=True, eq=False)
class Linear:
    """x → x·weights + bias."""

    weights: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


def fit_linear(task: Task, loss: Loss, start: Floats, ridge: float, *, separable: bool) -> Linear:
    """Minimise the mean loss + (ridge·v/2)‖weights‖², v being the mean variance of a feature.

    `start` is the first bias, which is not penalised. If the loss is `separable`, a sum over outputs, each
    output has its own step lengths and stopping point, and so does not depend on the others.
    """
    features, labels, rows = task.features, task.labels, len(task.labels)
    mean = (task.class_sums().sum(axis=0) / rows).astype(np.float32)
    variances, axes = feature_axes(task)
    penalty = ridge * max(float(variances.mean()), 1e-30)
    variances = variances[:, None]

    def total(values: Floats) -> Floats:
        return values if separable else np.full_like(values, values.sum())

    def dot(left: Floats, right: Floats) -> Floats:
        return total(np.einsum("ij,ij->j", left, right))

    # The unknowns: weights along the principal axes, and in a last row the outputs at the mean feature.
    point = np.vstack([np.zeros((len(mean), len(start))), start]).astype(np.float32)
    shrink = np.append(np.full(len(mean), penalty), 0).astype(np.float32)[:, None]
    spread = np.vstack([variances, np.ones((1, 1), np.float32)])
    outputs = np.tile(point[-1], (rows, 1))
    slope, bend, change = np.empty_like(outputs), np.empty_like(outputs), np.empty_like(outputs)
    direction, last_gradient = np.zeros_like(point), np.zeros_like(point)
    last_size, gained, active = np.ones(len(start)), np.zeros(len(start)), np.ones(len(start), bool)

    def evaluate() -> None:
        for block in chunks(rows, _BLOCK_ROWS):
            slope[block], bend[block] = loss(outputs[block], labels[block])

    evaluate()
    for _ in range(_MAX_ITERATIONS):
        mean_slope = slope.mean(axis=0, dtype=np.float64).astype(np.float32)
        pull = axes.T @ (features.T @ slope / rows - np.outer(mean, mean_slope))
        gradient = np.vstack([pull, mean_slope]) + shrink * point
        scaled = gradient / (
            spread * (total(bend.mean(axis=0)) / (1 if separable else len(start)) + 1e-6) + shrink
        )
        size = dot(scaled, gradient)
        momentum = np.maximum(size - dot(scaled, last_gradient), 0) / np.maximum(last_size, 1e-30)
        direction = momentum.astype(np.float32) * direction - scaled
        last_gradient, last_size = gradient, size

        weights = axes @ direction[:-1]
        np.matmul(features, weights, out=change)
        change += direction[-1] - mean @ weights
        descent = dot(gradient, direction)
        stiffness = dot(shrink * direction, direction)
        curvature = total(np.einsum("ij,ij,ij->j", bend, change, change)) / rows + stiffness
        step = np.where(active, -descent / np.maximum(curvature, 1e-30), 0)
        move = step
        for _ in range(20):
            outputs += move * change
            point += move * direction
            evaluate()
            ascent = dot(slope, change) / rows + dot(shrink * point, direction)
            overshot = ascent * step > 0.5 * np.abs(descent * step) + 1e-9
            if not overshot.any():
                break
            move = np.where(overshot, -step * ascent / np.where(overshot, ascent - descent, 1), 0)
            step = step + move
        gain = -step * descent
        gained += gain
        active &= gain > TOLERANCE * gained
        if not active.any():
            break
    weights = axes @ point[:-1]
    return Linear(weights, point[-1] - mean @ weights)


def feature_axes(task: Task) -> tuple[Floats, Floats]:
    """The variances along the features' principal axes, and those axes as columns, in float32."""

    def decompose() -> tuple[Floats, Floats]:
        mean = task.class_sums().sum(axis=0) / len(task.labels)
        variances, axes = np.linalg.eigh(
            (task.gram() / len(task.labels) - np.outer(mean, mean)).astype(np.float32)
        )
        return np.maximum(variances, 0), axes

    return task.feature_memo("principal axes", decompose)


def logistic_loss(bits: Floats) -> Loss:
    """Cross-entropy of one sigmoid per column of `bits`, which holds a row of targets per class."""
    signs = (bits - 0.5).astype(np.float32)

    def loss(outputs: Floats, labels: Ints) -> tuple[Floats, Floats]:
        centred = 0.5 * np.tanh(0.5 * outputs)  # the sigmoid less 1/2
        return centred - signs[labels], 0.25 - centred**2

    return loss
