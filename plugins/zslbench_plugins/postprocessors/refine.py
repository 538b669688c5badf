"""`+refine`: makes any method transductive, by clustering the unlabelled rows around its predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Fitted,
    Floats,
    Learner,
    Needs,
    Positive,
    PostProcessor,
    Scorer,
    Task,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics.covariance import whitener
from zslbench_plugins.numerics.scores import floored_softmax, row_centred, spread
from zslbench_plugins.numerics.transduction import WrappedScorer, base_scores

_FIRST_SHARPNESS, _BALANCING_STEPS = 3.0, 20
_HALF_TRUSTED = 2.0  # the support, in rows, with which a prototype counts as much as the base
_DOUBTED, _DOUBT_WIDTH = (0.6, 0.15), 0.2  # shares of the rows, for w = 0 and 1, and a distance in spreads


@dataclass(frozen=True)
class Refine(PostProcessor):
    """Makes any method transductive: each class's prototype is the mean of the test rows that it attracts.

    Let s be the base's scores over their spread, and Z the unlabelled rows, whitened by the seen classes'
    covariance plus `shrinkage` times its mean eigenvalue. The shares Q start as softmax(3s). In each round
    t = Z·unit(QᵀZ)ᵀ over its spread, r = w·t + (1 − w + trust)·s, and Q = softmax(sharpness·r).

    Two rules keep the base's answer where there is little evidence. A class has the weight w = n²/(n² + 4),
    where n counts the rows that its prototype would still attract if each were left out of it. And a row near
    no prototype is scored by s, since its class may be absent from the unlabelled rows. To be scored by r,
    its best score must rise by more than those of 15% of the unlabelled rows do, or of 60% if the base's
    answer is a class with w = 0.

    The classes may be of any size. `prior=uniform` forces equal sizes by Sinkhorn's scaling, which helps only
    if they are, and tables then mark the entry. It applies to the unseen classes, and scores all rows by r.

    In generalised zero-shot a seen class's prototype is its training mean. The base's bias towards the seen
    classes is left out of the rounds. At the end, the seen classes and the unseen ones with evidence are each
    shifted to the mean level of their best s, so that one penalty suits both s and r.
    """

    fidelity = Fidelity.ORIGINAL
    needs = Needs.TRANSDUCTIVE
    stochastic = False
    space = {
        "trust": [0.03, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0],
        "shrinkage": [0.03, 0.1, 0.3, 1.0, 3.0],
        "sharpness": [1.5, 3.0, 6.0],
    }

    trust: Positive = 0.25
    sharpness: Positive = 3.0
    rounds: Count = 6
    prior: Literal["none", "uniform"] = "none"
    shrinkage: Positive = 0.3

    @property
    def assumes(self) -> str:
        return "unseen classes of equal size" if self.prior == "uniform" else ""

    def fit(self, base: Learner, task: Task, rng: np.random.Generator) -> Scorer:
        candidates, given = base_scores(base, task)
        centred, first = task.preprocessed("center"), given.shape[1] - len(task.unseen)
        whiten = whitener(centred, self.shrinkage) if len(task.seen) else unit_rows
        rows = task.memo(("refine rows", self.shrinkage), lambda: unit_rows(whiten(centred.unlabelled)))
        known = unit_rows(whiten(centred.class_means())).astype(np.float32) if first else rows[:0]
        unit, centre = spread(given), task.transform("center")
        scores, is_seen = row_centred(given) / unit, np.arange(given.shape[1]) < first
        bias = is_seen * (scores[:, :first].mean() - scores[:, first:].mean() if first else 0)
        directions, weights, offsets = self._clustered(rows, known, (scores - bias).astype(np.float32))
        kept = 1 - weights / (1 + self.trust)
        offsets -= kept * bias
        refined = rows @ directions.T + kept * scores + offsets
        if first:
            for kind in (is_seen, ~is_seen):
                offsets[kind] += weights[kind] * np.mean(
                    scores[:, kind].max(axis=1) - refined[:, kind].max(axis=1)
                )
            refined = rows @ directions.T + kept * scores + offsets
        doubted = np.interp(weights, [0, 1], _DOUBTED)
        least_rises = np.quantile(refined.max(axis=1) - scores.max(axis=1), doubted)
        least_rises -= np.inf if self.prior == "uniform" else 0

        def score(features: Floats) -> Floats:
            own = row_centred(candidates(features)) / unit
            change = unit_rows(whiten(centre(features))) @ directions.T + (kept - 1) * own + offsets
            rises = (own + change).max(axis=1) - own.max(axis=1) - least_rises[own.argmax(axis=1)]
            return own + scipy.special.expit(rises / _DOUBT_WIDTH)[:, None] * change

        return WrappedScorer(candidates, score)

    def _clustered(self, rows: Floats, known: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """The rounds. They give w, and the directions and offsets that make up r/(1 + trust)."""
        first, to_known = len(known), rows @ known.T
        start = np.hstack([to_known / spread(to_known), scores[:, first:]]) if first else scores
        shares, _ = self._shares(_FIRST_SHARPNESS * start, first)
        for _ in range(self.rounds):
            sums = shares.T @ rows
            products, lengths = rows @ sums.T, np.linalg.norm(sums, axis=1) + 1e-12
            others = np.sqrt(np.maximum(lengths**2 - 2 * shares * products + shares**2, 1e-3))
            left_out = np.hstack([to_known, (products - shares) / others])
            again, _ = self._shares(
                self.sharpness * (left_out / spread(left_out) + self.trust * scores), first
            )
            support = np.sum(shares * again, axis=0)
            weights = np.r_[np.ones(first, np.float32), support**2 / (support**2 + _HALF_TRUSTED**2)]
            closeness = np.hstack([to_known, products / lengths])
            pulls, kept = weights / spread(closeness), 1 - weights + self.trust
            shares, offsets = self._shares(self.sharpness * (pulls * closeness + kept * scores), first)
        directions, total = np.vstack([known, sums / lengths[:, None]]) * pulls[:, None], 1 + self.trust
        return directions / total, weights, offsets / self.sharpness / total

    def _shares(self, logits: Floats, first: int) -> tuple[Floats, Floats]:
        """Q for the classes from `first` on, and what the prior added to each class's logit."""
        offsets = np.zeros(logits.shape[1], np.float32)
        for _ in range(_BALANCING_STEPS if self.prior == "uniform" else 0):
            sizes = floored_softmax(logits + offsets)[:, first:].sum(axis=0)
            offsets[first:] += np.log(sizes.mean() / sizes)
        return floored_softmax(logits + offsets)[:, first:], offsets


@dataclass(frozen=True, eq=False)
class _RefinedScorer:
    """The scorer that models of format 1 hold. No fit makes one."""

    settings: Refine
    base: Fitted
    groups: list[Classes]
    units: list[float]
    whiten: Callable[[Floats], Floats]
    prototypes: Floats
    offsets: Floats

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        sharpness, trust = self.settings.sharpness, self.settings.trust
        scaled = (self.base(features, own) / unit for own, unit in zip(self.groups, self.units, strict=True))
        evidence = np.hstack([scipy.special.log_softmax(sharpness * trust * each, axis=1) for each in scaled])
        scores = self.whiten(features) @ self.prototypes.T + (evidence + self.offsets) / sharpness
        return scores[:, classes.ids - self.groups[0].ids[0]]


@hookimpl
def zslbench_postprocessors() -> dict[str, type[PostProcessor]]:
    return {"refine": Refine}
