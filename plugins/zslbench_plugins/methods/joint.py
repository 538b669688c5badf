"""Baselines for rows and classes that one model has embedded in one space."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from zslbench.api import Classes, Fidelity, Floats, Method, Positive, Scorer, Task, hookimpl, unit_rows
from zslbench_plugins.numerics.covariance import whitener
from zslbench_plugins.numerics.scores import Blend, for_classes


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

    These scores get the share `learnt`, and `cosine`'s get the rest. Tuning keeps to `learnt=0`, which is
    `cosine` itself, unless another setting leads by more than one standard error over the validation classes.
    """

    fidelity = Fidelity.ORIGINAL
    stochastic = False
    cautious = True
    space = [
        {"learnt": [0.0]},
        {
            "learnt": [0.1, 0.25, 0.5, 0.75, 1.0],
            "ridge": [0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0],
            "shrinkage": [0.1, 0.3, 1.0, 3.0, 10.0, 100.0],
        },
    ]

    preprocess: Literal["l2"] = "l2"
    attributes: Literal["unit"] = "unit"
    ridge: Positive = 1.0  # in units of the mean squared length of a centred embedding
    shrinkage: Positive = 3.0
    learnt: Annotated[float, Ge(0), Le(1)] = 1.0

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        untrained = Cosine().fit(task, rng)
        if not self.learnt:
            return untrained
        row_centre, class_centre = task.class_means().mean(axis=0), task.seen.embeddings.mean(axis=0)
        seen, means = task.seen.embeddings - class_centre, task.class_means() - row_centre
        energy = max(np.sum(seen**2), 1e-12)
        scale = np.sum(seen * means) / energy
        left, singular, axes = np.linalg.svd(seen, full_matrices=False)
        gains = singular / (singular**2 + self.ridge * energy / len(seen))
        weights = (left * gains).T @ (means - scale * seen)
        whiten = whitener(task, self.shrinkage)

        def score(features: Floats, classes: Classes) -> Floats:
            def predict() -> Floats:
                centred = classes.embeddings - class_centre
                return unit_rows(whiten(scale * centred + centred @ axes.T @ weights)).astype(np.float32)

            rows = unit_rows(whiten(features - row_centre.astype(np.float32)))
            return rows @ for_classes(whiten, classes, predict).T

        return (
            score
            if self.learnt == 1
            else Blend.of(task, [(score, self.learnt), (untrained, 1 - self.learnt)])
        )


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"cosine": Cosine, "residual": Residual}
