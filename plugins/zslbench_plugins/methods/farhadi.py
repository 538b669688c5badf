"""Farhadi et al.: describing objects by their attributes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from zslbench.api import AttributeTerms, Classes, Fidelity, Floats, Method, Positive, Scorer, Task, hookimpl
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.attribute_classifiers import attribute_log_odds
from zslbench_plugins.numerics.classifiers import Linear


@dataclass(frozen=True)
class Farhadi(Method):
    """Predicts each binary attribute with a linear classifier, and picks the nearest class description.

    score(x, c) = −‖p(x) − a_c‖² with p_m(x) = P(a_m | x), up to a term that is the same for all classes.

    Departures:
    - Neither the paper's text nor its code was available.
    - The paper selects each attribute's features within classes that have images with and without it. That
      needs attributes per image, and ours are per class, so every classifier gets all features.
    - The classifiers are those of `dap`, and `ridge` is relative to the features' mean variance.
    - An attribute that is the same for all seen classes is ignored.

    `farhadi-paper` has the classifiers of `dap-paper`: linear SVMs with Platt scaling on rows of length 1,
    with a `ridge` that is the usual 1/C. It still selects no features, and its scaling and grid are ours.
    """

    citation = "Farhadi, Endres, Hoiem and Forsyth, CVPR 2009"
    fidelity = Fidelity.REDERIVED
    stochastic = False
    space = {"ridge": [0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0, 100.0]}

    attributes: Literal["binary"] = "binary"
    ridge: Positive = 0.01
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return _NearestDescription(attribute_log_odds(task, self.ridge, self.recipe))


@dataclass(frozen=True, eq=False)
class _NearestDescription:
    log_odds: Linear

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return self.attribute_terms(features, classes).embedded[0] @ classes.vectors.T

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        """For bits, ‖p‖² − ‖p − a‖² = (2p − 1)·a."""
        return AttributeTerms(2 * scipy.special.expit(self.log_odds(features))[None] - 1, classes.vectors)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"farhadi": Farhadi}
