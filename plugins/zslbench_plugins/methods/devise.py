"""DeViSE: a deep visual-semantic embedding, here on fixed features."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import Fidelity, Floats, Method, Positive, hookimpl
from zslbench_plugins.numerics.ranking import RankingMethod, every_violator


@dataclass(frozen=True)
class DeViSE(RankingMethod):
    """A bilinear compatibility F(x, c) = xᵀW·a_c, trained on a sum of pairwise hinges.

    The loss is Σ_{c≠y} [1 + F(x, c) − F(x, y)]₊. Only the limited number of epochs regularises it.

    Departures:
    - The image network is not fine-tuned.
    - Preconditioned mini-batch steps over all wrong classes replace steps on the first violator.
    - Features are whitened by default.

    `devise-paper` takes one-sample steps at a constant rate on rows of length 1, each on the first violator
    in a random order. It tunes the rate, the epoch to stop at, and a margin of 0.1 or 1. The image network is
    still fixed. The scaling and the start are those of the third-party scripts mvp18/Popular-ZSL-Algorithms;
    they, the margins and the random order were not checked against the paper's text. Those scripts scan the
    classes in a fixed order, which `recipe=script` does.
    """

    citation = "Frome, Corrado, Shlens, Bengio, Dean, Ranzato and Mikolov, NIPS 2013"
    fidelity = Fidelity.DEPARTS
    weighting = staticmethod(every_violator)

    rate: Positive = 3.0

    def violator(
        self, embedded: Floats, label: int, vectors: Floats, rng: np.random.Generator
    ) -> tuple[int, float]:
        """The first class that violates the margin, in a random order or, for `script`, a fixed one."""
        violators = self.violators(embedded, label, vectors)
        if not len(violators):
            return label, 0.0
        return violators[0 if self.recipe == "script" else int(rng.random() * len(violators))], 1.0


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"devise": DeViSE}
