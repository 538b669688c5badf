"""Baselines for rows and classes that one model has embedded in one space."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from zslbench.api import Classes, Fidelity, Floats, Method, Positive, Scorer, Task, hookimpl, unit_rows
from zslbench_plugins.numerics.covariance import spectrum_of


@dataclass(frozen=True)
class Cosine(Method):
    """The backbone's own zero-shot score: the cosine between a row and a class's embedding.

    It learns nothing from the seen classes. It is n/a unless rows and classes lie in one space.
    """

    citation = "Radford et al., Learning Transferable Visual Models From Natural Language Supervision, 2021"
    fidelity = Fidelity.FOLLOWS
    stochastic = False

    preprocess: Literal["none"] = "none"
    attributes: Literal["unit"] = "unit"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return lambda features, classes: unit_rows(features) @ classes.embeddings.T.astype(np.float32)


@dataclass(frozen=True)
class Residual(Method):
    """`cosine`, corrected by what the seen classes show that their embeddings leave unexplained.

    With rows and embeddings centred, a class's mean is predicted as g·a + aW. The scale g is fitted by least
    squares, and W by ridge regression on what g·a leaves of the seen classes' means. Scores are cosines after
    whitening by the within-class covariance plus `shrinkage` times its mean eigenvalue. It is n/a unless rows
    and classes lie in one space.
    """

    fidelity = Fidelity.ORIGINAL
    stochastic = False
    space = {
        "ridge": [0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0],
        "shrinkage": [0.1, 0.3, 1.0, 3.0, 10.0, 100.0],
    }

    preprocess: Literal["l2"] = "l2"
    attributes: Literal["unit"] = "unit"
    ridge: Positive = 1.0  # in units of the mean squared length of a centred embedding
    shrinkage: Positive = 3.0

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        row_centre, class_centre = task.class_means().mean(axis=0), task.seen.embeddings.mean(axis=0)
        seen, means = task.seen.embeddings - class_centre, task.class_means() - row_centre
        energy = max(np.sum(seen**2), 1e-12)
        scale = np.sum(seen * means) / energy
        left, singular, axes = np.linalg.svd(seen, full_matrices=False)
        gains = singular / (singular**2 + self.ridge * energy / len(seen))
        weights = (left * gains).T @ (means - scale * seen)
        whiten = _whitener(task, self.shrinkage)

        def score(features: Floats, classes: Classes) -> Floats:
            centred = classes.embeddings - class_centre
            predicted = unit_rows(whiten(scale * centred + centred @ axes.T @ weights))
            rows = unit_rows(whiten(features - row_centre.astype(np.float32)))
            return rows @ predicted.T.astype(np.float32)

        return score


def _whitener(task: Task, shrinkage: float) -> Callable[[Floats], Floats]:
    def decompose() -> tuple[Floats, Floats]:
        if task.is_thin:
            values, vectors = spectrum_of(task.features - task.class_means()[task.labels])
        else:
            values, vectors = np.linalg.eigh(task.gram() - task.class_sums().T @ task.class_means())
        # With one row a class the scatter is rounding error, which must not count as a shape.
        return np.maximum(values, 0) / max(values.sum() / task.width, 1e-9), vectors.astype(np.float32)

    values, vectors = task.feature_memo("residual: within-class spectrum", decompose)
    losses = (1 - np.sqrt(shrinkage / (values + shrinkage))).astype(np.float32)
    return lambda rows: rows - (rows @ vectors * losses) @ vectors.T  # up to a factor, which cosines ignore


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"cosine": Cosine, "residual": Residual}
