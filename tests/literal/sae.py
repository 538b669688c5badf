"""SAE from its formulas: one general Sylvester solve per λ."""

import numpy as np
import scipy.linalg


def solve(features, labels, vectors, lam):
    """W (attributes × features) with SᵀS·W + λW·XᵀX = (1 + λ)SᵀX, for X of mean square row length 1."""
    x = np.asarray(features, np.float64)
    x = x / np.sqrt(np.mean(np.sum(x**2, axis=1)))
    s = vectors[labels]
    return scipy.linalg.solve_sylvester(s.T @ s, lam * x.T @ x, (1 + lam) * s.T @ x)


def scores(weights, features, vectors, direction="decoder"):
    weights = _unit(weights)
    if direction == "encoder":
        return _unit(features @ weights.T) @ _unit(vectors).T
    return _unit(features) @ _unit(vectors @ weights).T


def _unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
