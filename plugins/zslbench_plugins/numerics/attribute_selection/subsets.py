"""A base on some of the attributes: what the selecting wrappers share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from zslbench.api import AttributeTerms, Classes, Fitted, Floats, Ints, Learner, NotApplicable, Task

SHARES = [1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2]


def attribute_count(task: Task) -> int:
    if not task.seen.has_vectors:
        raise NotApplicable("selects attributes, and the class information is a similarity graph alone")
    return len(task.seen.columns)


def kept_count(share: float, attributes: int) -> int:
    """At least two: one attribute scaled to length 1 would be the same for all classes."""
    return min(max(2, round(share * attributes)), attributes)


@dataclass(frozen=True, eq=False)
class SubsetScorer:
    """Takes classes with all their attributes, and shows the base only the kept ones."""

    base: Fitted
    columns: Ints
    cut: bool  # whether the base was fitted on these columns alone; if not, the others are set to 0
    diagnostics: Mapping[str, Any]

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return self.base(features, classes.with_columns(self.columns) if self.cut else self._masked(classes))

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms | None:
        """None for cut vectors: they are scaled to length 1 again, which need not be additive."""
        return None if self.cut else self.base.attribute_terms(features, self._masked(classes))

    def _masked(self, classes: Classes) -> Classes:
        return classes.masked(np.isin(np.arange(len(classes.columns)), self.columns))


def on_subset(
    base: Learner, task: Task, order: Ints, count: int, refit: bool = True, **notes: Any
) -> SubsetScorer:
    """The base on the first `count` attributes of `order`. With all of them it is the base itself."""
    columns, cut = np.sort(order[:count]), refit and count < len(order)
    fitted = base.fit(task.with_columns(columns) if cut else task)
    kept = [task.seen.columns[column] for column in order[:count]]
    diagnostics = {"order": order.tolist(), "kept": kept, "refit": refit, **notes}
    if fitted.diagnostics:
        diagnostics["base"] = dict(fitted.diagnostics)
    return SubsetScorer(fitted, columns, cut, diagnostics)
