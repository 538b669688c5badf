"""Euclidean projection onto the probability simplex."""

import numpy as np

from zslbench.api import Floats


def onto_simplex(values: Floats) -> Floats:
    """The nearest non-negative vector that sums to 1, along the last axis."""
    excesses = (np.sort(values)[..., ::-1].cumsum(axis=-1) - 1) / np.arange(1, values.shape[-1] + 1)
    return np.maximum(values - excesses.max(axis=-1, keepdims=True), 0)
