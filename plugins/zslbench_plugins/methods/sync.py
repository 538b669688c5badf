"""SynC: synthesised classifiers."""

from dataclasses import dataclass

import numpy as np
import scipy

from zslbench.api import (
    Classes,
    Fidelity,
    Floats,
    Ints,
    Method,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    hookimpl,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.class_kernels import landmarks, squared_distances, typical_squared_distance
from zslbench_plugins.numerics.classifiers import Derivatives, Linear, Separable, fit_linear, relative_ridge


@dataclass(frozen=True)
class SynC(Method):
    """Builds every class's linear classifier as a mixture of phantom classifiers.

    w_c = Σ_r s_cr·v_r, where s_cr is the softmax over r of −σ‖a_c − a_r‖² and the phantom classes r have
    the seen classes' vectors. The v_r are those that give each seen class its one-versus-other classifier,
    trained on the squared hinge. score(x, c) = w_cᵀx.

    Departures:
    - Distances are in units of the median among the seen classes, not among all classes.
    - The classifiers have a bias. `ridge` is relative to the features' mean variance.
    - Features are whitened by default.
    - Past 2,000 seen classes there are 2,000 phantoms, which fit the classifiers by least squares.

    `sync-paper` is the one-versus-other variant of the authors' code, with its grids: rows have length 1, the
    classifiers have no bias, and `ridge` is its λ. The median is still that of the seen classes, and the
    solver's 100 iterations may stop short of the optimum at the smallest λ.
    """

    citation = "Changpinyo, Chao, Gong and Sha, CVPR 2016"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = {
        "ridge": [0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0],
        "sigma": [0.03, 0.1, 0.3, 0.5, 1.0, 2.0, 3.0, 10.0, 30.0],
    }

    preprocess: Preprocessing = "whiten"
    ridge: Positive = 3.0
    sigma: Positive = 1.0
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        seen, classifiers = task.seen.vectors, one_versus_other(task, self.ridge, self.recipe)
        sharpness, phantoms = self.sigma / typical_squared_distance(seen), seen[landmarks(len(seen))]

        def mixtures(vectors: Floats) -> Floats:
            return scipy.special.softmax(-sharpness * squared_distances(vectors, phantoms), axis=1)

        to_phantoms = np.linalg.pinv(mixtures(seen), 1e-10)

        def score(features: Floats, classes: Classes) -> Floats:
            return np.linalg.multi_dot([classifiers(features), to_phantoms.T, mixtures(classes.vectors).T])

        return score


def one_versus_other(task: Task, ridge: float, recipe: Variant = "ours") -> Linear:
    """A squared-hinge classifier per seen class. It does not depend on σ or on the class vectors."""
    start = 2 * task.class_counts() / len(task.labels) - 1
    if recipe == "paper":  # its loss is a mean over rows and classes
        start, ridge = np.zeros_like(start), relative_ridge(task, ridge * len(task.labels) * len(start))
    return task.feature_memo(
        ("one versus other", ridge, recipe),
        lambda: fit_linear(task, Separable(_squared_hinge), start, ridge, biased=recipe == "ours"),
    )


def _squared_hinge(classes: Ints) -> Derivatives:
    def loss(outputs: Floats, labels: Ints) -> tuple[Floats, Floats]:
        own = labels[:, None] == classes
        excess = np.maximum(outputs + 1, 0)
        excess[own] = np.minimum(outputs[own] - 1, 0)
        return 2 * excess, 2 * (excess != 0).astype(np.float32)

    return loss


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"sync": SynC}
