"""For the wrappers that select attributes: scoring with a subset, and predicting attributes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api import AttributeTerms, Classes, Floats, Ints, Learner, NotApplicable, Task
from zslbench_plugins.numerics.ridge import solve_ridge

SHARES = [1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2]
_RIDGE = 0.1  # of the attribute predictor, times the mean eigenvalue of the scatter matrix


def attribute_count(task: Task) -> int:
    if not task.seen.has_vectors:
        raise NotApplicable("selects attributes, and the class information is a similarity graph alone")
    return len(task.seen.columns)


def kept_count(share: float, attributes: int) -> int:
    """How many attributes a share keeps. At least two, since one scaled to length 1 tells nothing."""
    return min(max(2, round(share * attributes)), attributes)


class SubsetScorer:
    """The base on the first `count` attributes of `order`. With all of them it is the base itself.

    It takes classes with all their attributes, and shows the base only the kept ones. Without `refit`, the
    base is the one fitted on all, and the others are held at the unseen classes' mean.
    """

    def __init__(self, base: Learner, task: Task, order: Ints, count: int, refit: bool = True) -> None:
        columns, self._cut = np.sort(order[:count]), refit and count < len(order)
        self._base = base.fit(task.with_columns(columns) if self._cut else task)
        if self._cut:
            self._view = partial(Classes.with_columns, columns=columns)
        else:
            mask, fill = np.isin(np.arange(len(order)), columns), None if refit else task.unseen
            self._view = partial(Classes.masked, mask=mask, fill=fill)
        kept = [task.seen.columns[column] for column in order[:count]]
        self.diagnostics: dict[str, Any] = {"order": order.tolist(), "kept": kept, "refit": refit}
        self.diagnostics["kept_all"] = count >= len(order)
        if self._base.diagnostics:
            self.diagnostics["base"] = dict(self._base.diagnostics)

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return self._base(features, self._view(classes))

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms | None:
        """The base's terms. None after a refit, whose rescaled vectors need not give additive scores."""
        return None if self._cut else self._base.attribute_terms(features, self._view(classes))


def varying_attributes(classes: Classes) -> NDArray[np.bool_]:
    """A mask of the attributes that differ between the classes, both as given and as raw values."""
    forms = np.stack([classes.vectors, classes.in_form("raw").vectors])
    return (np.ptp(forms, axis=1) > 1e-9 * np.abs(forms).max(axis=1)).all(axis=0)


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
    ridge = _RIDGE * np.trace(scatter) / len(mean) + 1e-12 * np.trace(task.gram())
    weights = solve_ridge(scatter, ridge, cross)
    return lambda features: (features - mean) @ weights + intercept
