"""Jayaraman and Grauman: zero-shot random forests for unreliable attributes."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from annotated_types import Le

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Ints,
    Method,
    Positive,
    Scorer,
    Task,
    chunks,
    hookimpl,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.classifiers import Linear, fit_svms, relative_ridge, spare_rows
from zslbench_plugins.numerics.graphs import links

_HOLD_OUT_EVERY = 5
_MOST_HELD_OUT, _MOST_RIVALS = 1024, 64
_PRIOR_ROWS = 4  # at the root's rates, added to a node's own
_KEPT_FORESTS = 4
_BLOCK_ROWS = 256  # a block's nodes stay in the cache


@dataclass(frozen=True)
class RandomForest(Method):
    """Grows a forest per class on the class signatures, allowing for the errors of the attribute classifiers.

    Each forest sets one candidate class against the others. At a split on attribute m and threshold t, a
    class sends a share of its mass to the right: the true positive rate of m's SVM at t if it has m, or else
    the false positive rate. Both are measured on the held-out rows that reach the node. The split with the
    highest information gain on these masses is taken, and a row scores the mean positive share of its leaves.

    Departures:
    - Only the paper's abstract was available. Its few-shot and noisy-signature extensions are left out.
    - The SVMs are linear and have a squared hinge. `ridge` is relative to the features' mean variance.
    - Every fifth row of a class is held out, up to 1,024 in all. A node's rates count four more rows at the
      root's rates, so that a node with few rows has rates too.
    - The nodes of one level choose among the same `splits` random splits. With over 64 candidates, a tree
      sees a random 64 of them as the other classes.

    `rforest-paper` has rows of length 1, a `ridge` that is the usual 1/C, and 100 trees. All of it is
    unverified, and the grids are ours.
    """

    citation = "Jayaraman and Grauman, NIPS 2014"
    fidelity = Fidelity.REDERIVED
    space = {
        "ridge": [0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0],
        "depth": [2, 4, 6, 8, 10],
        "splits": [1, 2, 4, 8, 16, 32],
    }

    attributes: Literal["binary"] = "binary"
    ridge: Positive = 1.0
    trees: Count = 60
    depth: Annotated[Count, Le(12)] = 6
    splits: Count = 8
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        ridge = relative_ridge(task, self.ridge) if self.recipe == "paper" else self.ridge
        svms, rows = task.memo(("held-out attribute SVMs", ridge), lambda: held_out_svms(task, ridge))
        held_out = HeldOut(svms(task.features[rows]), task.seen.vectors[task.labels[rows]] > 0)
        return _ForestScorer(self, svms, held_out, int(rng.integers(2**63)))


def held_out_svms(task: Task, ridge: float) -> tuple[Linear, Ints]:
    """An SVM per attribute, and the rows to measure them on: any rows, if the classes can spare none."""
    spare = spare_rows(task, _HOLD_OUT_EVERY)
    rows = spare if len(spare) else np.arange(len(task.labels))
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_HELD_OUT)).astype(int)]
    return fit_svms(task, task.seen.vectors, ridge, rows if len(spare) else None), rows


@dataclass(frozen=True, eq=False)
class HeldOut:
    outputs: Floats  # of the SVMs, a column per attribute
    truth: np.typing.NDArray[np.bool_]

    def random_splits(self, varying: Ints, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Draw `count` splits: a `varying` attribute, if any is, and a threshold between two outputs."""
        attributes = rng.choice(varying if len(varying) else self.truth.shape[1], count)
        outputs, truth = self.outputs[:, attributes], self.truth[:, attributes]
        # One row with the attribute and one without: most attributes are rare.
        luck, each = rng.random(outputs.shape), np.arange(count)
        having, lacking = (outputs[(luck + side).argmax(axis=0), each] for side in (truth, ~truth))
        return attributes, (having + lacking) / 2

    def rates(self, attributes: Ints, thresholds: Floats, places: Ints, nodes: int) -> tuple[Floats, Floats]:
        """The true and the false positive rate of each split at each node, as (trees, nodes, splits).

        `places` has each row's node in each tree, as (rows, trees), numbered as in `descend`.
        """
        right, has = self.outputs[:, attributes] > thresholds, self.truth[:, attributes]
        events = np.hstack([right & has, right & ~has, has, ~has]).astype(np.float32)
        trees, ones = places.shape[1], np.ones(places.shape, np.float32)
        members = links(places, ones, trees * nodes).T
        hits, cases = np.hsplit(members @ events, 2)
        all_hits, all_cases = np.split(events.sum(axis=0), 2)
        rates = (hits + _PRIOR_ROWS * (all_hits + 0.5) / (all_cases + 1)) / (cases + _PRIOR_ROWS)
        true, false = np.split(rates.reshape(trees, nodes, -1), 2, axis=2)
        return true, false


@dataclass(frozen=True, eq=False)
class Trees:
    """One complete tree per class. The children of a level's node n are 2n (left) and 2n + 1."""

    levels: list[tuple[Ints, Floats]]  # each node's attribute and threshold, as (classes, nodes)
    leaves: Floats  # each leaf's positive share

    def __call__(self, outputs: Floats) -> Floats:
        steps = []
        for attributes, thresholds in self.levels:
            splits, chosen = _distinct_splits(attributes, thresholds)
            steps.append(_as_bits(outputs[:, attributes.take(splits)] > thresholds.take(splits), chosen))
        shares = np.empty((len(outputs), len(self.leaves)), self.leaves.dtype)
        for rows in chunks(len(outputs), _BLOCK_ROWS):
            places = np.tile(np.arange(len(self.leaves)), (len(shares[rows]), 1))
            for passed, asked in steps:
                descend(places, passed[rows], asked)
            shares[rows] = self.leaves.take(places)
        return shares


def _distinct_splits(attributes: Ints, thresholds: Floats) -> tuple[Ints, Ints]:
    """A node for each of the few splits that a level's nodes share, and each node's place among those."""
    keys = np.unique(thresholds).searchsorted(thresholds) * (attributes.max() + 1) + attributes
    chosen = np.unique(keys).searchsorted(keys)
    nodes = np.empty(chosen.max() + 1, np.int64)
    nodes[chosen.ravel()] = np.arange(chosen.size)
    return nodes, chosen


def _as_bits(right: np.typing.NDArray[np.bool_], chosen: Ints) -> tuple[Ints, Ints]:
    """With a bit for each split: those that send each row right, and the one that each node has chosen."""
    bits = [1 << split for split in range(right.shape[1])]
    flags = np.array(bits, np.min_scalar_type(bits[-1]))
    return (right @ flags)[:, None], flags[chosen]


def descend(places: Ints, passed: Ints, asked: Ints) -> None:
    """Move each row one level down in each tree. A level's nodes are numbered through all the trees."""
    right = (asked.take(places) & passed) != 0
    places *= 2
    places += right


def grow(signatures: Floats, held_out: HeldOut, depth: int, splits: int, rng: np.random.Generator) -> Trees:
    """Grow a decision tree for each class signature, against the others."""
    count = len(signatures)
    rivals = rng.permutation(count)[:_MOST_RIVALS]
    own = np.ones((count, 1), np.float32)  # the positive mass, as (trees, nodes)
    others = (np.arange(count)[:, None] != rivals)[:, None].astype(np.float32)  # (trees, nodes, rivals)
    places = np.tile(np.arange(count), (len(held_out.outputs), 1))
    levels, varying = [], np.flatnonzero(held_out.truth.any(axis=0) & ~held_out.truth.all(axis=0))
    for level in range(depth):
        attributes, thresholds = held_out.random_splits(varying, splits, rng)
        true, false = held_out.rates(attributes, thresholds, places, 2**level)
        bits = signatures[:, attributes].astype(np.float32)
        own_right = own[..., None] * np.where(bits[:, None], true, false)
        total, having = others.sum(axis=2, keepdims=True), others @ bits[rivals]
        others_right = having * true + (total - having) * false
        left = mass_entropy(own[..., None] - own_right, total - others_right)
        best = (left + mass_entropy(own_right, others_right)).argmin(axis=2)
        levels.append((attributes[best], thresholds[best]))
        found = true, false, own_right, others_right
        true, false, own_right, others_right = (np.take_along_axis(v, best[..., None], 2) for v in found)
        own = _children(own[..., None], own_right)[..., 0]
        if level == depth - 1:  # the leaves need only the rivals' total
            others = _children(total, np.clip(others_right, 0, total))
            break
        right = bits[rivals].T[best]  # in place, since this is the largest table
        right *= true - false
        right += false
        right *= others
        others = _children(others, right)
        descend(places, *_as_bits(held_out.outputs[:, attributes] > thresholds, best))
    return Trees(levels, own / np.maximum(own + others.sum(axis=2), 1e-30))


def mass_entropy(positive: Floats, negative: Floats) -> Floats:
    """A node's mass times its entropy. The split with the lowest sum over both sides gains the most."""
    positive, negative = np.maximum(positive, 1e-18), np.maximum(negative, 1e-18)
    return positive * np.log1p(negative / positive) + negative * np.log1p(positive / negative)


def _children(masses: Floats, right: Floats) -> Floats:
    return np.stack([masses - right, right], axis=2).reshape(len(masses), -1, masses.shape[2])


@dataclass(frozen=True, eq=False)
class _ForestScorer:
    settings: RandomForest
    svms: Linear
    held_out: HeldOut
    seed: int
    forests: dict[bytes, list[Trees]] = field(default_factory=dict)

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        # Sorted and without repeats, so that the forests depend on the set of signatures alone.
        signatures, columns = np.unique(classes.vectors, axis=0, return_inverse=True)
        forest, outputs = self._forest(signatures), self.svms(features)
        scores = np.zeros((len(features), len(signatures)))
        for rows in chunks(len(features)):
            for trees in forest:
                scores[rows] += trees(outputs[rows])
        return scores[:, columns.reshape(-1)] / len(forest)

    def _forest(self, signatures: Floats) -> list[Trees]:
        key, settings, rng = signatures.tobytes(), self.settings, np.random.default_rng(self.seed)
        if key not in self.forests:
            if len(self.forests) == _KEPT_FORESTS:
                del self.forests[next(iter(self.forests))]
            self.forests[key] = [
                grow(signatures, self.held_out, settings.depth, settings.splits, rng)
                for _ in range(settings.trees)
            ]
        return self.forests[key]


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"rforest": RandomForest}
