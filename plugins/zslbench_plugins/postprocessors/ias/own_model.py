"""IAS with `judge=own`: Algorithm 1, which judges attributes with a bilinear model W of its own."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from zslbench.api import AttributeTerms, Floats, Ints, Task
from zslbench_plugins.numerics.attribute_subsets import attribute_predictor, varying_attributes
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import tensor
from zslbench_plugins.postprocessors.ias.search import AdditiveLosses, LossName, Order, gap_size, greedy_order

RATE, ALPHA = 1.0, 2e-3  # η and α, for rows and class vectors of root mean square length 1


def bilinear_order(
    task: Task, rows: Floats, labels: Ints, loss: LossName, random_seed: int | None = None
) -> Order:
    """The greedy order, on generated `rows` of the unseen classes. With a seed, W starts at random."""
    seen, unseen = task.seen.vectors, task.unseen.vectors
    if random_seed is None:
        predicted = attribute_predictor(task, seen)(rows)
    else:
        predicted = rows @ np.random.default_rng([random_seed, 2]).normal(size=(rows.shape[1], seen.shape[1]))
    varying = varying_attributes(task.unseen)
    return alternate(_normalised(rows), labels, _normalised(unseen), predicted, varying, loss, task.device)


def _normalised(values: Floats) -> Floats:
    """Centred, and of root mean square length 1."""
    centred = values - values.mean(axis=0)
    return centred / max(np.sqrt((centred**2).sum(axis=1).mean()), 1e-12)


def alternate(
    rows: Floats,
    labels: Ints,
    vectors: Floats,
    predicted: Floats,
    varying: NDArray[np.bool_],
    loss: LossName,
    device: str,
) -> Order:
    """A gradient step on W (line 6), then the best attribute (line 8), in turn.

    W appears only as XW, which starts as the `predicted` attributes, scaled for a margin of 1.
    """
    start = predicted - predicted.mean(axis=0)
    start *= 2 / gap_size(start @ vectors.T, labels)
    choose = AdditiveLosses(AttributeTerms(start[None], vectors), labels, loss, device)
    features, unit = tensor(rows, device), choose.objective.unit

    def losses_of(kept: Ints, candidates: Ints) -> Floats:
        held = tensor(kept, device)
        slope = hinge_slope(unit * choose.sums(held)[0], choose.objective.labels)
        choose.embedded *= 1 - RATE * ALPHA / 2
        choose.embedded[0, held] -= RATE / unit * choose.vectors[held] @ (slope @ features @ features.T)
        return choose(kept, candidates)

    return greedy_order(losses_of, varying)


def hinge_slope(scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The derivative of Eq. 19's mean by scores of shape (classes, rows): Eq. 23 for violators only."""
    violators = (1 + scores > scores.gather(0, labels[None])).float()
    return violators.scatter_add(0, labels[None], -violators.sum(0, keepdim=True)) / scores.numel()
