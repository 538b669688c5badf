"""Mini-batch and one-sample trainers for ranking losses on the scores max over j of xᵀ·W_j·a.

Each of their losses is a weighted sum of the violations [1 + F(x, c) − F(x, y)]₊ of the wrong classes c. So
the mini-batch trainer tells a method apart by its weighting alone, and the papers' one-sample trainer by the
violator that it picks.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from zslbench.api import (
    AttributeTerms,
    Classes,
    Count,
    Floats,
    Ints,
    Method,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    check_size,
    chunks,
    unit_rows,
)
from zslbench_plugins.numerics.scores import bilinear_scores

# Violations (classes × samples, 0 at the true class) -> the loss's derivative by each of them, in float32.
Weighting: TypeAlias = Callable[[Floats], Floats]

RATES = [0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0]  # the rates to tune over

_BATCHES_PER_EPOCH = 24  # a fixed number, so that a tuned rate suits data of any size
_MEMORY = 0.9  # of the running mean of squared gradient lengths
_JITTER = 0.3  # sets the copies of a map apart; relative to its entries
_BLOCK_ROWS = 64  # one-sample steps that are added to W together


@dataclass(frozen=True)
class RankingMethod(Method):
    """A method that trains one map W. A subclass gives the weighting of its loss, and its one-sample step.

    The recipe `script` is `paper` with the habits of the public scripts, mvp18/Popular-ZSL-Algorithms.
    """

    space = {"rate": RATES, "epochs": [2, 4, 8, 16, 32]}

    preprocess: Preprocessing = "whiten"
    rate: Positive = 1.0
    epochs: Count = 8
    margin: Positive = 1.0
    recipe: Literal["ours", "paper", "script"] = "ours"

    @staticmethod
    @abstractmethod
    def weighting(violations: Floats) -> Floats:
        """The loss's derivative by each violation: see `Weighting`."""

    @abstractmethod
    def violator(
        self, embedded: Floats, label: int, vectors: Floats, rng: np.random.Generator
    ) -> tuple[int, float]:
        """Given xᵀW, the wrong class and the weight of the paper's step. A weight of 0 means no step."""

    def violators(self, embedded: Floats, label: int, vectors: Floats) -> Ints:
        """The wrong classes that come within the margin of the true one."""
        scores = vectors @ embedded
        violates = scores > scores[label] - self.margin
        violates[label] = False
        return violates.nonzero()[0]

    @property
    def iterative(self) -> bool:
        """Whether the fit yields a scorer per epoch. Our falling rate suits only the last epoch."""
        return self.recipe != "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer | Iterator[Scorer]:
        if self.iterative:
            return self._one_sample_descent(task, rng)
        # From W = 0, a wider margin is the same as shorter steps.
        return train_ranking(task, self.weighting, rng, rate=self.rate / self.margin, epochs=self.epochs)

    def _one_sample_descent(self, task: Task, rng: np.random.Generator) -> Iterator[Scorer]:
        """Yield a scorer after each epoch, starting from a random W with columns of length 1."""
        start = rng.uniform(size=(task.width, task.seen.vectors.shape[1]))
        weights = unit_rows(start.T).T.astype(np.float32, order="C")
        for _ in range(self.epochs):
            self._one_sample_epoch(weights, task, rng)
            yield BilinearScorer(weights[None])

    def _one_sample_epoch(self, weights: Floats, task: Task, rng: np.random.Generator) -> None:
        """For each row in random order, W += rate·weight·x(a_y − a_c)ᵀ, in place.

        A block's steps reach W in one product. Until then each row sees the earlier ones through its products
        with their rows, so the result is that of single steps.
        """
        vectors, order = task.seen.vectors.astype(np.float32), rng.permutation(len(task.labels))
        for block in chunks(len(order), _BLOCK_ROWS):
            rows = task.features[order[block]]
            embedded, products = rows @ weights, rows @ rows.T
            steps = np.zeros_like(embedded)
            for row, label in enumerate(task.labels[order[block]].tolist()):
                current = embedded[row] + products[row, :row] @ steps[:row]
                wrong, weight = self.violator(current, label, vectors, rng)
                if weight:
                    steps[row] = self.rate * weight * (vectors[label] - vectors[wrong])
            moved = steps.any(axis=1)
            weights += rows[moved].T @ steps[moved]


@dataclass(frozen=True, eq=False)
class BilinearScorer:
    """Scores max over j of xᵀ·W_j·a."""

    maps: Floats  # (maps, features, attributes), float32

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return reduce(np.maximum, (bilinear_scores(features, each, classes.vectors) for each in self.maps))

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        return AttributeTerms(features @ self.maps, classes.vectors)


def train_ranking(
    task: Task, weighting: Weighting, rng: np.random.Generator, *, rate: float, epochs: int, maps: int = 1
) -> BilinearScorer:
    """Descend from W = 0, in steps whose length falls linearly from `rate` to 0.

    Lengths are measured as if features and class codes had length 1, so one `rate` suits any scale of either
    and any weighting. One map is trained for the first half, and then copied to make the others.
    """
    features, labels = task.features, task.labels
    codes, to_attributes = whitened_codes(task.seen.vectors)
    row_length = task.feature_memo("row length", lambda: _row_length(features))
    weights = np.zeros((codes.shape[1], features.shape[1]), np.float32)
    per_epoch = min(_BATCHES_PER_EPOCH, len(labels))
    batches: list[Ints] = []
    for _ in range(epochs):
        batches += np.array_split(rng.permutation(len(labels)), per_epoch)
    check_size("The scores of a batch × seen classes", len(batches[0]), len(codes), 16 + 16 * maps)
    energy = 0.0
    for step, rows in enumerate(batches):
        if maps > 1 and step == len(batches) // 2:
            weights = np.tile(weights, (maps, 1))
            weights += _JITTER * float(weights.std()) * rng.standard_normal(weights.shape, np.float32)
        gradient = ranking_gradient(weights, features[rows], labels[rows], codes, weighting)
        energy = _MEMORY * energy + (1 - _MEMORY) * float(np.vdot(gradient, gradient))
        if energy > 0:
            typical_length = (energy / (1 - _MEMORY ** (step + 1))) ** 0.5
            gradient *= rate * (1 - step / len(batches)) / row_length / typical_length
            weights -= gradient
    return BilinearScorer(weights.reshape(maps, codes.shape[1], -1).transpose(0, 2, 1) @ to_attributes)


def ranking_gradient(
    weights: Floats, batch: Floats, labels: Ints, codes: Floats, weighting: Weighting
) -> Floats:
    """The gradient of the batch's summed loss. `weights` stacks the transposed maps, one below another."""
    samples = np.arange(len(batch))
    scores = codes @ (weights @ batch.T).reshape(-1, codes.shape[1], len(batch))  # maps × classes × samples
    best = scores.max(axis=0)
    violations = best - (best[labels, samples] - 1)
    violations[labels, samples] = 0
    slopes = weighting(violations)
    slopes[labels, samples] = -slopes.sum(axis=0)
    by_map = slopes if len(scores) == 1 else (scores == best) * slopes
    return (codes.T @ by_map).reshape(len(weights), -1) @ batch


def every_violator(violations: Floats) -> Floats:
    """The weighting of the plain sum of hinges."""
    return (violations > 0).astype(np.float32)


def whitened_codes(vectors: Floats) -> tuple[Floats, Floats]:
    """Partly whitened coordinates of the class vectors, and the matrix M with codes = vectors·Mᵀ.

    Descent in these coordinates is preconditioned descent on W. There are at most as many as classes.
    """
    _, singular, axes = np.linalg.svd(vectors, full_matrices=False)
    if not np.ptp(vectors, axis=0).any():
        axes = np.zeros_like(axes)  # identical classes leave nothing to learn
    damping = len(vectors) * vectors.var(axis=0).sum() / len(singular)
    to_codes = axes / np.sqrt(np.maximum(singular**2 + damping, 1e-300))[:, None]
    to_codes /= max(np.sqrt((vectors @ to_codes.T).var(axis=0).sum()), 1e-6)
    return (vectors @ to_codes.T).astype(np.float32), to_codes.astype(np.float32)


def _row_length(features: Floats) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", features, features).mean(dtype=np.float64)))
