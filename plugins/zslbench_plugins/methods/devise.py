"""DeViSE: a deep visual-semantic embedding, here on fixed features."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import Count, Fidelity, Method, Positive, Preprocessing, Scorer, Task, hookimpl
from zslbench_plugins.numerics.ranking import RATES, every_violator, train_ranking


@dataclass(frozen=True)
class DeViSE(Method):
    """A bilinear compatibility F(x, c) = xᵀW·a_c, trained on a sum of pairwise hinges.

    The loss is Σ_{c≠y} [1 + F(x, c) − F(x, y)]₊. Only the limited number of epochs regularises it.

    Departures:
    - The image network is not fine-tuned.
    - Preconditioned mini-batch steps over all wrong classes replace steps on the first violator.
    - Features are whitened by default.
    """

    citation = "Frome, Corrado, Shlens, Bengio, Dean, Ranzato and Mikolov, NIPS 2013"
    fidelity = Fidelity.DEPARTS
    space = {"rate": RATES}

    preprocess: Preprocessing = "whiten"
    rate: Positive = 3.0
    epochs: Count = 8

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return train_ranking(task, every_violator, rng, rate=self.rate, epochs=self.epochs)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"devise": DeViSE}
