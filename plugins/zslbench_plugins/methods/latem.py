"""LatEm: latent embeddings."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import Count, Fidelity, Method, Positive, Preprocessing, Scorer, Task, hookimpl
from zslbench_plugins.numerics.ranking import RATES, every_violator, train_ranking


@dataclass(frozen=True)
class LatEm(Method):
    """A piecewise-linear compatibility: each pair of image and class picks the best of several maps.

    F(x, c) = max_j xᵀW_j·a_c, trained on Σ_{c≠y} [1 + F(x, c) − F(x, y)]₊. Only the limited number of epochs
    regularises it.

    Departures:
    - Preconditioned mini-batch steps over all wrong classes replace steps on one sample and one wrong class.
    - The maps start as jittered copies of one map trained for half the epochs, not at random.
    - Features are whitened, not z-scored.
    """

    citation = "Xian, Akata, Sharma, Nguyen, Hein and Schiele, CVPR 2016"
    fidelity = Fidelity.DEPARTS
    space = {"maps": [2, 4], "rate": RATES}

    preprocess: Preprocessing = "whiten"
    maps: Count = 2
    rate: Positive = 3.0
    epochs: Count = 10

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return train_ranking(task, every_violator, rng, rate=self.rate, epochs=self.epochs, maps=self.maps)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"latem": LatEm}
