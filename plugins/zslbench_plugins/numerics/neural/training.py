"""The settings and the training schedule that the neural methods share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, TypeAlias

from annotated_types import Ge

from zslbench.api import Count, Method, Positive, Preprocessing
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import Adam, Draws

Whole: TypeAlias = Annotated[int, Ge(0)]


@dataclass(frozen=True, kw_only=True)
class NeuralMethod(Method):
    """A method trained by mini-batch steps. The defaults are compact ones, for a CPU."""

    preprocess: Preprocessing = "whiten"
    components: Whole = 128  # kept of the centred features and class vectors; 0 projects neither
    epochs: Count = 60
    max_steps: Whole = 600  # ends training early on large data; 0 sets no limit
    batch: Count = 128
    rate: Positive = 1e-3
    average: bool = True  # keep the mean of the weights over the second half of training, not the last ones

    def steps(self, rows: int) -> int:
        steps = self.epochs * math.ceil(rows / self.batch)
        return min(steps, self.max_steps or steps)

    def batches(
        self, rows: int, optimiser: Adam, draws: Draws, slowdown: float = 1
    ) -> Iterator[tuple[torch.Tensor, float]]:
        """Each step's row numbers, with `schedule`'s progress. Halfway, the rate is divided by `slowdown`."""
        rate, batches = optimiser.rate, draws.batches(rows, self.batch)
        for progress in self.schedule(rows, optimiser.parameters):
            optimiser.rate = rate if progress < 0.5 else rate / slowdown
            yield next(batches), progress

    def schedule(self, rows: int, parameters: Iterable[torch.Tensor]) -> Iterator[float]:
        """Yield the share of training that is done, before each step. At the end, average `parameters`."""
        steps = self.steps(rows)
        unaveraged = steps // 2 if self.average else steps - 1
        weights = [parameter.detach() for parameter in parameters]
        means = [torch.zeros_like(weight) for weight in weights]
        for step in range(steps):
            yield step / steps
            if step >= unaveraged:
                for mean, weight in zip(means, weights, strict=True):
                    mean.lerp_(weight, 1 / (step - unaveraged + 1))
        for mean, weight in zip(means, weights, strict=True):
            weight.copy_(mean)
