"""AVAE, the attribute-conditioned variational autoencoder of the IAS paper (Eq. 26).

The decoder is m(a) + g(z, a). A network alone predicts new classes' means badly from a few dozen seen ones,
so the mean m is a kernel ridge regression, and the encoder and g learn how samples vary around it.
`generate` is public: any plugin may use it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from zslbench.api import Classes, Floats, Ints, Needs, Task, check_size
from zslbench_plugins.numerics.class_kernels import landmarks
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import Adam, Draws, array, descend, linear, perceptron, tensor

_LATENT, _HIDDEN = 32, 128
_RATE, _BATCH, _EPOCHS = 2e-3, 128, 10
_MAX_STEPS, _MAX_ROWS, _MAX_RESIDUALS = 400, 8192, 2048  # the cost does not grow with the data
_RIDGES = 10 ** np.arange(-2.5, 0.6, 0.5)


def generate(task: Task, classes: Classes, per_class: int, seed: int) -> tuple[Floats, Ints]:
    """Feature rows for `classes`, seen or not, and the position of each row's class.

    The model is trained once per task and seed.
    """
    check_room_for_rows(task, classes, per_class)
    task = task.limited_to(Needs.NOTHING).in_form("unit")
    model = task.memo(("avae", seed), lambda: train(task, np.random.default_rng(seed)))
    rows = model.sample(classes.in_form("unit").vectors, per_class, np.random.default_rng([seed, 1]))
    return rows, np.repeat(np.arange(len(classes)), per_class)


def check_room_for_rows(task: Task, classes: Classes, per_class: int) -> None:
    columns = task.width + len(classes) + len(classes.columns)
    check_size("Generated rows, with their attributes and scores", per_class * len(classes), columns, 40)


@dataclass(frozen=True, eq=False)
class MeanRegression:
    """m(a), with a Gaussian kernel plus a constant."""

    seen: Floats
    origin: Floats
    coefficients: Floats
    errors: Floats  # each seen class's mean, less its prediction from the other classes

    def __call__(self, vectors: Floats) -> Floats:
        return self.origin + _kernel(vectors, self.seen) @ self.coefficients


def regress_means(seen: Floats, means: Floats) -> MeanRegression:
    """Fit m with the ridge that has the least leave-one-class-out error, on the landmark classes."""
    seen, means = seen[used := landmarks(len(seen))], means[used]
    values, axes = np.linalg.eigh(_kernel(seen, seen))
    origin = means.mean(axis=0)
    rotated = axes.T @ (means - origin)

    def fit(ridge: float) -> MeanRegression:
        shrunk = axes / (values + ridge)
        coefficients = shrunk @ rotated
        return MeanRegression(seen, origin, coefficients, coefficients / (shrunk * axes).sum(axis=1)[:, None])

    return min(map(fit, _RIDGES), key=lambda regression: float(np.linalg.norm(regression.errors)))


def _kernel(vectors: Floats, seen: Floats) -> Floats:
    distances = (vectors**2).sum(axis=1)[:, None] + (seen**2).sum(axis=1) - 2 * vectors @ seen.T
    return 1 + np.exp(-distances / (4 * _variance(seen)))


def _variance(vectors: Floats) -> float:
    """The mean squared distance from the centre, or 1 if the vectors are all alike."""
    variance = float(vectors.var(axis=0).sum())
    return variance if variance > 1e-12 else 1.0


def _conditions(vectors: Floats, seen: Floats) -> Floats:
    """The networks' input for a class: centred, with entries of about unit variance."""
    return (vectors - seen.mean(axis=0)) * np.sqrt(seen.shape[1] / _variance(seen))


class Variation:
    """g(z, a). The attributes gate the hidden units. It is odd in z, so it moves no class's mean."""

    def __init__(self, attributes: int, width: int, draws: Draws) -> None:
        self.expand, self.output = linear(_LATENT, _HIDDEN, draws), linear(_HIDDEN, width, draws)
        self.gate = linear(attributes, _HIDDEN, draws, spread=0.1 / attributes**0.5)

    def parameters(self) -> list[torch.Tensor]:
        return [self.expand.weight, self.output.weight, *self.gate.parameters()]

    def __call__(self, latent: torch.Tensor, conditions: torch.Tensor) -> torch.Tensor:
        hidden = torch.tanh(latent @ self.expand.weight.T) * torch.sigmoid(self.gate(conditions))
        return hidden @ self.output.weight.T


@dataclass(frozen=True, eq=False)
class AVAE:
    """A trained generator."""

    mean: MeanRegression
    variation: Variation
    spread: Floats  # the unit, per feature, of `variation` and `residuals`
    residuals: Floats  # what the decoder left unexplained in training rows
    device: str

    def sample(self, vectors: Floats, per_class: int, rng: np.random.Generator) -> Floats:
        """The decoder's output for z ~ N(0, I), plus a training residual and one class's error of m.

        The last makes a generated class as uncertain as its mean is. Rows come in pairs on opposite sides of
        the mean, which spares a small sample most of its noise.
        """
        pairs = (per_class + 1) // 2
        count, errors = len(vectors) * pairs, self.mean.errors
        conditions = tensor(_conditions(vectors, self.mean.seen).repeat(pairs, axis=0), self.device)
        latent = tensor(rng.normal(size=(count, _LATENT)), self.device)
        with torch.no_grad():
            offsets = array(self.variation(latent, conditions))
        offsets = (offsets + rng.choice(self.residuals, count)) * self.spread + rng.choice(errors, count)
        offsets = offsets.reshape(len(vectors), pairs, -1)
        rows = self.mean(vectors)[:, None] + np.hstack([offsets, -offsets])[:, :per_class]
        return rows.reshape(-1, len(self.spread)).astype(np.float32)


def train(task: Task, rng: np.random.Generator) -> AVAE:
    """Maximise Eq. 26 with the prior N(0, I) and a Gaussian likelihood, on standardised features."""
    seen, means, draws = task.seen.vectors, task.class_means(), Draws(rng, task.device)
    mean = regress_means(seen, means)
    chosen = rng.permutation(len(task.labels))[:_MAX_ROWS]
    labels = task.labels[chosen]
    deviations = task.features[chosen] - means.astype(np.float32)[labels]
    spread = deviations.std(axis=0)
    features = tensor(deviations / np.where(spread > 0, spread, 1), task.device)
    conditions = tensor(_conditions(seen, mean.seen).astype(np.float32)[labels], task.device)
    encoder = perceptron([len(spread) + seen.shape[1], _HIDDEN, 2 * _LATENT], draws, torch.nn.ReLU())
    variation = Variation(seen.shape[1], len(spread), draws)

    def reconstruct(batch: torch.Tensor | slice) -> tuple[torch.Tensor, torch.Tensor]:
        """The residuals, and the summed KL divergence of q(z | x, a) from the prior."""
        x, a = features[batch], conditions[batch]
        latent, divergence = sample_latent(encoder, x, a, draws)
        return x - variation(latent, a), divergence

    optimiser = Adam([*encoder.parameters(), *variation.parameters()], _RATE)
    batches = draws.batches(len(chosen), _BATCH)
    for _ in range(min(_MAX_STEPS, _EPOCHS * (1 + len(chosen) // _BATCH))):
        residuals, divergence = reconstruct(next(batches))
        descend(optimiser, ((residuals**2).sum() / 2 + divergence) / len(residuals))
    with torch.no_grad():
        residuals, _ = reconstruct(slice(_MAX_RESIDUALS))
    return AVAE(mean, variation, spread, array(residuals), task.device)


def sample_latent(
    encoder: torch.nn.Module, x: torch.Tensor, a: torch.Tensor, draws: Draws
) -> tuple[torch.Tensor, torch.Tensor]:
    """A z from q(z | x, a) for each row, and the summed KL divergence of q from the prior."""
    location, log_variance = encoder(torch.cat([x, a], 1)).chunk(2, 1)
    log_variance = log_variance.clamp(-10, 4)
    latent = location + (log_variance / 2).exp() * draws.normal(*location.shape)
    return latent, (location**2 + log_variance.exp() - log_variance - 1).sum() / 2
