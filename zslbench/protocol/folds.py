"""Class-disjoint validation folds, cut from a split's training rows and nothing else."""

from dataclasses import replace
from typing import Literal

import numpy as np

from zslbench.api.arrays import Ints, named_rng
from zslbench.api.dataset import Split
from zslbench.protocol.problem import Problem
from zslbench.protocol.suffixes import with_examples
from zslbench.protocol.twins import occurrence_numbers

_HELD_OUT_EVERY = 5


def validation_folds(problem: Problem, count: int) -> list[Problem]:
    """Problems whose unseen classes are validation classes. There are none with under 4 seen classes.

    If the split has seen test rows, each fold holds out a fifth of its training rows to calibrate on. If
    it has examples, so has each fold, as far as its classes can spare them.
    """
    rows = problem.split.train
    folds = []
    for classes in _validation_classes(problem, count):
        validating = np.isin(problem.labels[rows], classes)
        train, held_out = rows[~validating], rows[:0]
        if len(problem.split.test_seen) or problem.calibrate:
            held_out = _every_fifth_of_each_class(train, problem.labels)
        split = Split("validation", np.setdiff1d(train, held_out), rows[validating], held_out)
        fold = replace(problem, split=split, targets=None, spare=rows[:0])
        folds.append(fold if problem.examples is None else with_examples(fold, problem.shots))
    return folds


def fold_origins(problem: Problem, count: int) -> list[Literal["the split's own", "seeded"]]:
    own, folds = len(_own_classes(problem)), len(_validation_classes(problem, count))
    return ["the split's own" if index < own else "seeded" for index in range(folds)]


def _own_classes(problem: Problem) -> list[Ints]:
    groups = [np.intersect1d(classes, problem.seen_labels) for classes in problem.split.validation]
    return [classes for classes in groups if 2 <= len(classes) <= len(problem.seen_labels) - 2]


def _validation_classes(problem: Problem, count: int) -> list[Ints]:
    """Official folds first, then seeded ones as large as the test, up to a third of the seen classes."""
    seen = problem.seen_labels
    if len(seen) < 4:
        return []
    groups = _own_classes(problem)
    size = max(problem.fewest_validating, min(len(problem.unseen_labels), len(seen) // 3))
    rng = named_rng("validation classes")
    while len(groups) < count:
        groups += list(rng.permutation(seen)[: len(seen) // size * size].reshape(-1, size))
    return groups[:count]


def _every_fifth_of_each_class(rows: Ints, labels: Ints) -> Ints:
    shuffled = named_rng("calibration rows").permutation(rows)
    # Each class's first row stays, so every class keeps a training row.
    return shuffled[occurrence_numbers(labels[shuffled]) % _HELD_OUT_EVERY == 2]
