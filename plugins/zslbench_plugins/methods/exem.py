"""EXEM: predicting visual exemplars."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Method,
    Positive,
    Preprocessing,
    Scorer,
    Share,
    Task,
    hookimpl,
)
from zslbench_plugins.numerics import Variant, libsvm
from zslbench_plugins.numerics.class_kernels import (
    Kernel,
    KernelRegression,
    gaussian_kernel,
    landmarks,
    squared_distances,
)
from zslbench_plugins.numerics.covariance import class_variances, feature_axes


@dataclass(frozen=True)
class EXEM(Method):
    """Predicts each class's mean image from its vector, and picks the nearest of these exemplars.

    Features are projected on their leading principal axes. One ν-SVR per coordinate, with the kernel
    exp(−γ‖a − b‖²), is fitted to the seen classes' means. Distances divide each coordinate by its
    within-class standard deviation, averaged over the seen classes.

    Departures:
    - Distances between class vectors are in units of the median among the seen classes, not all classes.
    - Each coordinate is standardised for its SVR, so that `c` means the same at any feature scale.
    - Features are whitened by default.
    - Past 2,000 seen classes, the SVRs are fitted to 2,000 of them.

    `exem-paper` follows the authors' code, with its grids: rows have length 1, and the SVRs are fitted to the
    principal coordinates as they are. The median is still that of the seen classes, and of the code's two
    distances only the standardised one is used.
    """

    citation = "Changpinyo, Chao and Sha, ICCV 2017"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = {
        "gamma": [0.03, 0.1, 0.3, 1.0, 3.0, 10.0],
        "c": [0.3, 1.0, 3.0, 10.0, 30.0, 100.0],
        "nu": [0.1, 0.25, 0.5, 1.0],
        "dimensions": [30, 100, 500, 1000, 2000],
    }

    preprocess: Preprocessing = "whiten"
    dimensions: Count = 500
    gamma: Positive = 0.3
    c: Positive = 3.0
    nu: Share = 1.0
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        key = ("exem axes", self.dimensions)
        axes = task.feature_memo(key, lambda: standardised_axes(task, self.dimensions))
        used = landmarks(len(task.seen))
        seen, exemplars = task.seen.vectors[used], task.class_means()[used] @ axes
        scales = np.linalg.norm(axes, axis=0) if self.recipe == "paper" else exemplars.std(axis=0)
        kernel = gaussian_kernel(self.gamma, seen)
        predict = support_vector_regression(kernel, seen, exemplars, scales, self.c, self.nu)

        def score(features: Floats, classes: Classes) -> Floats:
            return -squared_distances((features @ axes).astype(np.float64), predict(classes.vectors))

        return score


def standardised_axes(task: Task, dimensions: int) -> Floats:
    """The leading principal axes, each divided by the within-class standard deviation along it."""
    variances, axes = feature_axes(task)
    rank = max(int(np.sum(variances > 1e-6 * variances[-1])), 1)
    axes = axes[:, -min(dimensions, rank) :]
    deviations = np.sqrt(class_variances(task, axes)).mean(axis=0)
    # The floor serves when classes have no spread, as with one row each.
    floor = 1e-3 * np.sqrt(variances[-axes.shape[1] :])
    return (axes / np.maximum(np.maximum(deviations, floor), 1e-12)).astype(np.float32)


def support_vector_regression(
    kernel: Kernel, seen: Floats, targets: Floats, scales: Floats, c: float, nu: float
) -> KernelRegression:
    """One ν-SVR per column of `targets`, in units of its scale, gathered into one kernel expansion."""
    gram, offset = kernel(seen, seen), targets.mean(axis=0)
    coefficients = np.zeros_like(targets)
    for column in np.flatnonzero(scales):
        standardised = (targets[:, column] - offset[column]) / scales[column]
        dual, bias = libsvm.solve("nu regression", gram, standardised, C=c, nu=nu)
        coefficients[:, column] = scales[column] * dual
        offset[column] += scales[column] * bias
    return KernelRegression(kernel, seen, coefficients, offset)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"exem": EXEM}
