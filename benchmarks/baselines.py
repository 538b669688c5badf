"""Tuning grids beside competent plain versions, which share the Gram matrix and its factorisations."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import scipy.linalg

from benchmarks.measure import Result, import_libraries, problem_on, speed_up, timed
from tests.literal import sae
from zslbench.api import Floats, Needs, Task
from zslbench.api.method import points_of
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.entries import learner_of
from zslbench.catalog.settings import settings_of
from zslbench.protocol.folds import validation_folds
from zslbench.protocol.metrics import per_class_accuracy
from zslbench.protocol.tuning import validate

Scores = Callable[..., Floats]  # of the validation rows, for one setting


def plain_eszsl(task: Task, rows: Floats) -> Scores:
    x, seen = task.features.astype(np.float64), task.seen.vectors
    gram, moments = x.T @ x, x.T @ seen[task.labels]

    @cache
    def projected(gamma: float) -> Floats:
        return rows @ scipy.linalg.solve(gram + gamma * np.eye(len(gram)), moments, assume_a="pos")

    @cache
    def targets(lam: float) -> Floats:
        return np.linalg.solve(seen.T @ seen + lam * np.eye(seen.shape[1]), task.unseen.vectors.T)

    return lambda gamma, lam, **others: projected(gamma) @ targets(lam)


def plain_sae(task: Task, rows: Floats) -> Scores:
    x, s = task.features.astype(np.float64), task.seen.vectors[task.labels].astype(np.float64)
    x /= np.sqrt(np.mean(np.sum(x**2, axis=1)))
    (a, left), (b, right) = np.linalg.eigh(s.T @ s), np.linalg.eigh(x.T @ x)
    moments = left.T @ (s.T @ x) @ right

    def scores(lam: float, direction: str, **others: str) -> Floats:
        sums = a[:, None] + lam * b
        weights = left @ ((1 + lam) * moments / np.where(sums > 1e-10 * sums.max(), sums, np.inf)) @ right.T
        return sae.scores(weights, rows, task.unseen.vectors, direction)

    return scores


def grid(entry: str, plain: Callable[[Task, Floats], Scores], features: str) -> Result:
    import_libraries(with_torch=False)
    (space,) = Catalog.load().entry(entry).spaces
    candidates = [learner_of([space.with_settings(point)]) for point in points_of(space.grids)]
    (fold,) = validation_folds(problem_on(features=features), 1)
    results, ours = timed(lambda: validate(candidates, [None] * len(candidates), [fold]))
    task, truth = fold.task(Needs.UNSEEN_CLASSES), fold.truth() - len(fold.seen)

    def accuracies() -> list[float]:
        scores = plain(task, fold.features[fold.test_rows()])
        return [
            per_class_accuracy(truth, scores(**settings_of(each.method)).argmax(1)) for each in candidates
        ]

    found, baseline = timed(accuracies)
    best = max(result.accuracies[0] for result in results)
    work = f"{entry}, {len(candidates)} settings on one fold, {features}"
    return speed_up(work, ours, baseline, None, f"accuracy {best:.1f} against {max(found):.1f}")


BENCHMARKS = [
    partial(grid, entry, plain, features)
    for features in ("resnet_fc1000", "vgg_fc7")
    for entry, plain in (("eszsl-paper", plain_eszsl), ("sae-decoder-paper(preprocess=none)", plain_sae))
]
