"""The greedy search over attributes (Eq. 20 and 24 of the IAS paper), and the loss that it minimises."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy

from zslbench.api import AttributeTerms, Floats, Ints
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import array, tensor

# (kept columns, candidate columns) -> the loss with each candidate added to those kept.
Trial: TypeAlias = Callable[[Ints, Ints], Floats]

TIE = 1e-6
_BLOCK_SCORES = {"cpu": 2**17, "cuda": 2**26}  # scores at a time: a cache's worth, or enough to fill a GPU


class Order(NamedTuple):
    """Every attribute in the order of its choice, and the loss after each choice."""

    columns: Ints
    losses: Floats


def greedy_order(trial: Trial, attributes: int, width: int | None = None) -> Order:
    """Add the attribute that gives the least loss, until none is left.

    Losses within `TIE` of the least are tied, and the earliest column wins. With a `width`, a step tries only
    that many candidates: those that gained most when they were last tried.
    """
    columns, losses = np.zeros(attributes, np.int64), np.zeros(attributes)
    left, gains = np.arange(attributes), np.zeros(attributes)
    for step in range(attributes):
        candidates = np.sort(left[np.argsort(-gains[left], kind="stable")[: width if step > 1 else None]])
        tried = trial(columns[:step], candidates)
        best = np.argmax(tried <= tried.min() + TIE)
        columns[step], losses[step] = candidates[best], tried[best]
        gains[candidates] = losses[step - 1] - tried
        left = left[left != columns[step]]
    return Order(columns, losses)


def fit_temperature(scores: Floats, labels: Ints) -> float:
    """The factor on `scores` with the least cross-entropy, which makes the loss blind to a base's scale."""
    gaps = scores.astype(np.float64) - scores[np.arange(len(labels)), labels, None]
    spread = gaps.std(axis=1).mean()
    if not spread > 0:
        return 1.0
    # A grid, so that rounding in the scores cannot move the answer. Its ends serve scores that are always
    # right, or no better than chance.
    factors = 2.0 ** np.arange(-3, 4.1, 0.25) / spread
    return float(min(factors, key=lambda factor: scipy.special.logsumexp(factor * gaps, axis=1).mean()))


def cross_entropy(scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The mean loss of each candidate, from scores of shape (candidates, classes, rows). Overwrites them."""
    true = scores.gather(1, labels.expand(len(scores), 1, -1))
    # Clamping bounds the loss of a row, and keeps exp from overflow and from slow denormal numbers.
    return scores.sub_(true).clamp_(-60, 60).exp_().sum(1).log_().mean(1, dtype=torch.float64)


class AdditiveTrial:
    """Tries candidates on scores that add over attributes: each costs one more term in the sum."""

    def __init__(self, terms: AttributeTerms, labels: Ints, temperature: float, device: str) -> None:
        self.embedded = tensor(
            temperature * terms.embedded.transpose(0, 2, 1), device
        )  # maps, attributes, rows
        self.vectors = tensor(terms.vectors.T.astype(np.float32), device)
        self.labels = tensor(labels, device)
        self._terms, self._device = terms, device

    def __call__(self, kept: Ints, candidates: Ints) -> Floats:
        held, tried = tensor(kept, self._device), tensor(candidates, self._device)
        sums = self.vectors[held].T @ self.embedded[:, held]  # maps, classes, rows
        vectors, embedded = self.vectors[tried, :, None], self.embedded[:, tried, None]
        scales = self._inverse_lengths(kept, candidates)
        size = max(1, _BLOCK_SCORES[sums.device.type] // sums[0].numel())
        best, other = sums.new_empty((2, min(size, len(tried)), *sums.shape[1:]))
        losses = []
        for start in range(0, len(tried), size):
            block, count = slice(start, start + size), min(size, len(tried) - start)
            scores = torch.addcmul(sums[0], vectors[block], embedded[0, block], out=best[:count])
            for index in range(1, len(sums)):
                torch.addcmul(sums[index], vectors[block], embedded[index, block], out=other[:count])
                torch.maximum(scores, other[:count], out=scores)
            losses.append(
                cross_entropy(scores if scales is None else scores.mul_(scales[block]), self.labels)
            )
        return array(torch.cat(losses))

    def _inverse_lengths(self, kept: Ints, candidates: Ints) -> torch.Tensor | None:
        """1/sqrt(v·metric·v) for each candidate and class, and 0 for a class that has no length."""
        _, vectors, metric = self._terms
        if metric is None:
            return None
        pulled, added = vectors[:, kept] @ metric[kept], vectors[:, candidates]
        squares = (pulled[:, kept] * vectors[:, kept]).sum(axis=1, keepdims=True) + added * (
            2 * pulled[:, candidates] + added * metric[candidates, candidates]
        )
        scales = np.where(squares > 1e-24, np.maximum(squares, 1e-24) ** -0.5, 0)
        return tensor(scales.T[:, :, None], self._device)


def scores_of(terms: AttributeTerms) -> Floats:
    """The scores that `terms` stand for, with every attribute kept."""
    embedded, vectors, metric = terms
    scores = (embedded @ vectors.T).max(axis=0)
    if metric is None:
        return scores
    return scores / np.sqrt(np.maximum(((vectors @ metric) * vectors).sum(axis=1), 1e-24))


def additive_order(terms: AttributeTerms, labels: Ints, device: str) -> Order:
    """The whole greedy order for additive scores."""
    trial = AdditiveTrial(terms, labels, fit_temperature(scores_of(terms), labels), device)
    return greedy_order(trial, terms.vectors.shape[1])
