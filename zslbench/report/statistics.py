"""Paired t intervals, and Holm's correction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum, sqrt
from typing import TypeVar

import scipy

ALPHA = 0.05
_NOISE = 1e-9  # in points of accuracy: anything smaller is rounding error

Key = TypeVar("Key")


@dataclass(frozen=True)
class Difference:
    """A mean paired difference, in points."""

    mean: float
    margin: float | None  # half the 95% interval; None with fewer than two units
    p: float  # two-sided

    @property
    def clear(self) -> bool:
        return self.p < ALPHA


def paired(differences: Sequence[float], weights: Sequence[float] | None = None) -> Difference:
    """The t interval of a mean of per-unit differences. With equal weights it is the textbook one."""
    units = len(differences)
    weights = weights or [1.0] * units
    total = fsum(weights)
    shares = [(weight / total, value) for weight, value in zip(weights, differences, strict=True)]
    mean = fsum(share * value for share, value in shares)
    if units < 2:
        return Difference(mean, None, 1.0)
    error = sqrt(units / (units - 1) * fsum((share * (value - mean)) ** 2 for share, value in shares))
    if error < _NOISE:
        return Difference(mean, 0.0, float(abs(mean) < _NOISE))
    margin = error * scipy.special.stdtrit(units - 1, 1 - ALPHA / 2)
    return Difference(mean, float(margin), float(2 * scipy.special.stdtr(units - 1, -abs(mean) / error)))


def holm(family: Mapping[Key, Difference]) -> dict[Key, Difference]:
    """The same differences with p-values corrected over the family. The intervals stay as they are."""
    corrected, highest = {}, 0.0
    for passed, key in enumerate(sorted(family, key=lambda key: family[key].p)):
        highest = max(highest, min(1.0, (len(family) - passed) * family[key].p))
        corrected[key] = replace(family[key], p=highest)
    return {key: corrected[key] for key in family}
