"""The training data as a network sees it: tensors, projected on their leading principal components."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from zslbench.api import Floats, Task, chunks
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import tensor

_FITTED_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Projection:
    """x → (x − mean)·axes. Without axes, x as it is."""

    mean: Floats | None = None
    axes: Floats | None = None

    def __call__(self, rows: Floats) -> Floats:
        if self.mean is None or self.axes is None:
            return rows
        result = np.empty((len(rows), self.axes.shape[1]), np.float32)
        for part in chunks(len(rows)):
            result[part] = (rows[part] - self.mean) @ self.axes
        return result


def principal_projection(rows: Floats, components: int) -> Projection:
    """PCA to at most `components` axes, with a mean variance of 1. With 0 it is the identity."""
    from sklearn.utils.extmath import randomized_svd

    if not components:
        return Projection()
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:_FITTED_ROWS]]
    mean = rows.mean(axis=0, dtype=np.float64).astype(rows.dtype)
    _, lengths, axes = randomized_svd(rows - mean, min(components, *rows.shape), n_iter=4, random_state=0)
    varying = lengths > 1e-5 * np.linalg.norm(rows)  # the rest is rounding error
    if not varying.any():
        return Projection(mean, np.zeros((len(mean), 1), rows.dtype))
    spread = np.linalg.norm(lengths[varying]) / np.sqrt(varying.sum() * len(rows))
    return Projection(mean, (axes[varying].T / spread).astype(rows.dtype))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A task as tensors on its device, with the projections to apply to other rows and class vectors."""

    features: torch.Tensor
    labels: torch.Tensor
    vectors: torch.Tensor  # a row per seen class
    means: torch.Tensor  # likewise
    project_features: Projection
    project_vectors: Projection

    @classmethod
    def of(cls, task: Task, components: int) -> TrainingSet:
        def project() -> tuple[Projection, torch.Tensor]:
            projection = principal_projection(task.features, components)
            return projection, tensor(projection(task.features), task.device)

        project_features, features = task.feature_memo(("principal components", components), project)
        project_vectors = principal_projection(task.seen.vectors, components)
        vectors = tensor(project_vectors(task.seen.vectors), task.device)
        means = tensor(project_features(task.class_means()), task.device)
        labels = tensor(task.labels, task.device)
        return cls(features, labels, vectors, means, project_features, project_vectors)

    def _without_rows(self) -> TrainingSet:
        """A copy without the training rows, for a model that is saved with `--no-rows`."""
        return replace(self, features=self.features[:0])

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def width(self) -> int:
        return self.features.shape[1]

    @property
    def vector_width(self) -> int:
        return self.vectors.shape[1]

    def batch(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """These rows' features, and the vectors of their classes."""
        return self.features.index_select(0, rows), self.vectors.index_select(0, self.labels[rows])

    def within_class_deviation(self) -> torch.Tensor:
        """Each feature's standard deviation about the class means, kept clear of 0."""
        parts = zip(self.features.split(_FITTED_ROWS), self.labels.split(_FITTED_ROWS), strict=True)
        squares = torch.stack([(rows - self.means[labels]).square().sum(dim=0) for rows, labels in parts])
        floor = 0.01 * self.means.var(dim=0, correction=0).mean() + 1e-12
        return (squares.sum(dim=0) / len(self)).clamp(min=floor).sqrt()

    def hidden_units(self, most: int) -> int:
        """A hidden layer's width: at most `most`, and at most eight units per feature or 64."""
        return min(most, max(64, 8 * self.width))
