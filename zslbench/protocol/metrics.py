"""Zero-shot and generalised zero-shot metrics, in percent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zslbench.api.arrays import Floats, Ints
from zslbench.records.schema import Balance

_NEAR_BEST = 0.95


def per_class_accuracy(truth: Ints, predicted: Ints) -> float:
    """The mean over classes of top-1 accuracy."""
    return float(100 * class_weights(truth) @ (truth == predicted))


def class_accuracies(truth: Ints, predicted: Ints) -> dict[int, float]:
    ids, position, counts = np.unique(truth, return_inverse=True, return_counts=True)
    return dict(zip(ids.tolist(), 100 * np.bincount(position, truth == predicted) / counts, strict=True))


@dataclass(frozen=True)
class SeenUnseenCurve:
    """Calibrated stacking (Chao et al., 2016) at every penalty γ on the seen classes' scores.

    A row takes its best unseen class once γ exceeds its gap, the best seen minus the best unseen score.
    Point i holds for penalties above gaps[i - 1] and up to gaps[i].
    """

    gaps: Floats
    unseen: Floats
    seen: Floats

    @classmethod
    def of(
        cls, truth: Ints, is_seen: NDArray[np.bool_], best_seen: Ints, best_unseen: Ints, gap: Floats
    ) -> "SeenUnseenCurve":
        weight = np.empty(len(truth))
        weight[is_seen], weight[~is_seen] = class_weights(truth[is_seen]), class_weights(truth[~is_seen])
        gaps, step = np.unique(gap, return_inverse=True)
        gained = np.bincount(step, 100 * weight * (best_unseen == truth), len(gaps))
        lost = np.bincount(step, 100 * weight * (best_seen == truth), len(gaps))
        return cls(gaps, np.r_[0, np.cumsum(gained)], np.r_[np.cumsum(lost[::-1])[::-1], 0])

    @classmethod
    def pooled(cls, curves: Sequence["SeenUnseenCurve"]) -> "SeenUnseenCurve":
        """The mean U and the mean S of several folds, at every penalty."""
        gaps = np.unique(np.concatenate([curve.gaps for curve in curves]))
        points = [np.searchsorted(curve.gaps, np.r_[gaps, np.inf]) for curve in curves]
        pairs = [(curve.unseen[own], curve.seen[own]) for curve, own in zip(curves, points, strict=True)]
        return cls(gaps, *np.mean(pairs, axis=0))

    @property
    def best_harmonic(self) -> float:
        return float(self._harmonic().max())

    @property
    def area(self) -> float:
        """AUSUC, in percent of the unit square."""
        return float(np.trapezoid(self.seen, self.unseen) / 100)

    def at(self, penalty: float) -> Balance:
        point = np.searchsorted(self.gaps, penalty)
        return Balance(unseen=self.unseen[point], seen=self.seen[point], harmonic=self._harmonic()[point])

    def best_penalty(self) -> float:
        """The middle of the penalties whose H is near the best, since the peak itself is partly noise."""
        near = np.flatnonzero(self._harmonic() >= _NEAR_BEST * self.best_harmonic)
        return float(self.gaps[np.clip([near[0] - 1, near[-1]], 0, len(self.gaps) - 1)].mean())

    def thinned(self, points: int = 41) -> list[tuple[float, float]]:
        """(U, S) at even steps along the curve."""
        travelled = self.unseen + (self.seen[0] - self.seen)
        picks = np.searchsorted(travelled, np.linspace(0, travelled[-1], points)).clip(max=len(travelled) - 1)
        return list(map(tuple, np.c_[self.unseen, self.seen][np.unique(picks)].round(2).tolist()))

    def _harmonic(self) -> Floats:
        return 2 * self.unseen * self.seen / np.maximum(self.unseen + self.seen, 1e-12)


def class_weights(truth: Ints) -> Floats:
    """Row weights that add up to 1 and give every class the same total."""
    _, position, counts = np.unique(truth, return_inverse=True, return_counts=True)
    return 1 / (counts[position] * len(counts))
