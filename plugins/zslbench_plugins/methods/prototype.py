"""Prototype: zslbench's own baseline, assembled from standard parts."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Method,
    Needs,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics.class_kernels import KernelRegression, gaussian_kernel, kernel_ridge
from zslbench_plugins.numerics.scores import cache_last_classes
from zslbench_plugins.numerics.transduction import unlabelled_classes, vectors_by_id


@dataclass(frozen=True)
class Prototype(Method):
    """Predicts each class's mean in whitened feature space from its vector, and scores by cosine.

    The prediction is kernel ridge regression from the seen classes, with the kernel exp(−γ‖a − b‖² / m),
    where m is the median squared distance between seen classes. Past 2,000 seen classes it is Nyström's
    approximation on 2,000 of them.
    """

    fidelity = Fidelity.ORIGINAL
    stochastic = False
    space = {
        "ridge": [0.0003, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
        "gamma": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
    }

    preprocess: Preprocessing = "whiten"
    gamma: Positive = 0.3
    ridge: Positive = 0.1

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        predict = self.mean_predictor(task)

        def score(features: Floats, classes: Classes) -> Floats:
            axes, directions = _directions(predict, classes)
            return (unit_rows(features) if axes is None else unit_rows(features) @ axes) @ directions.T

        return score

    def mean_predictor(self, task: Task) -> KernelRegression:
        seen = task.seen.vectors
        return kernel_ridge(gaussian_kernel(self.gamma, seen), seen, task.class_means(), self.ridge)


@dataclass(frozen=True)
class TransductivePrototype(Prototype):
    """`prototype`, with the prototypes then drawn towards the unlabelled rows that they attract.

    In each round the rows are shared among the classes by a softmax of `sharpness` × cosine, and a prototype
    becomes the direction as predicted plus the direction of its rows' mean.
    """

    needs = Needs.TRANSDUCTIVE
    space = {
        "ridge": [0.0003, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
        "sharpness": [5.0, 10.0, 20.0, 50.0, 200.0, 1000.0, 10000.0],
        "gamma": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
        "rounds": [1, 3, 10, 30],
    }

    sharpness: Positive = 50.0
    rounds: Count = 10

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        prototypes, present = self.mean_predictor(task)(vectors_by_id(task)), unlabelled_classes(task)
        prototypes[present] = refine(prototypes[present], task.unlabelled, self.sharpness, self.rounds)

        def score(features: Floats, classes: Classes) -> Floats:
            return unit_rows(features) @ unit_rows(prototypes[classes.ids]).T.astype(np.float32)

        return score


def refine(predicted: Floats, rows: Floats, sharpness: float, rounds: int) -> Floats:
    """Soft k-means on the sphere, with each centre tied to its predicted direction."""
    rows, anchors = unit_rows(rows), unit_rows(predicted).astype(np.float32)
    prototypes = anchors
    for _ in range(rounds):
        shares = scipy.special.softmax(sharpness * (rows @ prototypes.T), axis=1)
        shares[shares < 1e-20] = 0  # denormal numbers make products many times slower
        prototypes = unit_rows(anchors + unit_rows(shares.T @ rows))
    return prototypes


@cache_last_classes
def _directions(predict: KernelRegression, classes: Classes) -> tuple[Floats | None, Floats]:
    """Each class's direction: on axes that span all predictions, if that makes scoring cheaper."""
    (count, width), axes = predict.coefficients.shape, None
    if (count + 1) * (width + len(classes)) < 0.75 * width * len(classes):
        basis, on_basis = np.linalg.qr(np.vstack([predict.coefficients, predict.offset]).T)
        predict = replace(predict, coefficients=on_basis.T[:-1], offset=on_basis.T[-1])
        axes = basis.astype(np.float32)
    return axes, predict(classes.vectors, as_directions=True)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"prototype": Prototype, "prototype-t": TransductivePrototype}
