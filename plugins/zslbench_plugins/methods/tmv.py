"""TMV: transductive multi-view embedding, with label propagation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import scipy
from annotated_types import Lt

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Method,
    Needs,
    NonNegative,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    check_size,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.attribute_classifiers import attribute_log_odds
from zslbench_plugins.numerics.class_kernels import typical_squared_distance
from zslbench_plugins.numerics.covariance import mean_row
from zslbench_plugins.numerics.graphs import NearestRow, largest, links, log_shares, nearest_others, propagate
from zslbench_plugins.numerics.ridge import solve_ridge
from zslbench_plugins.numerics.transduction import unlabelled_classes, vectors_by_id

_MEDIAN_ROWS = 500


@dataclass(frozen=True)
class TMV(Method):
    """Embeds three views of the test rows by CCA, and propagates the prototypes' labels over their graphs.

    The views are the features, the predicted class vector and the predicted binary attributes. CCA solves
    C·w = λ·blockdiag(C)·w on their joint covariance, and a view is embedded by its block of W·λ^`power`. A
    class's prototype in a predicted view is the mean of the rows nearest to its description, and in the
    feature view it is the mean of the other two. Each view links a node to its nearest by exp(−d²/median),
    and the scores are (I − αS)⁻¹ applied to the prototypes' labels, S being the normalised sum of the graphs.

    Departures:
    - The paper has attributes and word vectors. A task has one class table, so both predicted views come
      from it: its vectors by ridge regression, and its bits by the classifiers of `dap`, at a tenth of
      `ridge`.
    - By default features are whitened, predictions and descriptions are centred, and each view is cut to its
      leading `components`. CCA's `shrink` is relative to a view's mean variance along them.
    - A prototype averages a `share` of the rows per class, where the authors' code takes 500 of AwA's 618.
    - The graphs have equal weights, where that code derives them from the views' agreement. It also gives a
      prototype eight times a row's links, and averages a link's two directions, of which we take the larger.
      Labels are propagated once, and there are none of the journal version's hyperedges.
    - A row is scored as its nearest unlabelled row is, which for a test row is itself.

    `tmv-paper` has the values of the authors' code for AwA: standardised features, λ⁴, 30 neighbours, α = 0.5
    and a share of 0.8, with no prediction centred and no view cut. The one class table, the linear predictors
    and the last two departures remain. The grids are ours.
    """

    citation = "Fu, Hospedales, Xiang, Fu and Gong, ECCV 2014"
    fidelity = Fidelity.DEPARTS
    needs = Needs.TRANSDUCTIVE
    stochastic = False
    space = {
        "ridge": [0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0],
        "shrink": [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0],
        "share": [0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6],
        "alpha": [0.1, 0.3, 0.5, 0.8, 0.95],
        "neighbours": [3, 10, 30, 100],
    }

    preprocess: Preprocessing = "whiten"
    share: Positive = 0.2
    ridge: Positive = 0.3
    shrink: Positive = 0.01
    alpha: Annotated[Positive, Lt(1)] = 0.5
    neighbours: Count = 10
    power: NonNegative = 4.0
    components: Count = 128
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        present = unlabelled_classes(task)
        graph = task.memo(("multi-view graph", replace(self, alpha=0.5)), lambda: self.graph(task))
        reached = np.zeros((len(task.unlabelled), task.unseen.ids.max() + 1))
        reached[:, present] = propagate(graph, len(present), self.alpha)
        return _TMVScorer(NearestRow.of(task.unlabelled, log_shares(reached)))

    def graph(self, task: Task) -> scipy.sparse.csr_array:
        """The sum of the views' graphs, over the prototypes and then the unlabelled rows."""
        present = unlabelled_classes(task)
        views, described = self.views(task)
        maps = multiview_cca(views, self.shrink, self.components, self.power)
        count = max(1, round(self.share * len(task.unlabelled) / len(present)))
        prototypes = [
            self_trained(view, each[present], count) @ embed
            for view, each, embed in zip(views[1:], described, maps[1:], strict=True)
        ]
        prototypes.insert(0, (prototypes[0] + prototypes[1]) / 2)
        graphs = [
            view_graph(np.vstack([own, view @ embed]), self.neighbours)
            for own, view, embed in zip(prototypes, views, maps, strict=True)
        ]
        return sum(graphs[1:], graphs[0])

    def views(self, task: Task) -> tuple[list[Floats], list[Floats]]:
        """The unlabelled rows in all three views, and each class id's description in the last two."""
        rows, count = task.unlabelled, len(task.labels)
        described = [vectors_by_id(task), vectors_by_id(task.in_form("binary"))]
        mean, typical = mean_row(task), task.class_counts() @ task.seen.vectors / count
        scatter = task.gram() - count * np.outer(mean, mean)
        ridge = self.ridge * (np.trace(task.gram()) / len(mean) or 1.0)
        weights = solve_ridge(scatter, ridge, task.class_sums().T @ (task.seen.vectors - typical))
        chances = scipy.special.expit(attribute_log_odds(task, self.ridge / 10)(rows))
        predicted = [(rows - mean) @ weights + typical, chances]
        if self.recipe == "ours":
            present = unlabelled_classes(task)
            predicted = [view - view.mean(axis=0) for view in predicted]
            described = [each - each[present].mean(axis=0) for each in described]
        return [rows - rows.mean(axis=0), *predicted], described


def multiview_cca(views: Sequence[Floats], shrink: float, components: int, power: float) -> list[Floats]:
    """Each view's block of W·λ^power. Once every view is whitened, the eigenproblem is an ordinary one."""
    whiteners, whitened = [], []
    for view in views:
        check_size("The axes of a view", max(view.shape), view.shape[1], 40)
        centred = view - view.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred / len(view))
        variances, axes = np.maximum(variances[-components:], 0), axes[:, -components:]
        whiteners.append(axes / np.sqrt(variances + (shrink * variances.mean() or 1.0)))
        whitened.append(centred @ whiteners[-1])
    joined, widths = np.hstack(whitened), [each.shape[1] for each in whitened]
    owners = np.repeat(np.arange(len(views)), widths)
    joint = np.where(owners[:, None] == owners, np.eye(len(owners)), joined.T @ joined / len(joined))
    values, vectors = np.linalg.eigh(joint)
    blocks = np.split(vectors * (np.maximum(values, 0) / values.max()) ** power, np.cumsum(widths)[:-1])
    return [whitener @ block for whitener, block in zip(whiteners, blocks, strict=True)]


def self_trained(rows: Floats, described: Floats, count: int) -> Floats:
    """For each description, the mean of the `count` rows that are nearest by cosine."""
    nearest, _ = largest(described @ unit_rows(rows).T, count)
    return links(nearest, np.full(nearest.shape, 1 / nearest.shape[1]), len(rows)) @ rows


def view_graph(nodes: Floats, neighbours: int) -> scipy.sparse.csr_array:
    """The symmetric nearest-neighbour graph of the nodes by cosine, with a total weight of 1."""
    nearest, cosines = nearest_others(nodes, neighbours)
    median = typical_squared_distance(unit_rows(nodes[:: -(-len(nodes) // _MEDIAN_ROWS)]))
    graph = links(nearest, np.exp(-np.maximum(2 - 2 * cosines.astype(np.float64), 0) / median), len(nodes))
    graph = graph.maximum(graph.T)
    return graph / (graph.sum() or 1.0)


@dataclass(frozen=True, eq=False)
class _TMVScorer:
    by_id: NearestRow

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        return self.by_id(features)[:, classes.ids]


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"tmv": TMV}
