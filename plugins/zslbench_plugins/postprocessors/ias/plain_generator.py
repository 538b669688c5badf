"""The AVAE of Eq. 26 with nothing added: the decoder alone makes a row from z and a class's vector."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from zslbench.api import Classes, Floats, Ints, Needs, Task, check_size
from zslbench_plugins.numerics.avae import check_room_for_rows, sample_latent
from zslbench_plugins.numerics.lazy import torch
from zslbench_plugins.numerics.networks import Adam, Draws, array, descend, perceptron, tensor

_LATENT, _HIDDEN = 32, 256
_RATE, _BATCH, _EPOCHS, _MAX_STEPS = 1e-3, 128, 20, 1000


def generate_plainly(task: Task, classes: Classes, per_class: int, seed: int) -> tuple[Floats, Ints]:
    """Like `avae.generate`, but the rows are the plain decoder's means for z ~ N(0, I)."""
    check_room_for_rows(task, classes, per_class)
    task = task.limited_to(Needs.NOTHING).in_form("unit")
    decode = task.memo(("plain avae", seed), lambda: _train(task, np.random.default_rng(seed)))
    labels = np.repeat(np.arange(len(classes)), per_class)
    latent = np.random.default_rng([seed, 1]).normal(size=(len(labels), _LATENT))
    return decode(np.hstack([latent, _conditions(classes)[labels]])), labels


def _conditions(classes: Classes) -> Floats:
    """Unit vectors, scaled so that their entries are about as large as those of z."""
    return classes.in_form("unit").vectors * len(classes.columns) ** 0.5


def _train(task: Task, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A Gaussian likelihood of variance 1 on standardised features, and the prior N(0, I)."""
    check_size("Training rows with their vectors", len(task.labels), task.width + len(task.seen.columns), 12)
    draws, device = Draws(rng, task.device), task.device
    mean, deviation = task.features.mean(axis=0), task.features.std(axis=0)
    rows = tensor((task.features - mean) / np.where(deviation > 0, deviation, 1), task.device)
    conditions = tensor(_conditions(task.seen), task.device)[tensor(task.labels, task.device)]
    encoder = perceptron([rows.shape[1] + conditions.shape[1], _HIDDEN, 2 * _LATENT], draws, torch.nn.ReLU())
    decoder = perceptron([_LATENT + conditions.shape[1], _HIDDEN, rows.shape[1]], draws, torch.nn.ReLU())
    optimiser = Adam([*encoder.parameters(), *decoder.parameters()], _RATE)
    batches = draws.batches(len(rows), _BATCH)
    for _ in range(min(_MAX_STEPS, _EPOCHS * (1 + len(rows) // _BATCH))):
        x, a = rows[batch := next(batches)], conditions[batch]
        latent, divergence = sample_latent(encoder, x, a, draws)
        residuals = x - decoder(torch.cat([latent, a], 1))
        descend(optimiser, ((residuals**2).sum() / 2 + divergence) / len(x))
    decoder.requires_grad_(False)
    return lambda inputs: (array(decoder(tensor(inputs, device))) * deviation + mean).astype(np.float32)
