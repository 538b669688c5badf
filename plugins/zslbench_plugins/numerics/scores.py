"""Computing and scaling tables of scores, which have a row per sample and a column per class."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from zslbench.api import Classes, Floats, Scorer, Task

# For what a scorer derives from the classes alone: rows are scored in chunks, against the same classes.
cache_last_classes = lru_cache(maxsize=1)
_MEASURED_ROWS = 300


def for_classes(fit: Hashable, classes: Classes, compute: Callable[[], Floats]) -> Floats:
    """`compute()`, kept while the same fit scores the same classes. `fit` is any object of its own."""
    if not (kept := _shelf(fit, classes)):
        kept.append(compute())
    return kept[0]


@cache_last_classes
def _shelf(fit: Hashable, classes: Classes) -> list[Floats]:
    return []


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted sum of several scorers' scores, each over its spread on the training rows."""

    scorers: Sequence[Scorer]
    weights: Sequence[float]
    diagnostics: dict[str, Any]

    @classmethod
    def of(cls, task: Task, shares: Sequence[tuple[Scorer, float]], **diagnostics: Any) -> "Blend":
        scorers, weights = zip(*shares, strict=True)
        if len(shares) > 1:
            rows = task.feature_memo(
                "some rows", lambda: task.features[:: len(task.labels) // _MEASURED_ROWS + 1].copy()
            )
            weights = tuple(share / spread(scorer(rows, task.seen)) for scorer, share in shares)
        return cls(scorers, weights, diagnostics)

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        pairs = zip(self.scorers, self.weights, strict=True)
        return np.asarray(sum(weight * scorer(features, classes) for scorer, weight in pairs))


def bilinear_scores(features: Floats, weights: Floats, vectors: Floats) -> Floats:
    """features·weights·vectorsᵀ in float32, through the narrower of the attributes and the classes."""
    if vectors.shape[1] < len(vectors):
        return features @ np.asarray(weights, np.float32) @ np.asarray(vectors.T, np.float32)
    return features @ np.asarray(weights @ vectors.T.astype(weights.dtype), np.float32)


def row_centred(scores: Floats) -> Floats:
    """Each row less its mean, in float64."""
    return scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)


def spread(scores: Floats) -> float:
    """The standard deviation of the scores within rows, or 1 if it is 0."""
    return float((scores - scores.mean(axis=1, keepdims=True)).std()) or 1.0


def floored_softmax(logits: Floats, floor: float = -30) -> Floats:
    """Each row's softmax. The `floor` on its exponents avoids denormal numbers, which are very slow."""
    shares = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), floor))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
