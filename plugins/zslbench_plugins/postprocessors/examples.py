"""`+examples`: lets any method use a few labelled examples of the unseen classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from zslbench.api import (
    Classes,
    Fidelity,
    Fitted,
    Floats,
    Ints,
    Learner,
    Needs,
    Positive,
    PostProcessor,
    Scorer,
    Task,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics.covariance import spectrum_of
from zslbench_plugins.numerics.scores import row_centred


@dataclass(frozen=True)
class Examples(PostProcessor):
    """Blends the base's answer for a class with the mean of that class's examples.

    If the base predicts that a class's mean has the direction p, and its k examples have the mean m, a
    Gaussian prior that is worth κ examples gives the direction κp + km. The score is the cosine with that,
    (κ·z·p + k·z·m) / √(κ² + 2κk·p·m + k²·m·m), for the whitened row z. It needs no p: the base's score stands
    for z·p, and its mean on the class's examples for p·m. For that the scores are centred by row, and scaled
    so that the examples' scores for the wrong classes spread as their cosines with those classes' m do.

    First m is shrunk along the directions in which the seen classes' means differ little, since there it is
    mostly noise. A seen class's examples are its training rows. With no examples, the base stays as it is.
    """

    fidelity = Fidelity.ORIGINAL
    needs = Needs.EXAMPLES
    stochastic = False
    space = {"kappa": [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0], "rows": ["whiten", "center"]}

    kappa: Positive = 2.0
    rows: Literal["whiten", "center", "l2"] = "whiten"

    def fit(self, base: Learner, task: Task, rng: np.random.Generator) -> Scorer:
        fitted, prepared, labels = base.fit(task), task.preprocessed(self.rows), task.example_labels
        if not len(labels):
            return _Unchanged(fitted)
        is_own = labels[:, None] == np.arange(len(task.unseen))
        sums = denoised(prepared, is_own.T @ prepared.examples, is_own.sum(axis=0))
        scores = row_centred(fitted(task.examples, task.unseen))
        cosines = prepared.examples @ unit_rows(sums).T
        scale = float(cosines[~is_own].std() or 1) / float(scores[~is_own].std() or 1)
        agreement = scale * np.sum(scores * is_own, axis=0)  # k·p·m
        if len(task.seen):
            agreement = np.r_[np.full(len(task.seen), np.inf), agreement]
            sums = np.vstack([denoised(prepared, prepared.class_sums(), task.class_counts()), sums])
        sizes = np.linalg.norm(sums, axis=1)
        lengths = np.sqrt(self.kappa**2 + 2 * self.kappa * np.clip(agreement, 0, sizes) + sizes**2)
        directions = (sums / lengths[:, None]).astype(np.float32)
        return _Blend(fitted, task.transform(self.rows), self.kappa * scale / lengths, directions)


def denoised(task: Task, sums: Floats, counts: Ints) -> Floats:
    """Wiener's filter on sums of unit rows. Half of a new mean's variance is taken to be in any direction."""
    if not len(task.seen):
        return sums
    means = task.class_means()
    energies, axes = task.feature_memo("axes of class means", lambda: spectrum_of(means - means.mean(axis=0)))
    between, floor = energies / len(means), energies.sum() / means.size + 1e-12
    noise = max(1 - float(np.sum(means**2)) / len(means), 0) / task.width / np.maximum(counts, 1)[:, None]
    elsewhere, along = floor / (floor + noise), (between + floor) / (between + floor + noise)
    return elsewhere * sums + (sums @ axes * (along - elsewhere)) @ axes.T


@dataclass(frozen=True, eq=False)
class _Blend:
    base: Fitted
    transform: Callable[[Floats], Floats]
    weights: Floats  # of the base's scores, by class id
    directions: Floats

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        described = row_centred(self.base(features, classes)) * self.weights[classes.ids]
        return described + self.transform(features) @ self.directions[classes.ids].T


@dataclass(frozen=True, eq=False)
class _Unchanged:
    base: Fitted

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return self.base(features, classes)

    @property
    def diagnostics(self) -> dict[str, Any]:
        return {"kept_all": True}


@hookimpl
def zslbench_postprocessors() -> dict[str, type[PostProcessor]]:
    return {"examples": Examples}
