"""ZSLAS: attribute selection from the seen classes alone."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import (
    Fidelity,
    Floats,
    Ints,
    Learner,
    Needs,
    NonNegative,
    PostProcessor,
    Scorer,
    Share,
    Task,
    hookimpl,
)
from zslbench_plugins.numerics.attribute_subsets import SHARES, attribute_count, kept_count, on_subset
from zslbench_plugins.numerics.ridge import solve_ridge

_MAX_HELD_OUT, _STEPS = 1000, 100


@dataclass(frozen=True)
class ZSLAS(PostProcessor):
    """Weights the attributes on seen data, all at once, and fits the base on the heaviest share `keep`.

    Minimises ranking loss(s) + α·sᵀe − β·sᵀv + (q/2)‖s‖² over the weights s of the q attributes, with s ≥ 0
    and Σs = 1. For each standardised attribute, e is the squared error of its prediction and v the variance.

    Departures:
    - It is derived from the summary in Eq. 4 of the IAS paper. The losses, the constraint and the solver are
      ours: a ridge predictor judged on held-out seen rows, a hinge loss, and projected subgradient steps.
    - The weights do not depend on the base.
    """

    citation = "Guo, Ding, Han and Tang, AAAI 2018"
    fidelity = Fidelity.REDERIVED
    space = {"keep": SHARES}

    keep: Share = 0.8
    alpha: NonNegative = 1.0
    beta: NonNegative = 1.0

    def fit(self, base: Learner, task: Task, rng: np.random.Generator) -> Scorer:
        count, seed = kept_count(self.keep, attribute_count(task)), int(rng.integers(2**63))
        seen = task.limited_to(Needs.NOTHING)

        def rank() -> Ints:
            vectors = standardised(seen.seen.vectors)
            predicted, labels = predict_held_out(seen, vectors, np.random.default_rng(seed))
            merits = attribute_merits(predicted, labels, vectors, self.alpha, self.beta)
            return np.argsort(-np.where(vectors.any(axis=0), merits, -np.inf), kind="stable")

        order = seen.memo(("zslas order", seed, self.alpha, self.beta), rank)
        return on_subset(base, task, order, count, refit=True)


def standardised(vectors: Floats) -> Floats:
    """Columns of mean 0 and variance 1. A constant column becomes 0."""
    spread = vectors.std(axis=0)
    return np.divide(vectors - vectors.mean(axis=0), spread, out=np.zeros_like(vectors), where=spread > 1e-12)


def predict_held_out(task: Task, vectors: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """The attributes of a fifth of the rows, by ridge regression from the others, and those rows' labels."""
    held = rng.permutation(len(task.labels))[: min(_MAX_HELD_OUT, max(1, len(task.labels) // 5))]
    rows, labels = task.features[held].astype(np.float64), task.labels[held]
    count = len(task.labels) - len(held)
    mean = (task.class_sums().sum(axis=0) - rows.sum(axis=0)) / count
    targets = task.class_counts() @ vectors - vectors[labels].sum(axis=0)
    scatter = task.gram() - rows.T @ rows - count * np.outer(mean, mean)
    cross = task.class_sums().T @ vectors - rows.T @ vectors[labels] - np.outer(mean, targets)
    weights = solve_ridge(scatter, 0.1 * np.trace(scatter) / len(mean) + 1e-12 * np.trace(task.gram()), cross)
    return (rows - mean) @ weights + targets / count, labels


def attribute_merits(predicted: Floats, labels: Ints, vectors: Floats, alpha: float, beta: float) -> Floats:
    """Values whose projection on the simplex is the best s. Unlike s, they also rank those of weight 0."""
    attributes = vectors.shape[1]
    costs = alpha * ((predicted - vectors[labels]) ** 2).mean(axis=0) - beta * predicted.var(axis=0)
    merits = np.zeros(attributes)
    for step in range(_STEPS):
        slope = ranking_slope(project_on_simplex(merits), predicted, labels, vectors) + costs
        merits += (-slope / attributes - merits) * 2 / (step + 2)
    return merits


def ranking_slope(weights: Floats, predicted: Floats, labels: Ints, vectors: Floats) -> Floats:
    """The subgradient by s of the mean over rows i and classes c of [1 + Σ_m s_m·â_im·(a_cm − a_ym)]₊."""
    scores, rows = (predicted * weights) @ vectors.T, np.arange(len(labels))
    pull = (1 + scores > scores[rows, labels, None]).astype(np.float64)
    pull[rows, labels] -= pull.sum(axis=1)
    return (predicted * (pull @ vectors)).sum(axis=0) / pull.size


def project_on_simplex(values: Floats) -> Floats:
    """The nearest point that is not negative and sums to 1."""
    levels = (np.cumsum(np.sort(values)[::-1]) - 1) / np.arange(1, len(values) + 1)
    return np.maximum(values - levels.max(), 0)


@hookimpl
def zslbench_postprocessors() -> dict[str, type[PostProcessor]]:
    return {"zslas": ZSLAS}
