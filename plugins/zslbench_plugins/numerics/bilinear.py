"""The scores of a bilinear model."""

import numpy as np

from zslbench.api import Floats


def bilinear_scores(features: Floats, weights: Floats, vectors: Floats) -> Floats:
    """features·weights·vectorsᵀ in float32, through the narrower of the attributes and the classes."""
    if vectors.shape[1] < len(vectors):
        return features @ np.asarray(weights, np.float32) @ np.asarray(vectors.T, np.float32)
    return features @ np.asarray(weights @ vectors.T.astype(weights.dtype), np.float32)
