"""The diagonal Gaussian that a variational encoder puts out."""

from __future__ import annotations

from typing import NamedTuple

from zslbench_plugins.numerics.lazy import torch


class Posterior(NamedTuple):
    mean: torch.Tensor
    log_variance: torch.Tensor

    @classmethod
    def of(cls, encoded: torch.Tensor) -> Posterior:
        """From an encoder's output: the means, then the log-variances."""
        mean, log_variance = encoded.chunk(2, dim=1)
        return cls(mean, log_variance.clamp(max=20))  # an outlying row must not overflow

    @property
    def deviation(self) -> torch.Tensor:
        return (self.log_variance / 2).exp()

    def sample(self, noise: torch.Tensor) -> torch.Tensor:
        return self.mean + self.deviation * noise

    def divergence(self) -> torch.Tensor:
        """KL(posterior ‖ N(0, I)), averaged over the rows."""
        terms = self.mean.square() + self.log_variance.exp() - self.log_variance - 1
        return terms.sum() / (2 * len(terms))
