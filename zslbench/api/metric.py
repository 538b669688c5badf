"""The metric interface: a figure from one run's predictions for the unseen classes' test rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from zslbench.api.arrays import Floats, Ints


class Scope(NamedTuple):
    """For test rows and for rows that belong to no candidate, the number by which a model would abstain."""

    confidence: Floats
    is_inside: NDArray[np.bool_]
    weights: Floats  # all classes weigh the same


@dataclass(frozen=True, eq=False)
class Predictions:
    """One value for each test row. Classes are positions in `classes`."""

    classes: tuple[str, ...]
    true: Ints
    predicted: Ints
    rank: Ints  # of the true class among the candidates: 1 if it was predicted
    _score: Callable[[], Floats]
    _probabilities: Callable[[], Floats | None] = lambda: None
    _scope: Callable[[], Scope | None] = lambda: None

    @cached_property
    def scores(self) -> Floats:
        """A column per class. Scores are not stored, so reading this repeats the run's final fit."""
        return self._score()

    @cached_property
    def probabilities(self) -> Floats | None:
        """The scores as calibrated on validation classes, or None if there are none."""
        return self._probabilities()

    @cached_property
    def scope(self) -> Scope | None:
        """How a model would tell the test rows from out-of-scope ones, or None with no validation classes."""
        return self._scope()


Metric: TypeAlias = Callable[[Predictions], float]
