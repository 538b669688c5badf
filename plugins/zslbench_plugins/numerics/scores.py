"""Computing and scaling tables of scores, which have a row per sample and a column per class."""

from functools import lru_cache

import numpy as np

from zslbench.api import Floats

# For what a scorer derives from the classes alone: rows are scored in chunks, against the same classes.
cache_last_classes = lru_cache(maxsize=1)


def bilinear_scores(features: Floats, weights: Floats, vectors: Floats) -> Floats:
    """features·weights·vectorsᵀ in float32, through the narrower of the attributes and the classes."""
    if vectors.shape[1] < len(vectors):
        return features @ np.asarray(weights, np.float32) @ np.asarray(vectors.T, np.float32)
    return features @ np.asarray(weights @ vectors.T.astype(weights.dtype), np.float32)


def spread(scores: Floats) -> float:
    """The standard deviation of the scores within rows, or 1 if it is 0."""
    return float((scores - scores.mean(axis=1, keepdims=True)).std()) or 1.0


def floored_softmax(logits: Floats, floor: float = -30) -> Floats:
    """Each row's softmax. The `floor` on its exponents avoids denormal numbers, which are very slow."""
    shares = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), floor))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
