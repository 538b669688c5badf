"""Convex combinations of vectors, and clusters of vectors."""

import numpy as np
import scipy

from zslbench.api import Floats, Ints, check_size

_MAX_ITERATIONS = 2000


def class_codes(vectors: Floats, seen: Floats, gamma: float) -> Floats:
    """For each a, the z on the probability simplex that minimises γ‖z‖² + ‖a − Aᵀz‖²."""
    check_size("The mixtures of classes × classes", max(len(vectors), len(seen)), len(seen), 64)
    # z sums to 1, so centring changes nothing but the conditioning of the accelerated projected gradient.
    centred = seen - seen.mean(axis=0)
    gram, targets = centred @ centred.T, (vectors - seen.mean(axis=0)) @ centred.T
    curvature = np.linalg.eigvalsh(gram)[-1] + gamma
    root_condition = np.sqrt(curvature / gamma)
    momentum = (root_condition - 1) / (root_condition + 1)
    codes = ahead = np.full(targets.shape, 1 / len(seen))
    for _ in range(min(int(16 * root_condition), _MAX_ITERATIONS)):
        previous, codes = codes, onto_simplex(ahead - (ahead @ gram + gamma * ahead - targets) / curvature)
        ahead = codes + momentum * (codes - previous)
    return codes


def ward_groups(vectors: Floats, count: int) -> Ints:
    """Each vector's cluster number, by Ward's method. Equal vectors can leave fewer than `count` clusters."""
    if len(vectors) <= count:
        return np.arange(len(vectors))
    tree = scipy.cluster.hierarchy.ward(scipy.spatial.distance.pdist(vectors))
    return scipy.cluster.hierarchy.fcluster(tree, count, "maxclust") - 1


def onto_simplex(values: Floats) -> Floats:
    """The nearest non-negative vector that sums to 1, along the last axis."""
    excesses = (np.sort(values)[..., ::-1].cumsum(axis=-1) - 1) / np.arange(1, values.shape[-1] + 1)
    return np.maximum(values - excesses.max(axis=-1, keepdims=True), 0)
