"""Linear and heat kernels between samples, by blocks, on the CPU or through torch on a GPU."""

import numpy as np

from zslbench.api import Floats, Ints, chunks
from zslbench_plugins.numerics.lazy import torch

_WORTH_A_TRANSFER = 10**8  # multiplications; a smaller product is done before it would reach the GPU
_WHOLE_KERNEL_ROWS = 6000
_WIDTH_SAMPLE = 512


def product(left: Floats, right: Floats, device: str) -> Floats:
    """left·right. Every large product of STZSL goes through here, so this is its whole GPU path."""
    if device == "cpu" or left.size * right.shape[1] < _WORTH_A_TRANSFER:
        return left @ right
    other = torch.tensor(right, device=device)
    result = np.empty((len(left), right.shape[1]), left.dtype)
    for rows in chunks(len(left), 16384):
        result[rows] = (torch.tensor(left[rows], device=device) @ other).cpu().numpy()
    return result


def squared_lengths(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def squared_distances(left: Floats, right: Floats, device: str) -> Floats:
    distances = product(left, right.T, device)
    distances *= -2
    distances += squared_lengths(left)[:, None]
    distances += squared_lengths(right)
    return np.maximum(distances, 0, out=distances)


def heat_kernel(left: Floats, right: Floats, width: float, device: str) -> Floats:
    """exp(−‖x − y‖²/σ²) with σ = `width`."""
    distances = squared_distances(left, right, device)
    distances /= -(width**2)
    return np.exp(distances, out=distances)


def mean_distance(rows: Floats) -> float:
    """The mean distance between two rows, on a fixed sample of them. It is 1 if all rows are equal."""
    sample = rows[np.random.default_rng(0).permutation(len(rows))[:_WIDTH_SAMPLE]].astype(np.float64)
    sample -= sample[0].copy()
    total = np.sqrt(squared_distances(sample, sample, "cpu")).sum()
    return float(total / (len(sample) * (len(sample) - 1))) if total else 1.0


class SampleKernel:
    """The kernel between some rows: linear, or heat if there is a `width`. Only a small one is stored."""

    def __init__(self, points: Floats, width: float | None = None, device: str = "cpu") -> None:
        self.points, self.width, self.device = points, width, device
        self._whole = self._between(points, points) if len(points) <= _WHOLE_KERNEL_ROWS else None

    def __len__(self) -> int:
        return len(self.points)

    def block(self, rows: Ints) -> Floats:
        if self._whole is not None:
            return self._whole.take(rows[:, None] * len(self) + rows)
        points = self.points[rows]
        return self._between(points, points)

    def times(self, coefficients: Floats) -> Floats:
        """K·coefficients."""
        coefficients = coefficients.astype(self.points.dtype)
        if self._whole is not None:
            return product(self._whole, coefficients, self.device)
        if self.width is None:
            return product(self.points, product(self.points.T, coefficients, self.device), self.device)
        return heat_expansion(self.points, self.points, coefficients, self.width, self.device)

    def _between(self, left: Floats, right: Floats) -> Floats:
        if self.width is None:
            return product(left, right.T, self.device)
        return heat_kernel(left, right, self.width, self.device)


def heat_expansion(rows: Floats, centres: Floats, coefficients: Floats, width: float, device: str) -> Floats:
    """K(rows, centres)·coefficients, a few rows at a time."""
    parts = [
        heat_kernel(rows[part], centres, width, device) @ coefficients for part in chunks(len(rows), 1024)
    ]
    return np.concatenate(parts)
