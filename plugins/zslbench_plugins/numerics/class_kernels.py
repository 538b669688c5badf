"""Kernels between class vectors, and ridge regression with them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from zslbench.api import Floats, Ints, check_size, chunks, unit_rows
from zslbench_plugins.numerics.ridge import solve_ridge

Kernel: TypeAlias = Callable[[Floats, Floats], Floats]

MAX_LANDMARKS = 2000


def landmarks(classes: int) -> Ints:
    """The positions of the classes that serve as kernel centres: all, or `MAX_LANDMARKS` evenly spread."""
    count = min(classes, MAX_LANDMARKS)
    return np.arange(count) * classes // count


def squared_distances(left: Floats, right: Floats) -> Floats:
    """The squared Euclidean distance between each row of `left` and each row of `right`."""
    check_size("A table of distances", len(left), len(right), 32)
    lengths = np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right)
    return np.maximum(lengths - 2 * left @ right.T, 0)


def typical_squared_distance(vectors: Floats) -> float:
    """The median squared distance between distinct landmarks, or 1 if all are equal."""
    vectors = vectors[landmarks(len(vectors))]
    distances = squared_distances(vectors, vectors)
    distinct = distances[distances > 1e-12 * np.einsum("ij,ij->i", vectors, vectors).max()]
    return float(np.median(distinct)) if len(distinct) else 1.0


def gaussian_kernel(gamma: float, seen: Floats) -> Kernel:
    """exp(−gamma·‖a − b‖² / m), where m is the typical squared distance between the `seen` vectors."""
    sharpness = gamma / typical_squared_distance(seen)
    return lambda left, right: np.exp(-sharpness * squared_distances(left, right))


@dataclass(frozen=True, eq=False)
class KernelRegression:
    """a → offset + Σ_k kernel(a, seen[k])·coefficients[k]."""

    kernel: Kernel
    seen: Floats
    coefficients: Floats
    offset: Floats | float

    def __call__(self, vectors: Floats, as_directions: bool = False) -> Floats:
        """A prediction per vector. With `as_directions`, each is scaled to length 1 and is float32."""
        values = np.empty((len(vectors), self.coefficients.shape[1]), np.float32 if as_directions else float)
        for part in chunks(len(vectors), MAX_LANDMARKS):
            block = self.kernel(vectors[part], self.seen) @ self.coefficients + self.offset
            values[part] = unit_rows(block) if as_directions else block
        return values


def kernel_ridge(
    kernel: Kernel, seen: Floats, targets: Floats, ridge: float, centred: bool = True
) -> KernelRegression:
    """Regress a row of targets per seen class on its vector, shrinking towards the mean row or else 0.

    If not all classes are landmarks, it is Nyström's approximation: all are fitted by the landmarks' kernels.
    """
    basis, offset = seen[landmarks(len(seen))], targets.mean(axis=0) if centred else 0.0
    gram = kernel(basis, basis)
    if len(basis) == len(seen):
        return KernelRegression(kernel, seen, solve_ridge(gram, ridge, targets - offset), offset)
    normal, products = ridge * gram, np.zeros((len(basis), targets.shape[1]))
    for part in chunks(len(seen), MAX_LANDMARKS):
        block = kernel(seen[part], basis)
        normal += block.T @ block
        products += block.T @ (targets[part] - offset)
    return KernelRegression(kernel, basis, solve_ridge(normal, 0, products), offset)
