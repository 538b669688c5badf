"""SJE: structured joint embedding."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import Count, Fidelity, Floats, Method, Positive, Preprocessing, Scorer, Task, hookimpl
from zslbench_plugins.numerics.ranking import RATES, train_ranking


@dataclass(frozen=True)
class SJE(Method):
    """A bilinear compatibility F(x, c) = xᵀW·a_c, trained as a structured SVM.

    The loss is max_{c≠y} [1 + F(x, c) − F(x, y)]₊. Only the limited number of epochs regularises it.

    Departures:
    - Preconditioned mini-batch steps replace one-sample steps.
    - Features are whitened by default.
    """

    citation = "Akata, Reed, Walter, Lee and Schiele, CVPR 2015"
    fidelity = Fidelity.DEPARTS
    space = {"rate": RATES}

    preprocess: Preprocessing = "whiten"
    rate: Positive = 1.0
    epochs: Count = 8

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return train_ranking(task, worst_violator, rng, rate=self.rate, epochs=self.epochs)


def worst_violator(violations: Floats) -> Floats:
    """Only a sample's greatest violation counts. Classes that tie for it share the weight."""
    worst = ((violations == violations.max(axis=0)) & (violations > 0)).astype(np.float32)
    return worst / np.maximum(worst.sum(axis=0), 1)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"sje": SJE}
