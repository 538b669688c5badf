"""A scorer's answers for all the classes that unlabelled rows may belong to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from zslbench.api import Classes, Fitted, Floats, Learner, NotApplicable, Scorer, Task
from zslbench_plugins.numerics.transduction import check_room_for_scores


@dataclass(frozen=True, eq=False)
class Candidates:
    """Features → a scorer's columns for the seen classes, if the task is generalised, and then the unseen."""

    scorer: Scorer
    classes: Classes

    @classmethod
    def of(cls, scorer: Scorer, task: Task) -> Candidates:
        return cls(scorer, task.candidates)

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(self.scorer(features, self.classes), np.float64)


def base_scores(base: Learner, task: Task) -> tuple[Candidates, Floats]:
    """The fitted base, and its scores for the unlabelled rows."""
    check_room_for_scores(task)
    candidates = Candidates.of(base.fit(task), task)
    return candidates, task.memo(("base scores", base), lambda: candidates(task.unlabelled))


@dataclass(frozen=True, eq=False)
class WrappedScorer:
    """A transductive wrapper's scorer, from a function with the columns of `base`."""

    base: Candidates
    scores: Callable[[Floats], Floats]

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        columns = classes.ids - self.base.classes.ids[0]
        if columns.min() < 0:
            raise NotApplicable("was fitted on rows of the unseen classes alone")
        return self.scores(features)[:, columns]

    @property
    def diagnostics(self) -> dict[str, Any]:
        fitted = self.base.scorer
        return {"base": dict(fitted.diagnostics)} if isinstance(fitted, Fitted) and fitted.diagnostics else {}
