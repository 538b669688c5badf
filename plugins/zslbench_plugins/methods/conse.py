"""ConSE: convex combination of semantic embeddings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from zslbench.api import (
    AttributeTerms,
    Classes,
    Count,
    Fidelity,
    Floats,
    Method,
    Positive,
    Scorer,
    Task,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.graphs import keep_largest
from zslbench_plugins.numerics.posteriors import RIDGES, seen_posteriors


@dataclass(frozen=True)
class ConSE(Method):
    """Embeds an image as a mixture of the vectors of the seen classes that it resembles most.

    e(x) = Σ P(k | x)·a_k over the `top` most probable seen classes, and score(x, c) = cos(e(x), a_c).

    Departures:
    - P(k | x) is a softmax classifier on fixed features. `ridge` is relative to their mean variance.
    - Given a similarity graph alone, similarities stand for the cosines: the score is the mean similarity
      of c to those seen classes, weighted by P(k | x).

    `conse-paper` has unchanged features, a `ridge` that is the usual 1/C, and a `top` of 1, 10 or 1,000,
    which are believed to be the paper's values but are unverified. The paper takes P(k | x) from the image
    network itself, so the classifier and its grid are ours.
    """

    citation = "Norouzi, Mikolov, Bengio, Singer, Shlens, Frome, Corrado and Dean, ICLR 2014"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = {"ridge": RIDGES, "top": [1, 2, 3, 5, 10, 20, 50, 100], "preprocess": ["none", "whiten"]}

    ridge: Positive = 0.1
    top: Count = 10
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return _ConSEScorer(seen_posteriors(task, self.ridge, self.recipe), self.top, task.seen)


@dataclass(frozen=True, eq=False)
class _ConSEScorer:
    posteriors: Callable[[Floats], Floats]
    top: int
    seen: Classes

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        if self.seen.has_vectors:
            return self._embed(features) @ unit_rows(classes.vectors).T
        return self._mixture(features) @ classes.similarity(self.seen).T

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        return AttributeTerms(self._embed(features)[None], classes.vectors, np.eye(classes.vectors.shape[1]))

    def _mixture(self, features: Floats) -> Floats:
        weights = keep_largest(self.posteriors(features), self.top)
        return weights / weights.sum(axis=1, keepdims=True)

    def _embed(self, features: Floats) -> Floats:
        return unit_rows(self._mixture(features) @ self.seen.vectors)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"conse": ConSE}
