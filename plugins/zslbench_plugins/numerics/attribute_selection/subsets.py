"""A base on some of the attributes: what the selecting wrappers share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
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
    view: Callable[[Classes], Classes]
    rescales: bool
    diagnostics: Mapping[str, Any]

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return self.base(features, self.view(classes))

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms | None:
        """None if the kept part of a vector is scaled to length 1 again, which need not be additive."""
        return None if self.rescales else self.base.attribute_terms(features, self.view(classes))


def on_subset(
    base: Learner, task: Task, order: Ints, count: int, refit: bool = True, **notes: Any
) -> SubsetScorer:
    """The base on the first `count` attributes of `order`. With all of them it is the base itself.

    Without `refit`, it is the base as fitted on all, with the others held at the unseen classes' mean.
    """
    columns, cut = np.sort(order[:count]), refit and count < len(order)
    if cut:
        fitted, view = base.fit(task.with_columns(columns)), partial(Classes.with_columns, columns=columns)
    else:
        mask, fill = np.isin(np.arange(len(order)), columns), None if refit else task.unseen
        fitted, view = base.fit(task), partial(Classes.masked, mask=mask, fill=fill)
    kept = [task.seen.columns[column] for column in order[:count]]
    diagnostics = {"order": order.tolist(), "kept": kept, "refit": refit, **notes}
    if fitted.diagnostics:
        diagnostics["base"] = dict(fitted.diagnostics)
    return SubsetScorer(fitted, view, cut, diagnostics)
