"""`+ias-soft`: our own relaxation of IAS, with attribute weights and class offsets in place of a subset."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from zslbench.api import (
    AttributeTerms,
    Classes,
    Fidelity,
    Fitted,
    Floats,
    Ints,
    Learner,
    Needs,
    NotApplicable,
    PostProcessor,
    Scorer,
    Task,
)
from zslbench_plugins.numerics.avae import generate
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import array, run_lbfgs, tensor
from zslbench_plugins.numerics.scores import spread
from zslbench_plugins.postprocessors.ias.masks import additive_terms

Adaptation: TypeAlias = Literal["neither", "offsets", "weights", "both"]

WEIGHT_PENALTY, OFFSET_PENALTY = 0.05, 0.001
_ROWS, _STEPS = 2000, 40


@dataclass(frozen=True)
class SoftIAS(PostProcessor):
    """Our own extension of IAS, which is not in its paper: it weights attributes and shifts classes' scores.

    An unseen class is described by μ + (a − μ)·exp(w), where μ is the unseen classes' mean vector, and gets
    an offset b on its score. w, b and a temperature minimise the cross-entropy of the base's scores on IAS's
    generated rows, plus 0.05·mean(w²) + 0.001·mean(b²). Seen classes keep the base's own scores.

    Offsets serve any base. Weights need one whose scores add over attributes. Much of the gain is the
    generator's knowledge of the unseen classes, handed to the base: see the study `ias-gains`.
    """

    fidelity = Fidelity.ORIGINAL
    needs = Needs.UNSEEN_CLASSES
    space = {"adapt": ["neither", "offsets", "weights", "both"]}

    adapt: Adaptation = "both"

    def fit(self, base: Learner, task: Task, rng: np.random.Generator) -> Scorer:
        if not task.seen.has_vectors:
            raise NotApplicable("generates rows from class vectors, and there is a similarity graph alone")
        fitted, seed = base.fit(task), int(rng.integers(2**63))
        if self.adapt == "neither":
            return SoftScorer(fitted, task.unseen)
        rows, labels = generated_rows(task, seed)
        return adapted(fitted, rows, labels, task.unseen, self.adapt, task.device)


def generated_rows(task: Task, seed: int) -> tuple[Floats, Ints]:
    task, per_class = task.limited_to(Needs.UNSEEN_CLASSES), 2 * max(2, _ROWS // len(task.unseen) // 2)
    return task.memo(("soft rows", seed), lambda: generate(task, task.unseen, per_class, seed))


def adapted(
    fitted: Fitted, rows: Floats, labels: Ints, unseen: Classes, adapt: Adaptation, device: str
) -> SoftScorer:
    """Fit weights and offsets to labelled rows of the unseen classes. Weights need an additive base."""
    terms = additive_terms(fitted, rows, unseen) if adapt != "offsets" else None
    if terms is None and adapt == "weights":
        raise NotApplicable("attribute weights need a base whose scores add over attributes")
    scores = np.asarray(fitted(rows, unseen), np.float64)
    unit = spread(scores)
    fixed = tensor((scores - scores.mean(axis=1, keepdims=True)) / unit, device)
    weighted, truth = terms and _WeightedScores(terms, unit, device), tensor(labels, device)
    w, b, heat = (fixed.new_zeros(size).requires_grad_() for size in (len(unseen.columns), len(unseen), 1))
    learned = [heat] if terms is None else [heat, w]

    def loss() -> torch.Tensor:
        logits = (weighted(w) if weighted else fixed) * _bounded_exp(heat) + b
        total = torch.nn.functional.cross_entropy(logits, truth)
        return total + WEIGHT_PENALTY * w.square().mean() + OFFSET_PENALTY * b.square().mean()

    run_lbfgs(learned if adapt == "weights" else [*learned, b], loss, max_iter=_STEPS)
    with torch.no_grad():
        weights, offsets = array(_bounded_exp(w)), array(b / _bounded_exp(heat)) * unit
    return SoftScorer(fitted, unseen, weights if terms else None, offsets if adapt != "weights" else None)


def _bounded_exp(values: torch.Tensor) -> torch.Tensor:
    """Rows that are already separable would drive the temperature to overflow."""
    return values.clamp(-10, 10).exp()


class _WeightedScores:
    """The base's scores under the weights exp(w), in units of `unit`."""

    def __init__(self, terms: AttributeTerms, unit: float, device: str) -> None:
        self.embedded, self.vectors = tensor(terms.embedded / unit, device), tensor(terms.vectors, device)
        self.metric = None if terms.metric is None else tensor(terms.metric, device)

    def __call__(self, w: torch.Tensor) -> torch.Tensor:
        centre = self.vectors.mean(0)
        vectors = centre + (self.vectors - centre) * _bounded_exp(w)
        scores = (self.embedded @ vectors.T).amax(0)
        if self.metric is None:
            return scores
        return scores * ((vectors @ self.metric) * vectors).sum(1).clamp_min(1e-24).rsqrt()


@dataclass(frozen=True, eq=False)
class SoftScorer:
    base: Fitted
    unseen: Classes
    weights: Floats | None = None  # one per attribute
    offsets: Floats | None = None  # one per unseen class, in the unit of the base's scores

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        places = classes.ids[:, None] == self.unseen.ids
        if self.weights is not None:
            classes = classes.masked(np.where(places.any(axis=1)[:, None], self.weights, 1), self.unseen)
        scores = self.base(features, classes)
        return scores if self.offsets is None else scores + places @ self.offsets

    @property
    def diagnostics(self) -> dict[str, Any]:
        found: dict[str, Any] = {"kept_all": self.weights is None and self.offsets is None}
        if self.weights is not None:
            pairs = zip(self.unseen.columns, self.weights.astype(float).round(3).tolist(), strict=True)
            found["weights"] = dict(sorted(pairs, key=lambda pair: -pair[1]))
        if self.offsets is not None:
            found["offsets"] = dict(zip(self.unseen.names, self.offsets.tolist(), strict=True))
        return found | ({"base": dict(self.base.diagnostics)} if self.base.diagnostics else {})
