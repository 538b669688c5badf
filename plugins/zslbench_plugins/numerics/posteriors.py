"""Seen-class probabilities from a softmax classifier, and IAP's scorer, which is built on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from zslbench.api import AttributeTerms, Classes, Floats, Ints, Task
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.classifiers import Linear, fit_linear, relative_ridge
from zslbench_plugins.numerics.scores import floored_softmax

# The same for all three methods, so that they share their fits.
RIDGES = [0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0, 100.0]
_CLIP = 1e-6


def seen_classifier(task: Task, ridge: float, recipe: Variant = "ours") -> Linear:
    """Multinomial logistic regression, fitted once per task and ridge."""
    if recipe == "paper":
        ridge = relative_ridge(task, ridge)
    return task.feature_memo(
        ("softmax classifier", ridge),
        lambda: fit_linear(task, _cross_entropy, np.log(task.class_counts()), ridge),
    )


def seen_posteriors(task: Task, ridge: float, recipe: Variant = "ours") -> Callable[[Floats], Floats]:
    """Features → P(seen class | x)."""
    model = seen_classifier(task, ridge, recipe)
    return lambda features: scipy.special.softmax(model(features).astype(np.float64), axis=1)


def _cross_entropy(outputs: Floats, labels: Ints) -> tuple[Floats, Floats]:
    slope = floored_softmax(outputs)
    bend = slope * (1 - slope)
    slope[np.arange(len(labels)), labels] -= 1
    return slope, bend


@dataclass(frozen=True, eq=False)
class IndirectScorer:
    """IAP's scores: binary attributes are inferred through the posteriors of the seen classes."""

    posteriors: Callable[[Floats], Floats]
    seen: Classes

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return self._evidence(features) @ attribute_bits(classes, self.seen).T

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        return AttributeTerms(self._evidence(features)[None], classes.vectors)

    def _evidence(self, features: Floats) -> Floats:
        """Posterior less prior log-odds. Both are clipped alike, so a constant attribute gives 0."""
        bits = attribute_bits(self.seen, self.seen)
        return _log_odds(self.posteriors(features) @ bits) - _log_odds(bits.mean(axis=0))


def attribute_bits(classes: Classes, seen: Classes) -> Floats:
    """The binary attributes of `classes`, made from the graph if there is nothing else."""
    if seen.has_vectors:
        return classes.vectors
    return (classes.similarity(seen) > seen.similarity(seen).mean(axis=0)).astype(np.float64)


def _log_odds(probabilities: Floats) -> Floats:
    return scipy.special.logit(np.clip(probabilities, _CLIP, 1 - _CLIP))
