"""AMP: semantic manifold distance by an absorbing Markov chain."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import Classes, Count, Fidelity, Floats, Method, Positive, Scorer, Task, hookimpl
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.graphs import keep_largest, nearest_graph
from zslbench_plugins.numerics.posteriors import RIDGES, seen_posteriors

_LEAK = 1e-9  # lets a walk end among seen classes from which no candidate can be reached


@dataclass(frozen=True)
class AMP(Method):
    """Scores a class by the chance that a random walk over the seen classes is absorbed there.

    The walk starts at one of the image's `top` seen classes, drawn from a softmax classifier's P(k | x).
    Each seen class is joined to its `neighbours` most similar seen classes, and each candidate, which
    absorbs, to its `links` most similar. With transitions Q among seen classes and R to the candidates,
    the scores are P(k | x)·(I − Q)⁻¹R. It needs class similarities only.

    Departures:
    - The graph's construction is re-derived from a description of the method. Edges weigh the similarity,
      which for class vectors is the squared cosine, or 0 if they point apart.
    - A seen class that is a candidate gets an absorbing copy.

    `amp-paper` has unchanged features and a `ridge` that is the usual 1/C. It is still a re-derivation: the
    paper's edge weights and numbers of neighbours were not at hand, so the graph and the grid are ours.
    """

    citation = "Fu, Xiang, Kodirov and Gong, CVPR 2015"
    fidelity = Fidelity.REDERIVED
    stochastic = False
    space = {
        "ridge": RIDGES,
        "links": [1, 2, 4, 8, 16, 32, 64],
        "top": [1, 3, 10, 30, 100],
        "neighbours": [1, 3, 10, 30],
        "preprocess": ["none", "whiten"],
    }

    ridge: Positive = 0.1
    top: Count = 10
    neighbours: Count = 1
    links: Count = 4
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        posteriors, seen = seen_posteriors(task, self.ridge, self.recipe), task.seen
        among_seen = nearest_graph(edge_weights(seen, seen), self.neighbours)

        def score(features: Floats, classes: Classes) -> Floats:
            to_candidates = keep_largest(edge_weights(classes, seen), self.links).T
            start = keep_largest(posteriors(features), self.top)
            return start / start.sum(axis=1, keepdims=True) @ absorption(among_seen, to_candidates)

        return score


def edge_weights(classes: Classes, seen: Classes) -> Floats:
    """The similarities to the seen classes, or 0 where the vectors point apart."""
    weights = np.maximum(classes.similarity(seen), 0)
    return weights * (classes.vectors @ seen.vectors.T > 0) if classes.has_vectors else weights


def absorption(among_seen: Floats, to_candidates: Floats) -> Floats:
    """(I − Q)⁻¹R for these edge weights: from each seen class, the chance to end at each candidate."""
    degrees = among_seen.sum(axis=1) + to_candidates.sum(axis=1)
    laplacian = np.diag(np.where(degrees > 0, degrees * (1 + _LEAK), 1)) - among_seen
    return np.linalg.solve(laplacian, to_candidates)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"amp": AMP}
