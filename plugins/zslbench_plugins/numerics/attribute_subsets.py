"""A base on some of the attributes: what the selecting wrappers share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from zslbench.api import AttributeTerms, Classes, Fitted, Floats, Ints, Learner, NotApplicable, Task

SHARES = [1.0, 0.8, 0.65, 0.5, 0.35, 0.2]


def attribute_count(task: Task) -> int:
    if not task.seen.has_vectors:
        raise NotApplicable("selects attributes, and the class information is a similarity graph alone")
    return len(task.seen.columns)


def kept_count(share: float, attributes: int) -> int:
    return max(1, round(share * attributes))


@dataclass(frozen=True, eq=False)
class SubsetScorer:
    """Takes classes with all their attributes, and shows the base only those kept."""

    base: Fitted
    mask: Floats
    refitted: bool
    diagnostics: Mapping[str, Any]

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        if self.refitted:
            return self.base(features, classes.with_columns(np.flatnonzero(self.mask)))
        return self.base(features, classes.masked(self.mask))

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms | None:
        return None if self.refitted else self.base.attribute_terms(features, classes.masked(self.mask))


def on_subset(
    base: Learner, task: Task, order: Ints, count: int, *, refit: bool, **notes: Any
) -> SubsetScorer:
    """The base on the first `count` attributes of `order`: fitted again on them, or else masked to them."""
    mask = np.zeros(len(order))
    mask[order[:count]] = 1
    refit = refit and count < len(order)
    fitted = base.fit(task.with_columns(np.flatnonzero(mask)) if refit else task)
    kept = [task.seen.columns[column] for column in order[:count]]
    return SubsetScorer(
        fitted, mask, refit, {**fitted.diagnostics, "order": order.tolist(), "kept": kept, **notes}
    )
