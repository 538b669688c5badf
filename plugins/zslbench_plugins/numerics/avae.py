"""AVAE, the attribute-conditioned variational autoencoder of Xu, Tsang and Liu (Eq. 26).

`generate(task, classes, per_class, seed)` gives rows for any classes, and trains once per task and seed.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from zslbench.api import Classes, Floats, Ints, Needs, Task
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import Draws, adam, array, descend, perceptron, tensor

LATENT, HIDDEN, BATCH, EPOCHS, MAX_STEPS, RATE, VARIANCE = 32, 256, 128, 10, 500, 2e-3, 10.0


def generate(task: Task, classes: Classes, per_class: int, seed: int) -> tuple[Floats, Ints]:
    """Generated rows, and the position of each row's class in `classes`."""
    task = task.limited_to(Needs.NOTHING).in_form("unit")
    model = task.memo(("avae", seed), lambda: train(task, np.random.default_rng(seed)))
    labels = np.repeat(np.arange(len(classes)), per_class)
    return model.sample(classes.in_form("unit").vectors[labels], np.random.default_rng([seed, 1])), labels


@dataclass(frozen=True, eq=False)
class AVAE:
    decoder: torch.nn.Module
    mean: Floats
    spread: Floats
    centre: Floats
    scale: float
    residuals: Floats
    device: str

    def sample(self, vectors: Floats, rng: np.random.Generator) -> Floats:
        inputs = np.hstack([rng.normal(size=(len(vectors), LATENT)), (vectors - self.centre) / self.scale])
        with torch.no_grad():
            rows = array(self.decoder(tensor(inputs, self.device)))
        rows += self.residuals[rng.integers(len(self.residuals), size=len(rows))]
        return (rows * self.spread + self.mean).astype(np.float32)


def train(task: Task, rng: np.random.Generator) -> AVAE:
    draws = Draws(rng, task.device)
    chosen = rng.permutation(len(task.labels))[: BATCH * MAX_STEPS // 8]
    rows, vectors = task.features[chosen], task.seen.vectors
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-12
    centre, scale = vectors.mean(axis=0), float(np.sqrt(vectors.var(axis=0).mean())) or 1.0
    features = tensor((rows - mean) / spread, task.device)
    conditions = tensor(((vectors - centre) / scale)[task.labels[chosen]], task.device)
    width, attributes = rows.shape[1], vectors.shape[1]
    encoder = perceptron([width + attributes, HIDDEN, 2 * LATENT], draws, torch.nn.ReLU())
    decoder = perceptron([LATENT + attributes, HIDDEN, width], draws, torch.nn.ReLU())

    def reconstruct(batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x, a = features[batch], conditions[batch]
        location, log_variance = encoder(torch.cat([x, a], 1)).chunk(2, 1)
        z = location + (log_variance / 2).exp() * draws.normal(*location.shape)
        divergence = (location**2 + log_variance.exp() - log_variance - 1).sum() / 2
        return x - decoder(torch.cat([z, a], 1)), divergence

    optimiser = adam([*encoder.parameters(), *decoder.parameters()], RATE)
    batches = draws.batches(len(rows), BATCH)
    for _ in range(min(MAX_STEPS, EPOCHS * (1 + len(rows) // BATCH))):
        errors, divergence = reconstruct(next(batches))
        descend(optimiser, ((errors**2).sum() / (2 * VARIANCE) + divergence) / len(errors))
    with torch.no_grad():
        residuals = array(reconstruct(torch.arange(min(len(rows), 2048), device=task.device))[0])
    return AVAE(decoder, mean, spread, centre, scale, residuals, task.device)
