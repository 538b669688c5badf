"""MFMR: matrix tri-factorisation with manifold regularisations."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Method,
    Needs,
    NonNegative,
    Preprocessing,
    Scorer,
    Task,
    check_size,
    chunks,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.autoencoder import AutoencoderScorer, Direction
from zslbench_plugins.numerics.graphs import NearestRow
from zslbench_plugins.numerics.ridge import solve_ridge
from zslbench_plugins.numerics.transduction import unlabelled_classes, vectors_by_id

Sparse: TypeAlias = Any  # a scipy.sparse array; scipy has no types

_TINY = 1e-12  # keeps factors out of the denormal range, where products are many times slower
_DAMPING = 0.03  # of the pseudo-inverse, relative to the mean eigenvalue of UᵀU


@dataclass(frozen=True)
class MFMR(Method):
    """Factorises the features into labels, attributes and a non-negative basis that is smooth over features.

    Minimises ‖X − V·A·Uᵀ‖² + λ·tr(UᵀLU) over U ≥ 0 by multiplicative updates, where L is the Laplacian of the
    graph that joins each feature to its nearest `neighbours` by cosine. The `encoder` direction scores
    cos(U⁺x, a), and the `decoder` direction cos(x, Ua).

    Departures:
    - Re-derived from the paper's abstract. V is held at the training labels, so the graph over images acts
      in `mfmr-t` only, and U's columns are not normalised.
    - A signed feature is factorised as two non-negative ones, its positive and its negative part, and its
      row of U is the difference of theirs.
    - The pseudo-inverse is damped, and `lam` is relative to the mean eigenvalue of AᵀVᵀVA.
    - Features are whitened by default. The whitener is triangular, so their order matters a little.

    `mfmr-paper` is the encoder on rows of length 1, with an undamped pseudo-inverse, edges that weigh their
    cosine, and an absolute `lam`. All of that is unverified, and the grid is ours. The first two departures
    above remain, so it is still a re-derivation.
    """

    citation = "Xu, Shen, Yang, Zhang, Shen and Song, CVPR 2017"
    fidelity = Fidelity.REDERIVED
    stochastic = False
    space = {
        "lam": [0.0, 0.01, 0.1, 1.0, 10.0, 100.0],
        "direction": ["decoder", "encoder"],
        "rounds": [10, 30, 100, 300],
        "neighbours": [3, 10, 30],
        "preprocess": ["l2", "whiten"],
    }

    preprocess: Preprocessing = "whiten"
    lam: NonNegative = 1.0
    neighbours: Count = 10
    rounds: Count = 100
    direction: Direction = "decoder"
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return self.simple_prediction(task)

    def basis(self, task: Task) -> Floats:
        return feature_basis(task, self.lam, self.neighbours, self.rounds, self.recipe)

    def simple_prediction(self, task: Task) -> AutoencoderScorer:
        weights: Floats = self.basis(task).T.astype(np.float64)
        weights /= np.abs(weights).max() or 1
        if self.direction == "encoder" and self.recipe == "paper":
            weights = np.linalg.pinv(weights.T, 1e-6)  # U has single precision
        elif self.direction == "encoder":
            gram = weights @ weights.T
            weights = solve_ridge(gram, _DAMPING * np.trace(gram) / len(gram), weights)
        return AutoencoderScorer(weights.astype(np.float32), self.direction)


@dataclass(frozen=True)
class TransductiveMFMR(MFMR):
    """`mfmr` with joint prediction: U is frozen, and V is fitted to the unlabelled rows and their graph.

    Minimises ‖X − V·P‖² + γ·tr(VᵀLV) over V ≥ 0, and scales V's columns to sum to 1. In the `decoder`
    direction P holds the classes' Ua; in the `encoder` direction it holds their vectors, and X is encoded.

    Departures:
    - Those of `mfmr`.
    - The rows of X and P have length 1.
    - A row is scored by a weighted mean of V over its nearest unlabelled rows, so any row can be scored.

    `mfmr-t-paper` has the U of `mfmr-paper`, and fits V to the unlabelled rows with P = AUᵀ unscaled, edges
    that weigh their cosine, and an absolute `gamma`. Each row is scored by its own row of V, or else by that
    of the nearest unlabelled row. All of that is unverified, and the grid is ours. V's columns are scaled
    once, at the end.
    """

    needs = Needs.TRANSDUCTIVE
    space = {
        "gamma": [0.0, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0],
        "lam": [0.0, 0.01, 0.1, 1.0, 10.0, 100.0],
        "neighbours": [3, 10, 30],
    }

    gamma: NonNegative = 0.3

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        if self.recipe == "paper":
            return self._published_prediction(task)
        weights, unlabelled = self.simple_prediction(task).weights, task.unlabelled
        vectors, present = vectors_by_id(task), unlabelled_classes(task)
        if self.direction == "decoder":
            rows, bases = unit_rows(unlabelled), unit_rows(vectors[present] @ weights)
        else:
            rows, bases = unit_rows(unlabelled @ weights.T), unit_rows(vectors[present])
        key = ("image graph", self.neighbours)
        graph = task.memo(key, lambda: neighbour_graph(unlabelled, self.neighbours))
        memberships = self._memberships(task, rows, bases, graph)

        def score(features: Floats, classes: Classes) -> Floats:
            nearest = nearest_rows(features, unlabelled, self.neighbours)
            return nearest @ memberships[:, classes.ids] / np.maximum(nearest.sum(axis=1), 1e-12)[:, None]

        return score

    def _published_prediction(self, task: Task) -> Scorer:
        rows, bases = task.unlabelled, vectors_by_id(task)[unlabelled_classes(task)] @ self.basis(task).T
        graph = task.memo(("image cosines", self.neighbours), lambda: cosine_graph(rows, self.neighbours))
        memberships, directions = self._memberships(task, rows, bases, graph), unit_rows(rows)

        def score(features: Floats, classes: Classes) -> Floats:
            return NearestRow(directions, memberships)(features)[:, classes.ids]

        return score

    def _memberships(self, task: Task, rows: Floats, bases: Floats, graph: Sparse) -> Floats:
        """V, with a column for each class id."""
        memberships = np.zeros((len(rows), task.unseen.ids.max() + 1))
        factor = smooth_factor(rows @ bases.T, bases @ bases.T, self.gamma * graph, self.rounds)
        memberships[:, unlabelled_classes(task)] = factor
        return memberships / np.maximum(memberships.sum(axis=0), 1e-12)


def feature_basis(task: Task, lam: float, neighbours: int, rounds: int, recipe: Variant = "ours") -> Floats:
    """The basis U, of shape (features, attributes)."""
    task, width = task.limited_to(Needs.NOTHING), task.width  # so that all test rows share the basis
    signed = task.feature_memo("signed features", lambda: task.features.min(axis=0) < 0)

    def feature_side() -> tuple[Floats, Sparse]:
        check_size("The signed parts of the training rows", len(task.labels), task.width, 16)
        parts = np.hstack([np.maximum(task.features, 0), np.maximum(-task.features[:, signed], 0)])
        members = scipy.sparse.eye_array(len(task.seen), dtype=np.float32, format="csc")[:, task.labels]
        return members @ parts, (cosine_graph if recipe == "paper" else neighbour_graph)(parts.T, neighbours)

    def factorise() -> Floats:
        sums, graph = task.feature_memo(("feature graph", neighbours, recipe), feature_side)
        seen = task.seen.vectors
        check_size("A Gram matrix of attributes × attributes", seen.shape[1], seen.shape[1], 32)
        gram = seen.T @ (task.class_counts()[:, None] * seen)
        weight = lam if recipe == "paper" else lam * np.trace(gram) / len(gram)
        parts = smooth_factor(sums.T @ seen, gram, weight * graph, rounds)
        basis = parts[:width].copy()
        basis[signed] -= parts[width:]
        return basis

    return task.memo(("feature basis", lam, neighbours, rounds, recipe), factorise)


def nearest_rows(rows: Floats, among: Floats, count: int) -> Sparse:
    """Rows × `among`: for the `count` nearest by cosine, how much nearer they are than the next one.

    A weight thus fades to 0 as a neighbour drops out, and ties need no rule.
    """
    among, count = unit_rows(among), min(count, len(among) - 1)
    blocks = []
    for block in chunks(len(rows), 1024):
        cosines = unit_rows(rows[block]) @ among.T
        floors = np.partition(cosines, -count - 1, axis=1)[:, -count - 1]
        # Many times faster than finding the non-zero entries of a table of floats.
        pairs = np.divmod(np.flatnonzero(cosines > floors[:, None]), len(among))
        blocks.append(scipy.sparse.csr_array((cosines[pairs] - floors[pairs[0]], pairs), cosines.shape))
    return scipy.sparse.vstack(blocks, format="csr")


def neighbour_graph(rows: Floats, count: int) -> Sparse:
    """Joins two rows if either is among the other's `count` nearest. The mean degree is 1."""
    nearest = nearest_rows(rows, rows, count + 1)
    nearest = nearest - scipy.sparse.diags_array(nearest.diagonal())
    edges = (nearest + nearest.T > 0).astype(np.float32)
    return edges * np.float32(len(rows) / max(edges.nnz, 1))


def cosine_graph(rows: Floats, count: int) -> Sparse:
    """The edges of `neighbour_graph`, each weighing its cosine, or 0 if that is negative."""
    edges, rows = neighbour_graph(rows, count) > 0, unit_rows(rows)
    blocks = [edges[block] * np.maximum(rows[block] @ rows.T, 0) for block in chunks(len(rows), 1024)]
    return scipy.sparse.vstack(blocks, format="csr")


def smooth_factor(products: Floats, gram: Floats, graph: Sparse, rounds: int) -> Floats:
    """Minimise ‖T − FB‖² + tr(FᵀLF) over F ≥ 0, given `products` TBᵀ, `gram` BBᵀ and L's `graph`.

    The multiplicative updates put each term's positive and negative part on opposite sides of the ratio, so
    T and B may be signed. None of them raises the objective.
    """
    scale = float(np.abs(products).max()) or 1.0
    size = float(np.abs(gram).sum(axis=0).max()) or 1.0
    (pull, push), (overlap, opposition) = signed_parts(products / scale), signed_parts(gram / size)
    graph = (graph / size).astype(np.float32)
    degrees = graph.sum(axis=1)[:, None]
    factor = pull + pull.mean() * (gram.diagonal() > 0).astype(np.float32)
    is_signed = opposition.any()
    for _ in range(rounds):  # in place, since temporaries cost as much as the products
        up, down = graph @ factor, factor @ overlap
        up += pull
        down += push
        down += degrees * factor
        down += _TINY
        if is_signed:
            up += factor @ opposition
        up /= down
        factor *= np.sqrt(up, out=up)
        np.maximum(factor, _TINY, out=factor)
    return np.where(factor > _TINY, factor * (scale / size), 0)


def signed_parts(values: Floats) -> tuple[Floats, Floats]:
    """The two non-negative float32 arrays whose difference is `values`."""
    values = np.asarray(values, np.float32)
    return np.maximum(values, 0), np.maximum(-values, 0)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"mfmr": MFMR, "mfmr-t": TransductiveMFMR}
