"""For transductive methods and wrappers: the classes of the unlabelled rows, and a base's scores on them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from zslbench.api import Classes, Fitted, Floats, Ints, Learner, NotApplicable, Scorer, Task, check_size


def check_room_for_scores(task: Task) -> None:
    """Refuse a task that is too large to hold several tables of all test rows' scores at once."""
    classes = len(task.unseen) + (len(task.seen) if task.generalised else 0)
    check_size("A transductive fit, with test rows × classes", len(task.unlabelled), classes, 64)


def vectors_by_id(task: Task) -> Floats:
    """The vectors of the seen and the unseen classes, so that `classes.ids` picks rows."""
    vectors = np.zeros((task.unseen.ids.max() + 1, task.seen.vectors.shape[1]))
    vectors[task.seen.ids], vectors[task.unseen.ids] = task.seen.vectors, task.unseen.vectors
    return vectors


def unlabelled_classes(task: Task) -> Ints:
    """The ids of the classes that an unlabelled row may belong to. It also checks the task's size."""
    check_room_for_scores(task)
    return np.concatenate([task.seen.ids, task.unseen.ids]) if task.generalised else task.unseen.ids


@dataclass(frozen=True, eq=False)
class Candidates:
    """Features → a scorer's columns for the seen classes, if the task is generalised, and then the unseen."""

    scorer: Scorer
    classes: Classes

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(self.scorer(features, self.classes), np.float64)


def base_scores(base: Learner, task: Task) -> tuple[Candidates, Floats]:
    """The fitted base, and its scores for the unlabelled rows."""
    check_room_for_scores(task)
    candidates = Candidates(base.fit(task), task.candidates)
    return candidates, task.memo(("base scores", base), lambda: candidates(task.unlabelled))


@dataclass(frozen=True, eq=False)
class WrappedScorer:
    """A transductive wrapper's scorer. `scores` gives a column for each of the classes of `base`."""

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
