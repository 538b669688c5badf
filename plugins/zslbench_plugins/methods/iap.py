"""IAP: indirect attribute prediction."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from zslbench.api import Fidelity, Method, Positive, Scorer, Task, hookimpl
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.posteriors import RIDGES, IndirectScorer, seen_posteriors


@dataclass(frozen=True)
class IAP(Method):
    """Infers each binary attribute through the seen classes, and picks the class whose bits fit best.

    p(a_m | x) = Σ_k P(k | x)·a_km, with P(k | x) from a softmax classifier. The score is then DAP's:
    Σ_m log p(a_m = a_cm | x) / p(a_m = a_cm), up to a term that is the same for all classes.

    Departures:
    - The classifier is linear. `ridge` is relative to the features' mean variance.
    - An attribute that is the same for all seen classes is ignored.
    - Given a similarity graph alone, there is one attribute per seen class: being more similar to it than
      the seen classes are on average.

    `iap-paper` has rows of length 1 and a `ridge` that is the usual 1/C. The classifier is still a linear
    softmax, where the paper's is believed to have a χ² kernel, which signed features do not allow. The
    scaling of the rows and the grid of C are ours.
    """

    citation = "Lampert, Nickisch and Harmeling, CVPR 2009"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = {"ridge": RIDGES, "preprocess": ["none", "whiten"]}

    attributes: Literal["binary"] = "binary"
    ridge: Positive = 0.1
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return IndirectScorer(seen_posteriors(task, self.ridge, self.recipe), task.seen)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"iap": IAP}
