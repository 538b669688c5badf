"""ESZSL as its formula reads, with a pseudo-inverse for each setting."""

import numpy as np


def fit(features, labels, vectors, gamma, lam):
    """V, features × attributes."""
    x, y = features.astype(np.float64), np.eye(len(vectors))[labels]
    left = np.linalg.pinv(x.T @ x + gamma * np.eye(x.shape[1]))
    right = np.linalg.pinv(vectors.T @ vectors + lam * np.eye(vectors.shape[1]))
    return left @ (x.T @ y) @ vectors @ right
