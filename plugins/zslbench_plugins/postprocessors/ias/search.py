"""The greedy search over attributes (Eq. 20 and 24 of the IAS paper), and the losses that it minimises."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from zslbench.api import AttributeTerms, Floats, Ints, chunks
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import array, tensor

LossName: TypeAlias = Literal["relative", "hinge"]
# (kept columns, candidate columns) -> the loss with each candidate added to those kept.
CandidateLosses: TypeAlias = Callable[[Ints, Ints], Floats]

TIE = 1e-6
MAX_SINGLE_STEPS, _ROUNDS = 512, 256  # more attributes than the first are added in that many rounds
_BLOCK_SCORES = {"cpu": 2**19, "cuda": 2**26}  # scores at a time: a cache's worth, or enough to fill a GPU


class Order(NamedTuple):
    """Every attribute in the order of its choice, and the loss after each choice."""

    columns: Ints
    losses: Floats


def stride_of(attributes: int) -> int:
    """How many attributes a round adds."""
    return 1 if attributes <= MAX_SINGLE_STEPS else -(-attributes // _ROUNDS)


def greedy_order(losses_of: CandidateLosses, varying: NDArray[np.bool_], width: int | None = None) -> Order:
    """Add the attribute that gives the least loss, until none is left.

    Losses within `TIE` of the least are tied, and the earliest column wins. Attributes that are not `varying`
    between the classes wait until last: they harm nothing, so they would push out weak but real evidence.
    With a `width`, a step tries only that many candidates: those that gained most when last tried.
    A round that adds several takes the best of those it tried, and its gain is shared evenly among them.
    """
    columns, losses = np.zeros(len(varying), np.int64), np.zeros(len(varying))
    left, gains = np.ones(len(varying), bool), np.zeros(len(varying))
    step, stride = 0, stride_of(len(varying))
    while left.any():
        candidates = np.flatnonzero(left & varying if (left & varying).any() else left)
        if width and step > 1:
            candidates = np.sort(candidates[np.argsort(-gains[candidates], kind="stable")[:width]])
        tried = losses_of(columns[:step], candidates)
        gains[candidates] = losses[step - 1] - tried
        best = np.argsort(np.maximum(tried, tried.min() + TIE * max(1, tried.min())), kind="stable")[:stride]
        end, first = step + len(best), tried[best[0]]
        columns[step:end], left[candidates[best]] = candidates[best], False
        last = losses_of(columns[: end - 1], columns[end - 1 : end])[0] if len(best) > 1 else first
        losses[step:end], step = np.linspace(first, last, len(best)), end
    return Order(columns, losses)


def gap_size(scores: Floats, labels: Ints) -> float:
    """The root mean square gap between a row's scores and that of its own class, or 1 if there is none."""
    gaps = scores.astype(np.float64) - scores[np.arange(len(labels)), labels, None]
    return float(np.sqrt(np.mean(gaps**2))) or 1.0


@dataclass(frozen=True, eq=False)
class Objective:
    """A loss on the gaps g = score of a class − score of the row's own class, averaged over rows.

    `hinge` is Eq. 19 with r = 1/classes: the mean over classes of [Δ + g]₊.
    `relative` is log Σ_classes [1 + g/margin]₊². Its margin is half the root mean square gap, so the scale of
    the scores does not matter. Of that mean square, 5% is taken from the scores with all attributes, which
    keeps a subset that separates nothing from being magnified.
    """

    loss: LossName
    labels: torch.Tensor
    unit: float  # scores are divided by this

    @classmethod
    def of(cls, loss: LossName, all_kept: Floats, labels: Ints, device: str) -> Objective:
        return cls(loss, tensor(labels, device), gap_size(all_kept, labels) if loss == "relative" else 1.0)

    def __call__(self, scores: torch.Tensor) -> torch.Tensor:
        """Each candidate's loss, from scores/unit of shape (candidates, classes, rows). Overwrites them."""
        gaps = scores.sub_(scores.gather(1, self.labels.expand(len(scores), 1, -1)))
        count = gaps[0].numel()
        margins = self.margins(lambda: torch.linalg.vector_norm(gaps, dim=2).square_().sum(1) / count)
        return self.of_violations(gaps.add_(margins[:, None]), margins)

    def margins(self, mean_square_gaps: Callable[[], torch.Tensor]) -> torch.Tensor:
        """A column with each candidate's margin, or with the one for all."""
        if self.loss == "hinge":
            return self.labels.new_ones((1, 1), dtype=torch.float32)
        return (0.95 * mean_square_gaps() + 0.05).sqrt().float()[:, None] / 2

    def of_violations(self, violations: torch.Tensor, margins: torch.Tensor) -> torch.Tensor:
        """Each candidate's loss, from the table of gap + margin. Overwrites it."""
        if self.loss == "hinge":
            return (violations.relu_().sum(1).mean(1, dtype=torch.float64) - 1) / violations.shape[1]
        return violations.relu_().mul_(violations).sum(1).div_(margins**2).log_().mean(1, dtype=torch.float64)


class AdditiveLosses:
    """Tries candidates on scores that add over attributes: each costs one more term in the sum.

    An attribute that is not kept stands at its mean over the classes.
    """

    def __init__(self, terms: AttributeTerms, labels: Ints, loss: LossName, device: str) -> None:
        self.objective = Objective.of(loss, scores_of(terms), labels, device)
        # (maps, attributes, rows) and (attributes, classes)
        self.embedded = tensor(terms.embedded.transpose(0, 2, 1) / self.objective.unit, device)
        vectors = torch.tensor(terms.vectors.T, dtype=torch.float64, device=device)
        self._centre = vectors.mean(1, keepdim=True)
        self._offsets = (vectors - self._centre).contiguous()
        self.vectors = self._offsets.float()
        self._none_kept = self._centre.T.float() @ self.embedded
        self._device, self._metric = device, None
        if terms.metric is not None:
            self._metric = vectors.new_tensor(terms.metric)
            self._masked = self._centre.expand_as(self._offsets).clone()
            self._pulled, self._is_kept = self._metric @ self._masked, vectors.new_zeros(len(vectors))

    def __call__(self, kept: Ints, candidates: Ints) -> Floats:
        held, tried = tensor(kept, self._device), tensor(candidates, self._device)
        vectors, embedded = self.vectors[tried, :, None], self.embedded.index_select(1, tried)[:, :, None]
        sums, scales = self.sums(held), self._inverse_lengths(held, tried)
        size = max(1, _BLOCK_SCORES[sums.device.type] // sums[0].numel())
        buffers = sums.new_empty((2, min(size, len(tried)), *sums.shape[1:]))
        if is_single := len(sums) == 1:
            margins, shifts = self._shifts(sums[0], vectors[..., 0], embedded[0, :, 0], scales)
        losses = []
        for block in chunks(len(tried), size):
            added = vectors[block]
            scores, other = buffers[:, : len(added)]
            torch.addcmul(sums[0], added, embedded[0, block], out=scores)
            for index in range(1, len(sums)):
                torch.addcmul(sums[index], added, embedded[index, block], out=other)
                torch.maximum(scores, other, out=scores)
            if not is_single:
                losses.append(self.objective(scores if scales is None else scores.mul_(scales[block])))
            elif scales is None:
                losses.append(self.objective.of_violations(scores.add_(shifts[block]), margins[block]))
            else:
                torch.addcmul(shifts[block], scores, scales[block], out=scores)
                losses.append(self.objective.of_violations(scores, margins[block]))
        return array(torch.cat(losses))

    def _shifts(
        self, sums: torch.Tensor, vectors: torch.Tensor, embedded: torch.Tensor, scales: torch.Tensor | None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """For one map: each candidate's margin, and that less each row's own score, with no score table."""
        labels = self.objective.labels
        own = torch.addcmul(sums.gather(0, labels[None]), vectors.index_select(1, labels), embedded)
        if scales is not None:
            own.mul_(scales[..., 0].index_select(1, labels))

        def mean_square_gaps() -> torch.Tensor:
            s, e, o = sums.double(), embedded.double(), own.double()
            scale = s.new_ones(1, len(s)) if scales is None else scales[..., 0].double()
            v = vectors * scale
            squares = scale**2 @ _squares(s) + 2 * (scale * v * (e @ s.T)).sum(1)
            squares += _squares(v) * _squares(e) + len(s) * _squares(o)
            totals = e.mul_(v.sum(1, keepdim=True)).add_(scale @ s)  # of each row's scores, over the classes
            squares -= 2 * totals.mul_(o).sum(1)
            return squares.clamp_min_(0) / s.numel()

        margins = self.objective.margins(mean_square_gaps).expand(len(own), 1)
        return margins, (margins - own)[:, None]

    def sums(self, kept: torch.Tensor) -> torch.Tensor:
        """The kept attributes' terms added up: (maps, classes, rows)."""
        return self._none_kept + self.vectors[kept].T @ self.embedded.index_select(1, kept)

    def _inverse_lengths(self, kept: torch.Tensor, tried: torch.Tensor) -> torch.Tensor | None:
        """1/sqrt(v·metric·v) for each candidate and class, and 0 for a class that has no length."""
        if (metric := self._metric) is None:
            return None
        change = torch.zeros_like(self._is_kept).index_fill_(0, kept, 1) - self._is_kept
        (moved,) = change.nonzero(as_tuple=True)  # since the last call
        shift = change[moved, None] * self._offsets[moved]
        self._is_kept += change
        vectors, added = self._masked.index_add_(0, moved, shift), self._offsets[tried]
        pulled = self._pulled.addmm_(metric[:, moved], shift)
        squares = (pulled * vectors).sum(0) + added * (2 * pulled[tried] + added * metric[tried, tried, None])
        return tensor(_inverse_root(array(squares))[:, :, None], self._device)


def _squares(rows: torch.Tensor) -> torch.Tensor:
    """Each row's sum of squares, without a temporary table."""
    return torch.linalg.vector_norm(rows, dim=1).square_()


def scores_of(terms: AttributeTerms) -> Floats:
    """The scores that `terms` stand for, with every attribute kept."""
    embedded, vectors, metric = terms
    scores = (embedded @ vectors.T).max(axis=0)
    return scores if metric is None else scores * _inverse_root(((vectors @ metric) * vectors).sum(axis=1))


def _inverse_root(squares: Floats) -> Floats:
    return np.where(squares > 1e-24, np.maximum(squares, 1e-24) ** -0.5, 0)
