"""HEX: classification with a graph of hierarchy and exclusion between labels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from zslbench.api import (
    AttributeTerms,
    Classes,
    Fidelity,
    Floats,
    Ints,
    Method,
    NonNegative,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    check_size,
    hookimpl,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.classifiers import Derivatives, fit_linear, relative_ridge
from zslbench_plugins.numerics.scores import floored_softmax


@dataclass(frozen=True)
class HEX(Method):
    """Scores every class and attribute label, and normalises over the combinations that a label graph allows.

    P(y | x) ∝ exp(Σ_i f_i(x)·y_i) over the legal y. Classes exclude each other, and each implies or excludes
    every attribute, so a class is one legal state, with the score Σ_m a_cm·f_m(x) + f_c(x). Training
    maximises the probability of the row's class among the seen ones. An unseen class has no f_c.

    Departures:
    - Neither the paper's text nor its code was available. There is no hierarchy among the classes, and no
      state without a class.
    - Each f is linear, with no bias. `ridge` is relative to the features' mean variance, and the penalty on
      an f_c is 1/`class_term` times that on an f_m, so 0 leaves the f_c out.
    - Features are whitened by default.

    `hex-paper` has unchanged features, one penalty for all labels, and a `ridge` that is the usual 1/C. Its
    set-up is unverified, and the grid is ours. The solver's 100 iterations may stop short of the optimum.
    """

    citation = "Deng, Ding, Jia, Frome, Murphy, Bengio, Li, Neven and Adam, ECCV 2014"
    fidelity = Fidelity.REDERIVED
    stochastic = False
    space = {
        "ridge": [0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0],
        "class_term": [0.0, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0],
    }

    preprocess: Preprocessing = "whiten"
    attributes: Literal["binary"] = "binary"
    ridge: Positive = 3.0
    class_term: NonNegative = 1.0
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        bits = task.seen.vectors
        check_size("The states of seen classes × seen classes", len(bits), len(bits), 64)
        states = np.hstack([bits, self.class_term**0.5 * np.eye(len(bits))])
        # Only the states' differences matter, and they span fewer dimensions than there are classes.
        left, lengths, axes = np.linalg.svd(states - states.mean(axis=0), full_matrices=False)
        rank = max(1, int(np.sum(lengths > 1e-8)))
        ridge = relative_ridge(task, self.ridge) if self.recipe == "paper" else self.ridge
        loss = state_cross_entropy(left[:, :rank] * lengths[:rank])
        model = fit_linear(task, loss, np.zeros(rank), ridge, biased=False)
        of_attributes, of_classes = np.split(model.weights @ axes[:rank], [bits.shape[1]], axis=1)
        return _HEXScorer(of_attributes, self.class_term**0.5 * of_classes)


def state_cross_entropy(states: Floats) -> Derivatives:
    """−log softmax(states·outputs)_y, for a row of `states` per class."""
    states = states.astype(np.float32)
    squares = np.square(states)

    def loss(outputs: Floats, labels: Ints) -> tuple[Floats, Floats]:
        chances = floored_softmax(outputs @ states.T)
        expected = chances @ states
        return expected - states[labels], np.maximum(chances @ squares - np.square(expected), 0)

    return loss


@dataclass(frozen=True, eq=False)
class _HEXScorer:
    of_attributes: Floats  # a column of weights per f_m
    of_classes: Floats  # and per f_c

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        weights, seen = self.of_attributes @ classes.vectors.T, classes.ids < self.of_classes.shape[1]
        weights[:, seen] += self.of_classes[:, classes.ids[seen]]
        return features @ weights.astype(np.float32)

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms | None:
        """A seen class's score is no sum over attributes."""
        if classes.ids.min() < self.of_classes.shape[1]:
            return None
        return AttributeTerms((features @ self.of_attributes)[None], classes.vectors)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"hex": HEX}
