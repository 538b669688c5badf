"""Ranking samples by transferability and diversity (Guo et al., TIP 2017, Eq. 10 and Algorithm 1).

For each class: minimise β/2·rᵀKr − rᵀp over r ≥ 0 with Σr = 1, where K is the heat kernel. At the
optimum the gain p − β·K·r has one value on the support, and is no higher elsewhere. The support is
small, so Algorithm 1 runs on a working set, which takes in the samples of higher gain until there
are none. No n × n matrix is formed: by Jensen's inequality (K·r)ᵢ ≥ exp(−Σⱼ rⱼ‖xᵢ − xⱼ‖²/σ²), which
bounds every gain with one matrix-vector product, and only the samples it leaves in doubt are computed.
"""

from typing import NamedTuple

import numpy as np
import scipy

from zslbench.api import Floats, Ints
from zslbench_plugins.numerics.sample_kernels import heat_expansion, heat_kernel, product, squared_lengths

_BATCH = 48  # the fewest samples that enter a working set at once
_TOLERANCE = 1e-9  # on gains divided by β
_ROUNDING = 1e-5  # what a bound computed in float32 may be off by, for rows about σ long
_JITTER = 1e-10  # on K's diagonal, so that equal rows share their score equally
_MU, _TAU, _MU_CAP = 0.1, 1.5, 1.0
_STAGES, _STEPS, _CORRECTIONS = 200, 15, 12


class Pool(NamedTuple):
    """The samples to select from, with the heat kernel's σ."""

    features: Floats
    width: float
    device: str = "cpu"

    def rows(self, positions: Ints) -> Floats:
        return self.features[positions].astype(np.float64)


class Ranking(NamedTuple):
    """One class's solution of Eq. 10."""

    top: Ints  # the selected samples, best first
    support: Ints
    scores: Floats  # r on the support; it is 0 elsewhere


def rank_samples(pool: Pool, transferability: Floats, beta: float, count: int) -> list[Ranking]:
    """The `count` best samples for each row of `transferability`: by r, and where r is 0 by the gain."""
    count = min(count, len(pool.features))
    if beta == 0:
        return [Ranking(top := _best(p, count), top[:1], np.ones(1)) for p in transferability]
    lengths = squared_lengths(pool.features)
    searches = [_Search(pool, p, beta) for p in transferability]
    rankings: dict[_Search, Ranking] = {}
    while pending := [search for search in searches if search not in rankings]:
        centres = np.stack([search.solve() for search in pending], axis=1).astype(pool.features.dtype)
        overlaps = product(pool.features, centres, pool.device).T
        for search, overlap in zip(pending, overlaps, strict=True):
            bounds = search.gain_bounds(lengths, overlap)
            if not search.admit_violators(bounds):
                rankings[search] = search.ranking(bounds, count)
    return [rankings[search] for search in searches]


class _Search:
    """One class's working set. Everything is divided by β, so that tolerances do not depend on it."""

    def __init__(self, pool: Pool, transferability: Floats, beta: float) -> None:
        self.pool, self.transferability, self.beta = pool, transferability, beta
        self.working = _best(transferability, _BATCH)
        self.objective = np.inf

    def solve(self) -> Floats:
        """Solve on the working set, and return Σ rⱼxⱼ."""
        rows, linear = self.pool.rows(self.working), self._linear(self.working)
        kernel = heat_kernel(rows, rows, self.pool.width, self.pool.device)
        scores = augmented_lagrangian(kernel, linear)
        pull, used = kernel @ scores, scores > 0
        objective = scores @ (pull / 2 - linear)
        self.support, self.scores, self.centres = self.working[used], scores[used], rows[used]
        self.level = scores @ (linear - pull)
        # Dropping the zeros keeps blocks small. Doing it only after progress rules out cycles.
        if objective < self.objective - _TOLERANCE:
            self.working, self.objective = self.support, objective
        return self.scores @ self.centres

    def gain_bounds(self, lengths: Floats, overlaps: Floats) -> Floats:
        """An upper bound on each sample's gain, from its squared length and its product with Σ rⱼxⱼ."""
        spread, width = self.scores @ squared_lengths(self.centres), self.pool.width
        distances = (lengths - 2 * overlaps) * (1 / width**2) + spread / width**2
        slack = _ROUNDING * max(1, lengths.max() / width**2)
        return self._linear(slice(None)) - np.exp(-distances - slack)

    def admit_violators(self, bounds: Floats) -> bool:
        """Add samples whose gain is above the support's to the working set. False if there are none."""
        doubtful = np.setdiff1d(np.flatnonzero(bounds > self.level), self.working, assume_unique=True)
        doubtful = doubtful[np.argsort(-bounds[doubtful], kind="stable")]
        size = max(_BATCH, len(self.support))
        for start in range(0, len(doubtful), size):
            batch = doubtful[start : start + size]
            if self._gains(batch).max() > self.level + 2 * _TOLERANCE:
                self.working = np.concatenate([self.working, batch])
                return True
        return False

    def ranking(self, bounds: Floats, count: int) -> Ranking:
        top = self.support[np.argsort(-self.scores, kind="stable")][:count]
        if missing := count - len(top):
            bounds[self.support] = -np.inf
            first = _best(bounds, missing)
            gains = self._gains(first)
            bounds[first] = -np.inf
            rivals = np.flatnonzero(bounds > gains.min())
            if len(rivals):
                first, gains = np.concatenate([first, rivals]), np.concatenate([gains, self._gains(rivals)])
            top = np.concatenate([top, first[_best(gains, missing)]])
        return Ranking(top, self.support, self.scores)

    def _linear(self, positions: Ints | slice) -> Floats:
        return self.transferability[positions].astype(np.float64) / self.beta

    def _gains(self, positions: Ints) -> Floats:
        rows, pool = self.pool.rows(positions), self.pool
        return self._linear(positions) - heat_expansion(
            rows, self.centres, self.scores, pool.width, pool.device
        )


def augmented_lagrangian(kernel: Floats, linear: Floats) -> Floats:
    """Algorithm 1 for ½·rᵀKr − rᵀ·linear on the simplex.

    μ grows once per stage and is capped, since an unbounded μ stalls short of the optimum. After each
    stage, the exact solution on the support found so far is returned if it is optimal.
    """
    size = len(linear)
    kernel = kernel + _JITTER * np.eye(size)
    linear = linear - linear.max()
    u, eta1, eta2, mu = np.full(size, 1 / size), np.zeros(size), 0.0, _MU
    for stage in range(_STAGES):
        factor, _ = scipy.linalg.lapack.dpotrf(kernel + mu * np.eye(size) + mu)
        for _ in range(_STEPS * (stage + 1)):
            r, _ = scipy.linalg.lapack.dpotrs(factor, linear + mu * u - eta1 + (mu - eta2))  # Eq. 12
            u = np.maximum(r + eta1 / mu, 0)  # Eq. 14
            eta1 += mu * (r - u)  # Eq. 15
            eta2 += mu * (r.sum() - 1)
        if (exact := _finish(kernel, linear, u > 0)) is not None:
            return exact
        mu = min(_TAU * mu, _MU_CAP)
    return u / u.sum()


def _finish(kernel: Floats, linear: Floats, used: Ints) -> Floats | None:
    """The optimum, if a few corrections of this guess at its support reach it."""
    used = used | (linear == 0)
    for _ in range(_CORRECTIONS):
        support = np.flatnonzero(used)
        right = np.stack([linear[support], np.ones(len(support))], axis=1)
        _, solution, _ = scipy.linalg.lapack.dposv(kernel[support][:, support], right)
        level = (solution[:, 0].sum() - 1) / solution[:, 1].sum()
        scores = np.zeros(len(linear))
        scores[support] = solution[:, 0] - level * solution[:, 1]
        violators = ~used & (linear - kernel @ scores > level + _TOLERANCE)
        if scores.min() >= 0 and not violators.any():
            return scores
        used = (scores > 0) | violators
    return None


def _best(values: Floats, count: int) -> Ints:
    """Positions of the `count` largest values, largest first; of equal values the earlier."""
    cut = max(len(values) - count, 0)
    candidates = np.flatnonzero(values >= np.partition(values, cut)[cut])
    return candidates[np.argsort(-values[candidates], kind="stable")[:count]]
