"""CAAP: predicting class-attribute associations for unsupervised zero-shot learning."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Ints,
    Method,
    NotApplicable,
    Positive,
    Scorer,
    Share,
    Task,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.attribute_classifiers import attribute_evidence
from zslbench_plugins.numerics.classifiers import Linear
from zslbench_plugins.numerics.mixtures import ward_groups
from zslbench_plugins.numerics.words import Words


@dataclass(frozen=True)
class CAAP(Method):
    """Predicts an unseen class's attributes from its name alone, and then runs DAP.

    With word vectors v_c for the class and v_m for the attribute, P(c has m) = sigmoid(v_cᵀR_j·v_m + b_m).
    R_j = Σ_r α_jr·u_r·w_rᵀ belongs to m's relation j, and is a sparse mix of shared rank-one matrices. They
    minimise the cross-entropy on the seen classes' table + λ·(‖U‖²/2 + ‖W‖²/2 + mean_j ‖α_j‖₁). An unseen
    class gets the attributes whose probability passes `threshold`. Its own attributes are never read, so
    this method is told less than any other.

    Departures:
    - Only the paper's abstract was available. The penalties, α ≥ 0, the offsets b_m and the solver are ours.
    - By default a name's vector marks its words and their four-letter pieces. That needs no download, but
      helps only where names share words, as birds' do. `words=MODEL@REVISION` takes a text model's instead,
      and needs the `text` extra. Without the revision, a record's key does not cover the model's weights.
    - Attributes often have no names, so by default v_m is the mean direction of the seen classes that have m.
      `attribute_names=true` takes their names, and is "n/a" without any.
    - Relations are clusters of the v_m. The attribute classifiers are those of `dap`.

    `caap-paper` embeds the names of classes and attributes with all-MiniLM-L6-v2, where the paper is believed
    to have word2vec, and has the classifiers of `dap-paper`. All of it is unverified, and the grids are ours.
    """

    citation = "Al-Halah, Tapaswi and Stiefelhagen, CVPR 2016"
    fidelity = Fidelity.REDERIVED
    stochastic = False
    space = {
        "lam": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0],
        "threshold": [0.1, 0.3, 0.5, 0.7, 0.8, 0.9],
        "ridge": [0.001, 0.01, 0.1, 1.0, 10.0, 100.0],
        "rank": [2, 4, 8, 16, 32, 64],
    }

    attributes: Literal["binary"] = "binary"
    lam: Positive = 0.3
    threshold: Share = 0.5
    ridge: Positive = 0.1
    rank: Count = 16
    relations: Count = 8
    max_steps: Count = 200
    words: str = ""
    attribute_names: bool = False
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        key = (self.lam, self.rank, self.relations, self.max_steps, self.words, self.attribute_names)
        associations = task.memo(("associations", task.seen.names, key), lambda: self.associate(task.seen))
        evidence = attribute_evidence(task, self.ridge, self.recipe)
        return _CAAPScorer(evidence, associations, task.seen.vectors, self.threshold)

    def associate(self, seen: Classes) -> "Associations":
        bits, words = seen.vectors, Words.of(self.words, seen.names)
        named = words(seen.names)
        mean = named.mean(axis=0)
        # U has no use for directions in which the seen names do not differ.
        left, lengths, axes = np.linalg.svd(named - mean, full_matrices=False)
        classes = left * lengths
        if not self.attribute_names:
            described = unit_rows(bits.T @ classes)
        elif all(re.fullmatch(r"#\d+", column) for column in seen.columns):
            raise NotApplicable("needs the attributes' names, and they are only numbered")
        else:
            described = Words.of(self.words, seen.columns)(seen.columns)
        model = Relations(classes, described, ward_groups(described, self.relations), bits, self.lam)
        factors, mixes, attribute_factors, offsets = model.fit(self.rank, self.max_steps)
        weights = axes.T @ factors @ (mixes[model.relation] * (described @ attribute_factors)).T
        return Associations(words, weights, offsets - mean @ weights)


@dataclass(frozen=True, eq=False)
class Relations:
    """The model of the seen classes' table. Its parameters are U, α, W and b, end to end in one vector."""

    classes: Floats
    attributes: Floats
    relation: Ints
    bits: Floats
    lam: float

    def fit(self, rank: int, steps: int) -> list[Floats]:
        """Minimise the loss by L-BFGS, from the directions in which names and table agree the most."""
        agreement = self.classes.T @ (self.bits - self.bits.mean(axis=0)) @ self.attributes
        left, _, right = np.linalg.svd(agreement, full_matrices=False)
        left, right = left[:, :rank], right[:rank].T
        mixes = np.ones((self.relation.max() + 1, left.shape[1]))
        offsets = scipy.special.logit((self.bits.sum(axis=0) + 0.5) / (len(self.bits) + 1))
        start = np.concatenate([part.ravel() for part in (left, mixes, right, offsets)])
        lowest = np.full(len(start), -np.inf)
        self.parts(lowest)[1][:] = 0
        bounds, options = scipy.optimize.Bounds(lowest), {"maxiter": steps, "maxcor": 5}
        found = scipy.optimize.minimize(self.loss, start, jac=True, bounds=bounds, options=options)
        return self.parts(found.x)

    def parts(self, point: Floats) -> list[Floats]:
        heights, offsets = (self.classes.shape[1], self.relation.max() + 1), len(self.attributes)
        stacked = point[:-offsets].reshape(sum(heights) + self.attributes.shape[1], -1)
        return [*np.split(stacked, np.cumsum(heights)), point[-offsets:]]

    def loss(self, point: Floats) -> tuple[float, Floats]:
        """The objective and its gradient."""
        u, alpha, w, offsets = self.parts(point)
        classes, attributes, mixes = self.classes @ u, self.attributes @ w, alpha[self.relation]
        logits = classes @ (mixes * attributes).T + offsets
        penalty = (np.sum(u**2) + np.sum(w**2)) / 2 + alpha.sum() / len(alpha)
        errors = scipy.special.expit(logits) - self.bits
        pulls = errors.T @ classes
        gradients = (
            self.classes.T @ (errors @ (mixes * attributes)) + self.lam * u,
            np.eye(len(alpha))[self.relation].T @ (pulls * attributes) + self.lam / len(alpha),
            self.attributes.T @ (pulls * mixes) + self.lam * w,
            errors.sum(axis=0),
        )
        value = np.sum(np.logaddexp(0, logits) - self.bits * logits) + self.lam * penalty
        return float(value), np.concatenate([gradient.ravel() for gradient in gradients])


@dataclass(frozen=True, eq=False)
class Associations:
    """Class names → the probability of each attribute."""

    words: Words
    weights: Floats
    offsets: Floats

    def __call__(self, names: tuple[str, ...]) -> Floats:
        return scipy.special.expit(self.words(names) @ self.weights + self.offsets)


@dataclass(frozen=True, eq=False)
class _CAAPScorer:
    evidence: Linear  # DAP's: each attribute's posterior log-odds less its prior log-odds
    associations: Associations
    seen: Floats  # the seen classes' bits
    threshold: float

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        bits, seen = self.associations(classes.names) > self.threshold, classes.ids < len(self.seen)
        bits[seen] = self.seen[classes.ids[seen]]
        return self.evidence(features) @ bits.T.astype(np.float32)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"caap": CAAP}
