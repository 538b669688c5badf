"""A linear classifier for each binary attribute: logistic regression, or an SVM with Platt scaling."""

import numpy as np
import scipy

from zslbench.api import Floats, Ints, Task
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.classifiers import (
    Derivatives,
    Linear,
    Separable,
    fit_linear,
    fit_svms,
    relative_ridge,
    spare_rows,
)

_PLATT_EVERY = 10  # one row in so many of each class is kept from the SVMs, to fit their sigmoids on


def attribute_log_odds(task: Task, ridge: float, recipe: Variant = "ours") -> Linear:
    """x → the log-odds of each binary attribute, or 0 for one that is the same for all seen classes."""
    bits = task.seen.in_form("binary").vectors
    varying = np.flatnonzero(np.ptp(bits, axis=0))
    models = np.zeros((bits.shape[1], task.features.shape[1] + 1), np.float32)
    if len(varying):
        models[varying] = attribute_classifiers(task, bits[:, varying], ridge, recipe)
    return Linear(models[:, :-1].T, models[:, -1])


def attribute_evidence(task: Task, ridge: float, recipe: Variant) -> Linear:
    """x → each attribute's posterior log-odds less its prior log-odds over the seen classes, as in DAP."""
    odds, bits = attribute_log_odds(task, ridge, recipe), task.seen.vectors
    prior = scipy.special.logit(np.where(np.ptp(bits, axis=0), bits.mean(axis=0), 0.5))
    return Linear(odds.weights, odds.bias - prior)


def attribute_classifiers(task: Task, bits: Floats, ridge: float, recipe: Variant) -> Floats:
    """A row of weights, then the bias, per column of `bits`. Each distinct column is fitted once per task."""
    fitted: dict[bytes, Floats] = task.feature_memo(("attribute classifiers", ridge, recipe), dict)
    keys = [column.tobytes() for column in bits.T.astype(bool)]
    if missing := {key: position for position, key in enumerate(keys) if key not in fitted}:
        fit = calibrated_svms if recipe == "paper" else logistic_regressions
        model = fit(task, bits[:, list(missing.values())], ridge)
        fitted.update(zip(missing, np.vstack([model.weights, model.bias]).T, strict=True))
    return np.array([fitted[key] for key in keys])


def logistic_regressions(task: Task, bits: Floats, ridge: float) -> Linear:
    """One sigmoid per column of `bits`, which holds a row of targets per class, fitted on cross-entropy."""

    def of_outputs(columns: Ints) -> Derivatives:
        signs = (bits.take(columns, axis=1) - 0.5).astype(np.float32)

        def loss(outputs: Floats, labels: Ints) -> tuple[Floats, Floats]:
            centred = 0.5 * np.tanh(0.5 * outputs)  # the sigmoid less 1/2
            return centred - signs[labels], 0.25 - centred**2

        return loss

    start = scipy.special.logit(task.class_counts() @ bits / len(task.labels))
    return fit_linear(task, Separable(of_outputs), start, ridge)


def calibrated_svms(task: Task, bits: Floats, ridge: float) -> Linear:
    """Log-odds from an SVM per column of `bits`. If classes are too small to spare rows, all rows do both."""
    held_out = np.sort(spare_rows(task, _PLATT_EVERY))
    svms = fit_svms(task, bits, relative_ridge(task, ridge), held_out)
    rows = held_out if len(held_out) else slice(None)
    slope, offset = platt_scaling(svms(task.features[rows]), bits[task.labels[rows]])
    return Linear(svms.weights * slope, svms.bias * slope + offset)


def platt_scaling(outputs: Floats, bits: Floats) -> Floats:
    """A row of slopes and a row of offsets: each column's sigmoid for Platt's smoothed targets, by Newton."""
    ones = bits.sum(axis=0)
    targets = np.where(bits, (ones + 1) / (ones + 2), 1 / (len(bits) - ones + 2)).T[..., None]
    inputs = np.stack([outputs.T, np.ones(outputs.T.shape)], axis=2)  # columns × rows × 2
    sigmoids, transposed = np.zeros((len(inputs), 2, 1)), inputs.transpose(0, 2, 1)
    for _ in range(100):
        chances = scipy.special.expit(inputs @ sigmoids)
        hessians = transposed @ (chances * (1 - chances) * inputs) + 1e-6 * np.eye(2)
        steps = np.linalg.solve(hessians, transposed @ (chances - targets))
        changes = np.abs(inputs @ steps).max(axis=1, keepdims=True)
        sigmoids -= steps / np.maximum(changes / 2, 1)  # a long step can overshoot
        if changes.max() < 1e-6:
            break
    return sigmoids[..., 0].T
