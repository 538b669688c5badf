"""Labelled examples of a model's new classes, and how far its answers rely on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy

from zslbench.api.arrays import Floats, Ints, unit_rows
from zslbench.api.preprocessing import Transform
from zslbench.api.task import Task
from zslbench.protocol.confidence import Bools, Case, Confidence, Scored, softmax_weights
from zslbench.protocol.twins import occurrence_numbers

_COUNTS = (1, 2, 4, 8, 16)
MARKS, _SAME = 4, 1e-3
_MOST_ROWS = 1500  # of a fold


@dataclass(frozen=True, eq=False)
class Examples:
    """A class with examples gets a weighted sum of five terms as its logit. No other class's logit changes.

    The terms are its own logit, the seen classes' best, the row's cosines with the mean of the examples and
    with the nearest seen class's mean, and 1. Rows are whitened. The weights are fitted on validation
    classes, for each of `_COUNTS` examples, with a description and without.
    """

    whiten: Transform
    seen: Floats  # the directions of the seen classes' means
    weights: Floats  # described or not × counts × terms
    # A few projections of each example, by which it is known again.
    marks: Mapping[str, Floats] = field(default_factory=dict)
    sums: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def calibrated(cls, folds: Sequence[Scored], confidence: Confidence, task: Task) -> "Examples | None":
        """None if the validation classes have no rows to spare as examples."""
        trials = [_Trial.of(each, confidence) for each in folds]
        if not (counts := [count for count in _COUNTS if count <= min(each.spare for each in trials)]):
            return None
        weights = np.zeros((2, len(counts), 5))
        for place, count in enumerate(counts):
            cases = [case for trial in trials for case in trial.cases(count)]
            weights[1, place] = softmax_weights(cases)
            weights[0, place, 1:] = softmax_weights(
                [each._replace(terms=each.terms[..., 1:]) for each in cases]
            )
        return cls(task.transform("whiten"), _seen_directions(task), weights)

    @cached_property
    def counts(self) -> dict[str, int]:
        return {name: len(own) for name, own in self.marks.items()}

    def added(self, rows: Mapping[str, Floats]) -> "Examples":
        """With these examples, but for those that a class has already."""
        marks, sums, width = dict(self.marks), dict(self.sums), self.seen.shape[1]
        waves = np.cos(np.outer(np.arange(1, width + 1) ** 2, np.arange(1, MARKS + 1)))
        for name, own in rows.items():
            whitened, held = self.whiten(own), marks.get(name, np.empty((0, MARKS)))
            for row, mark in zip(whitened, whitened @ waves, strict=True):
                if (np.abs(held - mark).max(axis=1) > _SAME).all():
                    held, sums[name] = np.vstack([held, mark]), sums.get(name, 0) + row
            marks[name] = held
        return replace(self, marks=marks, sums=sums)

    def logits(self, rows: Floats, described: Floats, is_new: Bools, classes: Sequence[str]) -> Floats:
        """The logits of all `classes`, from those of the first ones, which are `described`."""
        count, position = described.shape[1], {name: n for n, name in enumerate(classes)}
        logits, columns = np.zeros((len(rows), len(classes))), [position[name] for name in self.counts]
        logits[:, :count] = described
        rows, means = self.whiten(rows), unit_rows(np.array([self.sums[name] for name in self.counts]))
        terms = _terms(logits[:, columns], rows @ means.T, _of_rows(described, is_new, rows, self.seen))
        places = np.arange(self.weights.shape[1])  # the counts double
        weights = [
            [np.interp(np.log2(given), places, own) for own in self.weights[int(column < count)].T]
            for column, given in zip(columns, self.counts.values(), strict=True)
        ]
        logits[:, columns] = np.vecdot(terms, weights)
        return logits


def _seen_directions(task: Task) -> Floats:
    return unit_rows(task.preprocessed("whiten").class_means()).astype(np.float32)


def _of_rows(logits: Floats, is_new: Bools, rows: Floats, seen: Floats) -> Floats:
    """The two terms that are a row's own. If no seen class is a candidate, the mean logit serves."""
    level = logits.sum(axis=1) / max(len(is_new), 1) if is_new.all() else logits[:, ~is_new].max(axis=1)
    return np.c_[level, (rows @ seen.T).max(axis=1)]


def _terms(own: Floats, closeness: Floats, of_rows: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(own, closeness, of_rows[:, :1], of_rows[:, 1:], 1.0), axis=2)


@dataclass(frozen=True)
class _Trial:
    """A fold in which some rows of the validation classes serve as examples."""

    scored: Scored
    logits: Floats
    rows: Floats  # whitened
    of_rows: Floats
    pool: Floats  # the whitened examples: classes × `spare` × features
    pool_rows: Ints  # their numbers, or -1 where a class has too few

    @classmethod
    def of(cls, scored: Scored, confidence: Confidence) -> "_Trial":
        first = slice(_MOST_ROWS)
        scored = replace(
            scored, rows=scored.rows[first], scores=scored.scores[first], true=scored.true[first]
        )
        fold, whiten = scored.fold, scored.fold.task().transform("whiten")
        rows, ids = fold.test_rows(), fold.truth() - len(fold.seen)
        sizes = np.bincount(ids)
        spare = min(_COUNTS[-1], int(np.median(sizes)) // 2)
        pool, places = np.full((len(sizes), spare), -1), occurrence_numbers(ids)
        given = places < np.minimum(spare, sizes[ids] - 1)
        pool[ids[given], places[given]] = rows[given]
        whitened = np.zeros((*pool.shape, fold.features.shape[1]), np.float32)
        whitened[pool >= 0] = whiten(fold.features[pool[pool >= 0]])
        logits = confidence.logits(scored.scores, scored.is_new)
        tested = whiten(fold.features[scored.rows])
        of_rows = _of_rows(logits, scored.is_new, tested, _seen_directions(fold.task()))
        return cls(scored, logits, tested, of_rows, whitened, pool)

    @property
    def spare(self) -> int:
        return int(self.pool.shape[1])

    def cases(self, count: int) -> list[Case]:
        """Each half of the validation classes in turn has examples. A last column stands for the others."""
        scored, cases = self.scored, []
        tested = ~np.isin(scored.rows, self.pool_rows[:, :count])
        logits, true = self.logits[tested], scored.true[tested]
        closeness = self.rows[tested] @ unit_rows(self.pool[:, :count].sum(axis=1)).T
        of_rows, weights = self.of_rows[tested], replace(scored, true=true).weights / 2
        for half in (slice(0, None, 2), slice(1, None, 2)):
            columns = np.flatnonzero(scored.is_new)[half]
            terms = np.pad(_terms(logits[:, columns], closeness[:, half], of_rows), [(0, 0), (0, 1), (0, 0)])
            fixed = np.zeros(terms.shape[:2])
            fixed[:, -1] = scipy.special.logsumexp(np.delete(logits, columns, axis=1), axis=1)
            own = np.where(np.isin(true, columns), np.searchsorted(columns, true), len(columns))
            cases.append(Case(terms, fixed, own, weights))
        return cases
