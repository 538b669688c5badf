"""LatEm: latent embeddings."""

from dataclasses import dataclass

import numpy as np
import scipy

from zslbench.api import Count, Fidelity, Floats, Method, Positive, Preprocessing, Scorer, Task, hookimpl
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.ranking import RATES, BilinearScorer, every_violator, train_ranking


@dataclass(frozen=True)
class LatEm(Method):
    """A piecewise-linear compatibility: each pair of image and class picks the best of several maps.

    F(x, c) = max_j xᵀW_j·a_c, trained on Σ_{c≠y} [1 + F(x, c) − F(x, y)]₊. Only the limited number of epochs
    regularises it.

    Departures:
    - Preconditioned mini-batch steps over all wrong classes replace steps on one sample and one wrong class.
    - The maps start as jittered copies of one map trained for half the epochs, not at random.
    - Features are whitened, not z-scored.

    `latem-paper` follows the authors' code: features are z-scored and divided by their largest entry, the
    maps start at random, and each of 150 epochs takes a step per sample against one random wrong class. To
    save time it tries fewer numbers of maps than the paper, whose 2 to 10 is unverified. It does not prune.
    """

    citation = "Xian, Akata, Sharma, Nguyen, Hein and Schiele, CVPR 2016"
    fidelity = Fidelity.DEPARTS
    space = {"rate": RATES, "epochs": [3, 5, 10, 20, 40], "maps": [1, 2, 4, 8]}

    preprocess: Preprocessing = "whiten"
    maps: Count = 2
    rate: Positive = 3.0
    epochs: Count = 10
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        if self.recipe == "paper":
            return BilinearScorer(one_sample_maps(task, self.maps, self.rate, self.epochs, rng))
        return train_ranking(task, every_violator, rng, rate=self.rate, epochs=self.epochs, maps=self.maps)


def one_sample_maps(task: Task, count: int, rate: float, epochs: int, rng: np.random.Generator) -> Floats:
    """Algorithm 1, on the features divided by their largest entry. The maps take undivided features.

    It keeps W_j·a_k for every map and seen class, so that a sample without a violation costs little.
    """
    features, vectors, classes = task.features, task.seen.vectors, len(task.seen)
    largest, width = max(float(features.max()), 0) or 1.0, features.shape[1]
    start = rng.normal(size=(count, width, vectors.shape[1])) / np.sqrt(width) / largest
    classifiers = np.ascontiguousarray(vectors @ start.transpose(0, 2, 1), np.float32)
    pulls, overlaps = np.zeros_like(classifiers), (vectors @ vectors.T).astype(np.float32)
    by_class, add_outer, step = list(classifiers.swapaxes(0, 1)), scipy.linalg.blas.sger, rate / largest**2

    def move(index: int, label: int, x: Floats, length: float) -> None:
        """W_index += length·x·a_labelᵀ."""
        add_outer(length, x, overlaps[label], a=classifiers[index].T, overwrite_a=True)
        pulls[index, label] += length * x

    for _ in range(epochs if classes > 1 else 0):
        order = rng.permutation(len(features))
        labels = task.labels[order]
        wrongs = (labels + 1 + rng.integers(classes - 1, size=len(order))) % classes
        for row, label, wrong in zip(order.tolist(), labels.tolist(), wrongs.tolist(), strict=True):
            x = features[row]
            true_scores, wrong_scores = (by_class[label] @ x).tolist(), (by_class[wrong] @ x).tolist()
            if max(wrong_scores) + 1 > max(true_scores):
                move(wrong_scores.index(max(wrong_scores)), wrong, x, -step)
                move(true_scores.index(max(true_scores)), label, x, step)
    return (start + pulls.transpose(0, 2, 1) @ vectors).astype(np.float32)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"latem": LatEm}
