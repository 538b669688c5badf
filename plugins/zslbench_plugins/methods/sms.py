"""SMS: transductive zero-shot recognition via shared model space learning."""

from dataclasses import dataclass

import numpy as np
import scipy

from zslbench.api import (
    AttributeTerms,
    Classes,
    Count,
    Fidelity,
    Floats,
    Method,
    Needs,
    NonNegative,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    check_size,
    hookimpl,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.transduction import unlabelled_classes, vectors_by_id


@dataclass(frozen=True)
class SMS(Method):
    """Makes each class's linear model V·a_c, and learns V from the seen rows and pseudo-labelled test rows.

    Over V and the one-hot pseudo-labels Y_t it minimises ‖X_s·V·A_sᵀ − Y_s‖² + β‖V·A_sᵀ‖²
    + α·(‖X_t·V·A_tᵀ − Y_t‖² + β‖V·A_tᵀ‖²) + λ·(‖X_s·V‖² + β‖V‖²). It starts from the seen classes alone, and
    alternates Y_t = the best classes with V in closed form, until no label changes or for `rounds` rounds.
    score(x, c) = xᵀV·a_c.

    Departures:
    - Only the paper's abstract and a summary were available.
    - The terms in λ are ESZSL's, which α = 0 therefore gives. Without them V is not determined when there
      are more attributes than classes.
    - Each column of Y_t is scaled to the same sum. Otherwise a class's model grows with the rows that it has
      won, and so wins more. This does not force classes to be of equal size.
    - β and λ are relative to the mean eigenvalues of X_sᵀX_s and A_sᵀA_s. Features are whitened by default.

    `sms-paper` has rows and class vectors of length 1 and a one-hot Y_t. It keeps the terms in λ and the
    relative regularisers. All of it is unverified, and the grids are ours.
    """

    citation = "Guo, Ding, Jin and Wang, AAAI 2016"
    fidelity = Fidelity.REDERIVED
    needs = Needs.TRANSDUCTIVE
    stochastic = False
    space = {
        "beta": [0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0],
        "lam": [0.001, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0],
        "alpha": [0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0],
    }

    preprocess: Preprocessing = "whiten"
    beta: Positive = 3.0
    lam: Positive = 1.0
    alpha: NonNegative = 10.0
    rounds: Count = 20
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        for what, size in (("attributes", len(task.seen.columns)), ("features", task.width)):
            check_size(f"The eigenvectors of {what} × {what}", size, size, 56)
        seen, present = task.seen.vectors, vectors_by_id(task)[unlabelled_classes(task)]
        # In these axes both sides of V's normal equations are diagonal.
        feature_gains, feature_axes, rows = task.memo(("shared space", self.beta), lambda: self._axes(task))
        class_gains, class_axes = scipy.linalg.eigh(present.T @ present, _shifted(seen.T @ seen, self.lam))
        stiffness = 1 + self.alpha * np.maximum(np.outer(feature_gains, class_gains), 0)
        source = feature_axes.T @ task.class_sums().T @ (seen @ class_axes)
        present, shared, labels = present @ class_axes, source, np.full(len(rows), -1)
        for _ in range(self.rounds):
            last, labels = labels, (rows @ (shared @ present.T)).argmax(axis=1)
            if np.array_equal(last, labels):
                break
            sums = scipy.sparse.eye_array(len(present), format="csc")[:, labels] @ rows
            if self.recipe == "ours":
                sizes = np.bincount(labels, minlength=len(present))
                sums *= (sizes.mean() / np.maximum(sizes, 1))[:, None]
            shared = (source + self.alpha * sums.T @ present) / stiffness
        return _SMSScorer(feature_axes @ shared @ class_axes.T)

    def _axes(self, task: Task) -> tuple[Floats, Floats, Floats]:
        """The generalised eigenvalues and eigenvectors of the two shifted Gram matrices, and X_t in them."""
        rows, source = task.unlabelled.astype(np.float64), _shifted(task.gram(), self.beta)
        gains, axes = scipy.linalg.eigh(rows.T @ rows + (source - task.gram()), source)
        return gains, axes, rows @ axes


def _shifted(gram: Floats, ridge: float) -> Floats:
    """gram + ridge·(its mean eigenvalue)·I, with a floor that keeps it positive definite."""
    return gram + max(ridge, 1e-10) * (np.trace(gram) / len(gram) or 1.0) * np.eye(len(gram))


@dataclass(frozen=True, eq=False)
class _SMSScorer:
    shared: Floats  # V

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return features @ (self.shared @ classes.vectors.T).astype(np.float32)

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        return AttributeTerms((features @ self.shared)[None], classes.vectors)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"sms": SMS}
