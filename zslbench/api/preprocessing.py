"""Feature preprocessings. Each is fitted on training rows only, and then treats every row alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from zslbench.api.arrays import Floats, Ints, chunks, class_sums, is_thin, unit_rows
from zslbench.api.whitening import ThinWhitener, dense_whitener

Preprocessing: TypeAlias = Literal["none", "l2", "center", "standard", "minmax", "whiten"]


@dataclass(frozen=True, eq=False)
class Transform:
    """x → (x − shift)·factor, between two scalings to length 1 if `unit`. The factor may be a matrix."""

    unit: bool = False
    shift: Floats | None = None
    factor: Floats | ThinWhitener | None = None

    def __call__(self, features: Floats) -> Floats:
        if not self.unit and self.shift is None:
            return features
        result = np.empty(features.shape, np.float32)
        for rows in chunks(len(features), 1024):
            result[rows] = self._apply(features[rows])
        return result

    def _apply(self, block: Floats) -> Floats:
        block = unit_rows(block) if self.unit else block
        if self.shift is None:
            return block
        block = block - self.shift
        if isinstance(self.factor, ThinWhitener):
            block = self.factor(block)
        elif self.factor is not None:
            block = block @ self.factor if self.factor.ndim == 2 else block * self.factor
        return unit_rows(block) if self.unit else block


def fit_transform(name: Preprocessing, features: Floats, labels: Ints) -> Transform:
    match name:
        case "none" | "l2":
            return Transform(unit=name == "l2")
        case "center":
            return Transform(unit=True, shift=_mean(features, unit_rows))
        case "standard":
            mean = _mean(features, lambda block: block)
            variance = _mean(features, lambda block: (block - mean) ** 2)
            return Transform(False, mean, _inverse(np.sqrt(variance)))
        case "minmax":
            low = features.min(axis=0)
            return Transform(False, low, _inverse(features.max(axis=0) - low))
        case "whiten":
            return _whiten(features, labels)
    raise KeyError(name)


def _mean(features: Floats, of: Callable[[Floats], Floats]) -> Floats:
    total = sum(of(features[rows]).sum(axis=0, dtype=np.float64) for rows in chunks(len(features), 1024))
    return np.asarray(total / len(features), np.float32)


def _inverse(spread: Floats) -> Floats:
    """1/spread, and 0 for a feature that is constant in training."""
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)


def _whiten(features: Floats, labels: Ints) -> Transform:
    """Whiten unit rows by the pooled within-class covariance plus its mean eigenvalue times I."""
    counts, width = np.bincount(labels), features.shape[1]
    blocks = list(chunks(len(features)))
    sums = class_sums((unit_rows(features[rows]) for rows in blocks), labels, len(counts), width)
    means = (sums / counts[:, None]).astype(np.float32)
    residuals = (unit_rows(features[rows]) - means[labels[rows]] for rows in blocks)
    thin = is_thin(len(features), width)
    whitener = ThinWhitener.of(np.vstack([*residuals])) if thin else dense_whitener(residuals, width)
    return Transform(True, (sums.sum(axis=0) / len(features)).astype(np.float32), whitener)
