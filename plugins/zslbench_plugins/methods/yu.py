"""Yu et al.: designing category-level attributes."""

from dataclasses import dataclass

import numpy as np
import scipy

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Ints,
    Method,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    check_size,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.class_kernels import gaussian_kernel
from zslbench_plugins.numerics.classifiers import Linear, fit_linear, relative_ridge, squared_hinge
from zslbench_plugins.numerics.graphs import nearest_graph


@dataclass(frozen=True)
class Yu(Method):
    """Designs attributes that tell the seen classes apart, and describes a new class by the classes like it.

    The code matrix A maximises Σ_ij (1 − λS_ij)·‖A_i − A_j‖² less a penalty on AᵀA − I, S being the seen
    classes' visual similarity. Each new column is the top eigenvector of Q − ηAAᵀ, with Q the Laplacian of
    1 − λS, and gets an SVM with the labels sign(A_ym) and the weights |A_ym|. An unseen class's code is S̃A,
    for its similarities S̃ to the seen classes, and the code nearest to the SVMs' outputs wins. It needs no
    class vectors.

    Departures:
    - Only the paper's first page was available.
    - S is a Gaussian kernel on the class means, kept for each class's `neighbours` nearest. λ is 1, since
      only η/λ orders the columns, and the constant column is never taken.
    - S̃ comes from the class information, not from people. A class keeps its `similar` highest values,
      less the next highest.
    - The SVMs are linear, have a squared hinge and a `ridge` that is relative to the features' mean variance.
      Codes are compared by cosine. Features are whitened by default.

    `yu-paper` has rows of length 1, a `ridge` that is the usual 1/C, and a S̃ that is 1 for the five most
    similar classes. All of it is unverified, and the grids are ours.
    """

    citation = "Yu, Cao, Feris, Smith and Chang, CVPR 2013"
    fidelity = Fidelity.REDERIVED
    stochastic = False
    space = {
        "ridge": [0.01, 0.1, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0],
        "similar": [2, 5, 10, 20, 50, 100, 1000],
        "columns": [10, 30, 100, 300, 1000, 3000],
        "eta": [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0],
    }

    preprocess: Preprocessing = "whiten"
    ridge: Positive = 10.0
    similar: Count = 50
    columns: Count = 300
    eta: Positive = 3.0
    neighbours: Count = 10
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        similarity = visual_similarity(task.class_means(), self.neighbours)
        codes, repeats = design(similarity, self.columns, self.eta)
        ridge = relative_ridge(task, self.ridge) if self.recipe == "paper" else self.ridge
        # Each design takes the first so many eigenvectors, so their number names it.
        svms = task.feature_memo(
            ("designed attributes", self.neighbours, len(repeats), ridge),
            lambda: fit_linear(task, squared_hinge(codes), np.zeros(len(repeats)), ridge),
        )
        return _YuScorer(self, task.seen, svms, codes, np.sqrt(repeats))

    def resemblance(self, classes: Classes, seen: Classes) -> Floats:
        """S̃, each class's similarity to the seen classes. A seen class resembles itself alone."""
        similarity, count = classes.similarity(seen), min(self.similar, max(len(seen) - 1, 1))
        ranked = np.sort(similarity, axis=1)
        if self.recipe == "paper":
            kept = (similarity >= ranked[:, -count, None]).astype(np.float64)
        else:
            kept = np.maximum(similarity - ranked[:, max(-count - 1, -len(seen)), None], 0)
        return np.where(classes.ids[:, None] < len(seen), classes.ids[:, None] == seen.ids, kept)


def visual_similarity(means: Floats, neighbours: int) -> Floats:
    return nearest_graph(gaussian_kernel(1, means)(means, means), neighbours)


def design(similarity: Floats, columns: int, eta: float) -> tuple[Floats, Ints]:
    """The distinct columns of A, each with a mean square of 1, and how often the greedy search takes each.

    A column is an eigenvector of Q, so taking it lowers its eigenvalue by η and changes nothing else.
    """
    check_size("The eigenvectors of seen classes × seen classes", len(similarity), len(similarity), 64)
    weights, centred = 1 - similarity, scipy.linalg.null_space(np.ones((1, len(similarity))))
    gains, vectors = np.linalg.eigh(centred.T @ (np.diag(weights.sum(axis=1)) - weights) @ centred)
    offers = gains[::-1, None] - eta * np.arange(columns)
    repeats = np.bincount(np.argsort(-offers, axis=None, kind="stable")[:columns] // columns)
    return len(similarity) ** 0.5 * centred @ vectors[:, ::-1][:, : len(repeats)], repeats


@dataclass(frozen=True, eq=False)
class _YuScorer:
    settings: Yu
    seen: Classes
    svms: Linear
    codes: Floats
    emphasis: Floats  # stands for a column's repeats

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        codes = self.settings.resemblance(classes, self.seen) @ self.codes
        return unit_rows(self.svms(features) * self.emphasis) @ unit_rows(codes * self.emphasis).T


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"yu": Yu}
