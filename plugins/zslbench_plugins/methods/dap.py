"""DAP: direct attribute prediction."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from zslbench.api import AttributeTerms, Classes, Fidelity, Floats, Method, Positive, Scorer, Task, hookimpl
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.attribute_classifiers import attribute_evidence
from zslbench_plugins.numerics.classifiers import Linear


@dataclass(frozen=True)
class DAP(Method):
    """Predicts each binary attribute from the image, and picks the class whose bits are most probable.

    score(x, c) = Σ_m log p(a_m = a_cm | x) / p(a_m = a_cm), up to a term that is the same for all classes.
    The prior p(a_m) is the attribute's mean over the seen classes.

    Departures:
    - The attribute classifiers are logistic regressions, not kernel SVMs with Platt scaling. `ridge` is
      relative to the features' mean variance.
    - An attribute that is the same for all seen classes is ignored.

    `dap-paper` fits an SVM per attribute on rows of length 1, with a `ridge` that is the usual 1/C, and Platt
    scaling on a held-out tenth of the rows. The SVMs are linear and have a squared hinge. The paper's are
    believed to have a χ² kernel, which signed features do not allow, and C near 10. That and the held-out
    share are unverified, and the scaling of the rows is ours.
    """

    citation = "Lampert, Nickisch and Harmeling, CVPR 2009"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = {"ridge": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0]}

    attributes: Literal["binary"] = "binary"
    ridge: Positive = 0.1
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        evidence = attribute_evidence(task, self.ridge, self.recipe)
        return _DAPScorer(Linear(evidence.weights, evidence.bias.astype(np.float32)))


@dataclass(frozen=True, eq=False)
class _DAPScorer:
    evidence: Linear  # each attribute's posterior log-odds less its prior log-odds

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        bits = classes.vectors.T.astype(np.float32)
        return features @ (self.evidence.weights @ bits) + self.evidence.bias @ bits

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        return AttributeTerms(self.evidence(features)[None], classes.vectors)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"dap": DAP}
