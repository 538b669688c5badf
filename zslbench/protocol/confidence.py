"""Turns a learner's scores into probabilities, by a softmax that is fitted on validation classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray
from pydantic import BaseModel

from zslbench.api.arrays import Floats, Ints
from zslbench.api.learner import Learner
from zslbench.api.method import Scorer
from zslbench.protocol.folds import validation_folds
from zslbench.protocol.metrics import class_weights
from zslbench.protocol.problem import Problem
from zslbench.protocol.scoring import checked_scores
from zslbench.protocol.tuning import UNFIT

Bools: TypeAlias = NDArray[np.bool_]
ByKind: TypeAlias = tuple[list[float], list[float]]  # quantiles over the rows of seen and of new classes

_MOST_SCORES, _FEWEST_ROWS = 500_000, 200  # of a fold
_QUANTILES = (np.arange(400) + 0.5) / 400
_RIDGE = 1e-3  # against a loss summed over rows; it bounds the weights if validation makes no mistake
_CLEAR_LEAD = 0.03  # of AUROC


class Scale(NamedTuple):
    """The mean and the spread of a fit's scores on training rows, which differ from one fit to the next."""

    level: float
    unit: float

    @classmethod
    def of(cls, learner: Learner, scorer: Scorer, problem: Problem, generalised: bool) -> "Scale":
        """It includes the seen classes if it can, so that it hardly depends on the other candidates."""
        classes = problem.classes if generalised else problem.unseen
        if learner.method.scores_seen and not (learner.needs or generalised):
            classes = problem.seen
        train = problem.split.train
        scores = checked_scores(scorer, problem.rows(train[:: len(train) // 300 + 1]), classes).astype(float)
        variance = scores.var(axis=1, ddof=min(len(classes) - 1, 1)).mean()
        return cls(float(scores.mean()), float(variance**0.5) or 1.0)

    def __call__(self, scores: Floats) -> Floats:
        return (np.asarray(scores, float) - self.level) / self.unit


@dataclass(frozen=True)
class Scored:
    """Some of a fold's test rows, with their scores in the units of `Scale`."""

    fold: Problem
    rows: Ints
    scores: Floats
    true: Ints  # a column of the scores
    is_new: Bools  # by column

    @property
    def weights(self) -> Floats:
        """By row. All classes weigh the same, and the mean is 1."""
        return class_weights(self.true) * len(self.true)


def scored_folds(
    learner: Learner, problem: Problem, count: int, generalised: bool, unlabelled: int | None = None
) -> list[Scored]:
    """The learner's scores on each validation fold that it can be fitted to.

    A transductive learner that will see `unlabelled` rows gets no more here, and none of every third class.
    """
    found = []
    for fold in validation_folds(problem, count):
        if generalised and not len(fold.split.test_seen):
            continue
        classes = fold.classes if generalised else fold.unseen
        rows = fold.test_rows(generalised)[: max(_MOST_SCORES // len(classes), _FEWEST_ROWS)]
        given = fold if unlabelled is None else _with_fewer_rows(fold, generalised, unlabelled)
        try:
            scorer = learner.fit(given.task(learner.needs, generalised))
            scale = Scale.of(learner, scorer, fold, generalised)
            scores = scale(checked_scores(scorer, fold.rows(rows), classes))
        except UNFIT:
            continue
        true = fold.class_ids(rows) - classes.ids[0]
        found.append(Scored(fold, rows, scores, true, classes.ids >= len(fold.seen)))
    return found


def _with_fewer_rows(fold: Problem, generalised: bool, count: int) -> Problem:
    rows, split = fold.test_rows(generalised), fold.split
    kept = rows[~np.isin(fold.labels[rows], fold.unseen_labels[2::3])][:count]
    unseen, seen = (np.intersect1d(each, kept) for each in (split.test_unseen, split.test_seen))
    return replace(fold, split=replace(split, test_unseen=unseen, test_seen=seen), targets=fold.unseen_labels)


class Confidence(BaseModel, frozen=True):
    """logit = slope·score + bias·[the class is new], for classes that are equally likely."""

    slope: float
    bias: float
    by_probability: bool  # whether the top probability tells out-of-scope rows better than the top logit
    candidates: int = 1  # of the smallest fold
    scopes: ByKind = ([], [])  # of `scope`
    truths: ByKind = ([], [])  # of the true class's log-probability

    @classmethod
    def of(cls, folds: Sequence[Scored]) -> "Confidence | None":
        if not folds:
            return None
        terms = (np.stack(np.broadcast_arrays(each.scores, each.is_new), axis=2) for each in folds)
        cases = [Case(own, 0.0, each.true, each.weights) for own, each in zip(terms, folds, strict=True)]
        slope, bias = softmax_weights(cases)
        plain = cls(slope=max(slope, 1e-3), bias=bias, by_probability=False)
        rival = plain.model_copy(update={"by_probability": True})
        chosen = rival if rival._separation(folds) > plain._separation(folds) + _CLEAR_LEAD else plain
        logits = [chosen.logits(each.scores, each.is_new) for each in folds]
        truths = [
            scipy.special.log_softmax(own, axis=1)[np.arange(len(own)), each.true]
            for own, each in zip(logits, folds, strict=True)
        ]
        tables = {"scopes": _by_kind([*map(chosen.scope, logits)], folds), "truths": _by_kind(truths, folds)}
        return chosen.model_copy(update={"candidates": min(len(each.is_new) for each in folds), **tables})

    def logits(self, scores: Floats, is_new: Bools) -> Floats:
        return self.slope * scores + self.bias * is_new

    def scope(self, logits: Floats) -> Floats:
        """For each row, a number that is high if it belongs to one of the candidates."""
        return (scipy.special.log_softmax(logits, axis=1) if self.by_probability else logits).max(axis=1)

    def least_scope(self, kept: float, new_share: float) -> float:
        """The threshold that keeps this share of in-scope rows, if `new_share` of them are new."""
        seen, new = self.scopes
        weights = np.r_[np.full(len(seen), 1 - new_share), np.full(len(new), new_share)]
        least = np.quantile([*seen, *new], 1 - kept, weights=weights, method="inverted_cdf")
        return -np.inf if kept == 1 else float(least)

    def plausible(self, logits: Floats, is_new: Bools, coverage: float) -> Bools:
        """Split conformal prediction, for seen and new classes apart. More candidates lower the bar."""
        seen, new = (np.quantile(own or [0], 1 - coverage, method="lower") for own in self.truths)
        least = (
            -np.inf
            if coverage == 1
            else np.where(is_new, new, seen) - np.log(max(len(is_new) / self.candidates, 1))
        )
        return np.asarray(scipy.special.log_softmax(logits, axis=1) >= least)

    def _separation(self, folds: Sequence[Scored]) -> float:
        """The AUROC of `scope` against the rows of classes that are taken from the candidates."""

        def areas() -> Iterator[float]:
            for each in folds:
                kept = without_half(each.is_new)
                scopes = self.scope(self.logits(each.scores, each.is_new)[:, kept])
                yield auroc(scopes, kept[each.true], each.weights)

        return float(np.mean([*areas()]))


def without_half(is_new: Bools) -> Bools:
    """Which candidates stay when every second new class is left out, to stand for what is out of scope."""
    return ~is_new | (np.cumsum(is_new) % 2 == 1)


def auroc(values: Floats, is_positive: Bools, weights: Floats) -> float:
    """The chance that a positive row has a higher value than a negative one. A tie counts half."""
    places = np.unique(values, return_inverse=True)[1]
    positive, negative = (np.bincount(places, weights * own) for own in (is_positive, ~is_positive))
    return float(positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum() or 1))


def _by_kind(values: Sequence[Floats], folds: Sequence[Scored]) -> ByKind:
    whole, weights = np.concatenate(values), np.concatenate([each.weights for each in folds])
    is_new = np.concatenate([each.is_new[each.true] for each in folds])

    def quantiles(own: Bools) -> list[float]:
        found = np.quantile(whole[own], _QUANTILES, weights=weights[own], method="inverted_cdf")
        return [float(f"{each:.5g}") for each in found]

    return [] if is_new.all() else quantiles(~is_new), quantiles(is_new) if is_new.any() else []


class Case(NamedTuple):
    """Rows for a softmax whose logits are terms·weights + fixed."""

    terms: Floats  # rows × classes × weights
    fixed: Floats | float
    true: Ints
    weights: Floats


def softmax_weights(cases: Sequence[Case]) -> list[float]:
    """The weights of the highest likelihood, by Newton's method with halved steps."""
    size = cases[0].terms.shape[2]

    def measured(point: Floats) -> tuple[float, Floats, Floats]:
        loss, gradient, curvature = _RIDGE * point @ point / 2, _RIDGE * point, _RIDGE * np.eye(size)
        for terms, fixed, true, weights in cases:
            logs, rows = scipy.special.log_softmax(terms @ point + fixed, axis=1), np.arange(len(true))
            shares = np.exp(np.maximum(logs, -100))  # denormal numbers are slow
            centred = terms - shares[:, None] @ terms
            loss, gradient = loss - weights @ logs[rows, true], gradient - weights @ centred[rows, true]
            flat = centred.reshape(-1, size)
            curvature += (flat * (weights[:, None] * shares).reshape(-1, 1)).T @ flat
        return float(loss), gradient, curvature

    point, step = np.zeros(size), None
    loss, gradient, curvature = measured(point)
    for _ in range(100):
        step = np.linalg.solve(curvature, gradient) if step is None else step / 2
        if step @ gradient < 1e-2:
            break
        if (tried := measured(point - step))[0] < loss:
            point, step, (loss, gradient, curvature) = point - step, None, tried
    return [float(each) for each in point]
