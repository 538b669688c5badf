"""GFZSL: a generative framework for zero-shot learning."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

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
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.class_kernels import kernel_ridge
from zslbench_plugins.numerics.covariance import class_variances
from zslbench_plugins.numerics.transduction import unlabelled_classes, vectors_by_id

# From the authors' code, in the features' own units.
_EPSILON = 1e-3  # added to a variance before its logarithm is taken
_LEAST_VARIANCE = 0.4  # during EM

_CONVERGED = 1e-5  # the relative change of the log-likelihood at which EM stops


class Gaussians(NamedTuple):
    """A row of means and a row of variances per class."""

    means: Floats
    variances: Floats

    def log_densities(self, features: Floats) -> Floats:
        """Samples × classes, without the constant."""
        rows, precisions = np.asarray(features, np.float64), 1 / self.variances
        offsets = np.sum(self.means**2 * precisions + np.log(self.variances), axis=1)
        return rows @ (self.means * precisions).T - 0.5 * (rows**2 @ precisions.T + offsets)


@dataclass(frozen=True)
class GFZSL(Method):
    """Models each class as a diagonal Gaussian whose parameters are regressed on the class vector.

    Kernel ridge regressions with the kernel (1 + aᵀb)² predict the means and the log-variances from those of
    the seen classes. score(x, c) = log N(x; μ_c, σ²_c).

    Departures:
    - Both regressions shrink towards the seen classes' average, not towards 0.
    - `floor`, which is added to every variance, is relative to the mean within-class variance.
    - A predicted variance is clipped to the range of the seen classes'.
    - Features are whitened by default.
    - Past 2,000 seen classes, the regressions are Nyström's approximation on 2,000 of them.

    `gfzsl-paper` follows the authors' code: features are unchanged, the regressions shrink towards 0, `floor`
    is an absolute 0.05 added to the predicted variances, and the ridges range over the values that the code
    uses. The scale of its attributes is unverified, and unit vectors are used. It adds 10⁻³ to a variance
    before the logarithm on all datasets, where the code has 10⁻⁴ for CUB.
    """

    citation = "Verma and Rai, ECML 2017"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = {
        "mean_ridge": [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0],
        "variance_ridge": [0.01, 1.0, 30.0, 1e3, 1e5, 1e7],
        "floor": [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0],
    }

    preprocess: Preprocessing = "whiten"
    mean_ridge: Positive = 0.3
    variance_ridge: Positive = 1000.0
    floor: Positive = 1.0
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        predict = self.gaussian_predictor(task)
        return lambda features, classes: predict(classes.vectors).log_densities(features)

    def gaussian_predictor(self, task: Task) -> Callable[[Floats], Gaussians]:
        if self.recipe == "paper":
            return self._published_predictor(task)
        seen, variances = task.seen.vectors, _variances(task) + self.variance_floor(task)
        means = kernel_ridge(_quadratic, seen, task.class_means(), self.mean_ridge)
        log_variances = kernel_ridge(_quadratic, seen, np.log(variances), self.variance_ridge)
        bounds = np.log(variances.min()), np.log(variances.max())  # an extrapolated exponent can overflow
        return lambda vectors: Gaussians(means(vectors), np.exp(np.clip(log_variances(vectors), *bounds)))

    def _published_predictor(self, task: Task) -> Callable[[Floats], Gaussians]:
        seen, counts = task.seen.vectors, task.class_counts()[:, None]
        logs = np.log(_variances(task) * counts / np.maximum(counts - 1, 1) + _EPSILON)
        means = kernel_ridge(_quadratic, seen, task.class_means(), self.mean_ridge, centred=False)
        log_variances = kernel_ridge(_quadratic, seen, logs, self.variance_ridge, centred=False)
        return lambda vectors: Gaussians(means(vectors), np.exp(log_variances(vectors)) + self.floor)

    def variance_floor(self, task: Task) -> float:
        # The fallbacks serve when classes have one row each, or all rows are equal.
        return self.floor * float(_variances(task).mean() or task.class_means().var(axis=0).mean() or 1)


@dataclass(frozen=True)
class TransductiveGFZSL(GFZSL):
    """`gfzsl`, with the predicted Gaussians then fitted to the unlabelled rows as a mixture, by EM.

    Departures:
    - Those of `gfzsl`.
    - The predicted Gaussian counts as `prior_rows` rows of its class, so a class that attracts few rows
      stays where it was predicted. The mixing weights stay equal.
    - EM runs for `rounds` rounds, not until it converges.

    `gfzsl-t-paper` starts from `gfzsl-paper` and runs plain EM as the authors' code does: it learns the
    mixing weights, keeps variances above 0.4, and has at most 1,000 rounds. The test of convergence is ours,
    and a class that attracts no row stays where it is. `floor` is added to the final variances, where the
    code adds it to every entry of the covariance matrix.
    """

    needs = Needs.TRANSDUCTIVE
    space = {
        "mean_ridge": [0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0],
        "floor": [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0],
        "prior_rows": [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0],
        "rounds": [1, 3, 10, 30],
    }

    prior_rows: Positive = 10.0
    rounds: Count = 10

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        means, variances = self.gaussian_predictor(task)(vectors_by_id(task))
        present, rows = unlabelled_classes(task), task.unlabelled.astype(np.float64)
        mixture = prior = Gaussians(means[present], variances[present])
        if self.recipe == "paper":
            mixture = plain_em(Gaussians(prior.means, prior.variances - self.floor), rows, self.rounds)
            mixture = Gaussians(mixture.means, mixture.variances + self.floor)
        else:
            for _ in range(self.rounds):
                mixture = em_step(mixture, rows, prior, self.prior_rows, self.variance_floor(task))
        means[present], variances[present] = mixture

        def score(features: Floats, classes: Classes) -> Floats:
            return Gaussians(means[classes.ids], variances[classes.ids]).log_densities(features)

        return score


def em_step(mixture: Gaussians, rows: Floats, prior: Gaussians, prior_rows: float, floor: float) -> Gaussians:
    """Share the rows among the classes, and take each class's moments over its rows and its prior's."""
    shares = scipy.special.softmax(mixture.log_densities(rows), axis=1)
    shares[shares < 1e-100] = 0  # denormal numbers make products many times slower
    counts = shares.sum(axis=0)[:, None] + prior_rows
    means = (shares.T @ rows + prior_rows * prior.means) / counts
    squares = (shares.T @ rows**2 + prior_rows * (prior.variances - floor + prior.means**2)) / counts
    return Gaussians(means, np.maximum(squares - means**2, 0) + floor)


def plain_em(start: Gaussians, rows: Floats, rounds: int) -> Gaussians:
    """Maximum likelihood for the mixture and its weights, which start equal."""
    means, variances = start.means.copy(), np.maximum(start.variances, _LEAST_VARIANCE)
    counts, squares, last = np.ones(len(means)), rows**2, -np.inf
    for _ in range(rounds):
        joint = Gaussians(means, variances).log_densities(rows) + np.log(counts / counts.sum())
        likelihoods = scipy.special.logsumexp(joint, axis=1, keepdims=True)
        if abs(likelihoods.sum() - last) <= _CONVERGED * abs(likelihoods.sum()):
            break
        shares, last = np.exp(np.maximum(joint - likelihoods, -200)), likelihoods.sum()  # no denormals
        counts = shares.sum(axis=0)
        used = counts > 1e-6
        shares = shares[:, used] / counts[used]
        means[used] = shares.T @ rows
        variances[used] = np.maximum(shares.T @ squares - means[used] ** 2, _LEAST_VARIANCE)
    return Gaussians(means, variances)


def _variances(task: Task) -> Floats:
    return task.feature_memo("class variances", lambda: class_variances(task))


def _quadratic(left: Floats, right: Floats) -> Floats:
    return (1 + left @ right.T) ** 2


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"gfzsl": GFZSL, "gfzsl-t": TransductiveGFZSL}
