"""Auto: one entry that chooses among the fast closed forms, and blends them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from zslbench.api import Fidelity, Learner, Method, NotApplicable, Positive, Scorer, Task, hookimpl
from zslbench_plugins.methods.gfzsl import GFZSL
from zslbench_plugins.methods.joint import Cosine, Residual
from zslbench_plugins.methods.prototype import Prototype
from zslbench_plugins.methods.sae import SAE
from zslbench_plugins.numerics.scores import Blend

Members: TypeAlias = Literal[
    "untuned",
    "cosine",
    "residual",
    "residual & cosine",
    "residual & prototype",
    "prototype & cosine",
    "prototype",
    "prototype & gfzsl",
    "prototype & sae",
]
_RIDGES = [0.03, 0.1, 0.3, 1.0, 3.0, 10.0]


@dataclass(frozen=True)
class Auto(Method):
    """Chooses one of the fast closed forms on the validation classes, or the mean of two.

    The `members` are `prototype`, `gfzsl` and `sae`, on whitened rows, and `cosine` and `residual` where rows
    and classes lie in one space. Two members' scores are each divided by their spread. `ridge` multiplies
    the default ridge of each that has one. Tuning keeps to `cosine` unless another choice leads it by more
    than one standard error over the validation classes.

    `untuned` is `cosine` where that applies, and otherwise `prototype & gfzsl`. It serves when there are too
    few seen classes to validate on. The record's diagnostics name the members.
    """

    fidelity = Fidelity.ORIGINAL
    stochastic = False
    cautious = True
    space = [
        {"members": ["cosine"]},
        {"members": ["residual", "residual & cosine", "residual & prototype"], "ridge": _RIDGES},
        {"members": ["prototype & cosine"], "ridge": _RIDGES},
        {
            "members": ["prototype & gfzsl", "prototype", "prototype & sae"],
            "ridge": _RIDGES,
            "attributes": ["unit", "sqrt"],
        },
    ]

    preprocess: Literal["none"] = "none"
    members: Members = "untuned"
    ridge: Positive = 1.0

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        names = (_untuned(task) if self.members == "untuned" else self.members).split(" & ")
        form, ridge = self.attributes, self.ridge
        methods = {
            "cosine": Cosine(),
            "residual": Residual(ridge=ridge * Residual.ridge),
            "prototype": Prototype(attributes=form, ridge=ridge * Prototype.ridge),
            "gfzsl": GFZSL(attributes=form, mean_ridge=ridge * GFZSL.mean_ridge),
            "sae": SAE(preprocess="whiten", attributes=form),
        }
        if len(task.seen) and {"cosine", "residual"} & set(names):
            _ = task.seen.embeddings  # n/a before any member is fitted
        return Blend.of(task, [(Learner(methods[name]).fit(task), 1.0) for name in names], members=names)


def _untuned(task: Task) -> str:
    try:
        _ = task.seen.embeddings
    except NotApplicable:
        return "prototype & gfzsl" if len(task.seen) else "cosine"
    return "cosine"


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"auto": Auto}
