"""LatEm from its formulas: F(x, c) = max_j xᵀW_j·a_c, trained one sample and one wrong class at a time."""

import numpy as np


def scores(maps, features, vectors):
    return np.array([[max(x @ weights @ a for weights in maps) for a in vectors] for x in features])


def update(maps, x, true_vector, wrong_vector):
    """The change to the maps for one sample and one wrong class, at the rate 1."""
    change = np.zeros_like(maps)
    true_scores, wrong_scores = x @ maps @ true_vector, x @ maps @ wrong_vector
    if wrong_scores.max() + 1 > true_scores.max():
        change[wrong_scores.argmax()] -= np.outer(x, wrong_vector)
        change[true_scores.argmax()] += np.outer(x, true_vector)
    return change


def fit(features, labels, vectors, rate, epochs, rng, count=2):
    """`count` maps, each features × attributes."""
    width = features.shape[1]
    maps = rng.normal(size=(count, width, vectors.shape[1])) / np.sqrt(width)
    for _ in range(epochs):
        for row in rng.permutation(len(features)):
            wrong = (labels[row] + 1 + rng.integers(len(vectors) - 1)) % len(vectors)
            maps += rate * update(maps, features[row], vectors[labels[row]], vectors[wrong])
    return maps
