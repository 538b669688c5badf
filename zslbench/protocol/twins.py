"""Twins are classes with the same vector. A method can only guess between them, so they tie in scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from zslbench.api.arrays import Floats, Ints, named_rng, unit_rows
from zslbench.api.auxiliary import ClassGraph, ClassInformation
from zslbench.api.classes import Form
from zslbench.api.errors import log
from zslbench.api.names import printable

TOLERANCE = 1e-5  # relative: above float32's rounding, by which two embeddings of one text differ
_PROJECTIONS = 8
_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Twins:
    """A grouping of classes into twins. Its methods take and return positions among those classes."""

    numbers: Ints  # one per class, and equal for twins

    @classmethod
    def of(cls, information: ClassInformation, form: Form = "unit") -> "Twins":
        """Group all classes. In the forms of length 1, vectors that differ only in length are twins too."""
        by_direction = form in ("unit", "sqrt") and not isinstance(information, ClassGraph)
        return cls(_numbers(information, by_direction))

    def __getitem__(self, classes: Ints | slice) -> "Twins":
        return Twins(self.numbers[classes])

    @cached_property
    def groups(self) -> list[Ints]:
        shared = np.flatnonzero(np.bincount(self.numbers) > 1)
        return sorted((np.flatnonzero(self.numbers == number) for number in shared), key=min)

    @cached_property
    def first(self) -> Ints:
        """Each class's first twin, which may be the class itself."""
        _, first, place = np.unique(self.numbers, return_index=True, return_inverse=True)
        return first[place]

    def levelled(self, scores: Floats) -> Floats:
        """The scores, with each class given the highest score among its twins."""
        scores = scores.copy() if self.groups else scores
        for group in self.groups:
            scores[:, group] = scores[:, group].max(axis=1, keepdims=True)
        return scores

    def dealt(self, best: Ints, true: Ints) -> Ints:
        """The predictions, with those for any of k twins spread evenly over the k, per true class.

        The true class comes last, so it gets n // k of its n rows, whichever twin the method preferred.
        """
        dealt = best.copy()
        for group in self.groups:
            rows = np.flatnonzero(np.isin(best, group))
            start = np.searchsorted(group, true[rows], side="right")
            dealt[rows] = group[(start + occurrence_numbers(true[rows])) % len(group)]
        return dealt

    def shared_ranks(self, ranks: Ints, true: Ints) -> Ints:
        """Each true class's rank, given that of its first twin. Tied ranks are shared out in rotation."""
        shared = ranks.copy()
        for group in self.groups:
            rows = np.flatnonzero(np.isin(true, group))
            turns = occurrence_numbers(ranks[rows] * len(self.numbers) + true[rows])
            shared[rows] += (-1 - turns) % len(group)
        return shared

    def warnings(self, names: Sequence[str]) -> list[str]:
        found = [" = ".join(repr(names[each]) for each in group[:_SHOWN]) for group in self.groups[:_SHOWN]]
        count = sum(map(len, self.groups))
        more = ", ..." if count > sum(len(group[:_SHOWN]) for group in self.groups[:_SHOWN]) else ""
        message = f"{count} classes cannot be told from a twin by their vectors, so they tie"
        return [printable(f"{message}: {', '.join(found)}{more}")] if found else []


def warn_of_twins(information: ClassInformation, names: Sequence[str]) -> None:
    for warning in Twins.of(information).warnings(names):
        log.warning("%s.", warning)


@lru_cache(maxsize=2)
def _numbers(information: ClassInformation, by_direction: bool) -> Ints:
    """A group number for each class, found by sorting seeded projections, with no pairwise comparison."""
    values = unit_rows(information.values) if by_direction else information.values
    scale = np.maximum(values.max(axis=0), -values.min(axis=0))
    # Each column counts on its own scale, unless it is so small that it may hold only rounding errors.
    scale = np.maximum(scale, 1e-3 * scale.max() or 1) * len(scale) ** 0.5
    numbers = np.zeros(len(values), np.int64)
    for projection in (named_rng("twins").normal(size=(_PROJECTIONS, len(scale))) / scale) @ values.T:
        order = np.lexsort((projection, numbers))
        gaps = (np.diff(numbers[order]) != 0) | (np.diff(projection[order]) > TOLERANCE)
        numbers[order] = np.r_[0, np.cumsum(gaps)]
    return numbers


def occurrence_numbers(keys: Ints) -> Ints:
    """For each item, how many earlier ones have its key."""
    order, turns = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    turns[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return turns
