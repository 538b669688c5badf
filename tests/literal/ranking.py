"""One-sample SGD on F(x, c) = xᵀW·a_c, as the usual scripts for ALE, SJE and DeViSE run it.

A method is a rule that names the wrong class to push down, and how hard.
"""

import numpy as np


def one_sample_sgd(rule, features, labels, vectors, rate, epochs, rng, margin=1.0):
    """W (features × attributes), from a random start with columns of length 1."""
    weights = rng.uniform(size=(features.shape[1], vectors.shape[1]))
    weights /= np.linalg.norm(weights, axis=0)
    for _ in range(epochs):
        for row in rng.permutation(len(features)):
            x, y = features[row], labels[row]
            wrong, strength = rule(x @ weights, y, vectors, margin, rng)
            if strength:
                weights += rate * strength * np.outer(x, vectors[y] - vectors[wrong])
    return weights


def hinges(scores, label):
    """[1 + F(x, c) − F(x, y)]₊ for each wrong class c."""
    return [max(0.0, 1 + score - scores[label]) for c, score in enumerate(scores) if c != label]
