"""`+zlap`: label propagation for zero-shot classification."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import scipy
from annotated_types import Lt

from zslbench.api import (
    Count,
    Fidelity,
    Floats,
    Ints,
    Learner,
    Needs,
    Positive,
    PostProcessor,
    Scorer,
    Task,
    hookimpl,
)
from zslbench_plugins.numerics.graphs import NearestRow, largest, links, log_shares, nearest_others, propagate
from zslbench_plugins.numerics.transduction import WrappedScorer, base_scores


@dataclass(frozen=True)
class ZLaP(PostProcessor):
    """Makes any method transductive, by label propagation over a graph of the classes and the test rows.

    A row is linked to the others among its k nearest rows by their cosine, and, in a search of its own, to
    its k best classes by their similarity to the power γ. With W these links plus their transpose, and
    S = D^−½·W·D^−½, class c's scores solve (I − αS)·f = e_c. Classes may be of any size.

    Departures:
    - The paper's class nodes are a model's text embeddings. Here the similarity to a class is the base's
      score. The scores that link a row to its best classes are centred by row and rescaled to [0, 1].
      `similarity=cosine` takes them as they are.
      For learned prototypes the authors' code rescales all links together, uncentred.
    - Rows are compared after whitening. `rows=l2` takes them as they are.
    - A row is scored as its nearest unlabelled row is, which for a test row is itself.
    - Scores are the logarithms of a row's shares of f.

    `cosine+zlap(rows=l2,similarity=cosine,k=5,gamma=5,alpha=0.3)` is the authors' transductive method.
    """

    citation = "Stojnić, Kalantidis and Tolias, CVPR 2024"
    fidelity = Fidelity.DEPARTS
    needs = Needs.TRANSDUCTIVE
    stochastic = False
    space = {
        "alpha": [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99],
        "gamma": [0.5, 1.0, 2.0, 3.0, 5.0, 8.0, 12.0],
        "k": [3, 5, 10, 20, 40, 80],
    }

    alpha: Annotated[Positive, Lt(1)] = 0.7
    gamma: Positive = 3.0
    k: Count = 10
    rows: Literal["whiten", "l2"] = "whiten"
    similarity: Literal["rescaled", "cosine"] = "rescaled"

    def fit(self, base: Learner, task: Task, rng: np.random.Generator) -> Scorer:
        (candidates, scores), rows = base_scores(base, task), task.preprocessed(self.rows).unlabelled
        others = self.k - 1
        near, cosines = task.memo(("nearest", self.rows, others), lambda: nearest_others(rows, others))
        count, (best, similarities) = scores.shape[1], self.class_links(scores)
        weights = np.hstack([similarities**self.gamma, np.maximum(cosines, 0)])
        from_rows = links(np.hstack([best, count + near]), weights, count + len(rows))
        graph = scipy.sparse.vstack([scipy.sparse.csr_array((count, count + len(rows))), from_rows], "csr")
        reached = NearestRow.of(rows, log_shares(propagate(graph + graph.T, count, self.alpha)))
        return WrappedScorer(candidates, _Lookup(task.transform(self.rows), reached))

    def class_links(self, scores: Floats) -> tuple[Ints, Floats]:
        """Each row's k best classes, and its similarity to them."""
        best, similarities = largest(scores, self.k)
        if self.similarity == "cosine":
            return best, np.maximum(similarities, 0)
        similarities = similarities - scores.mean(axis=1, keepdims=True)
        return best, (similarities - similarities.min()) / (np.ptp(similarities) or 1.0)


@dataclass(frozen=True, eq=False)
class _Lookup:
    transform: Callable[[Floats], Floats]
    reached: NearestRow

    def __call__(self, features: Floats) -> Floats:
        return self.reached(self.transform(features))


@hookimpl
def zslbench_postprocessors() -> dict[str, type[PostProcessor]]:
    return {"zlap": ZLaP}
