"""The neural methods' formulas, a sample at a time."""

import numpy as np
import torch
from torch.distributions import Normal, kl_divergence


def critic_loss(critic, real, fake, shares):
    """WGAN-GP for any critic (a row per sample → a value per sample), differentiated by autograd."""
    mix = (shares * real + (1 - shares) * fake).requires_grad_()
    (gradients,) = torch.autograd.grad(critic(mix).sum(), mix, create_graph=True)
    return critic(fake).mean() - critic(real).mean() + 10 * ((gradients.norm(dim=1) - 1) ** 2).mean()


def ganzrl_ranking(embedded, targets, classes, spared, margin):
    def cosine(first, second):
        return first @ second / np.linalg.norm(first) / np.linalg.norm(second)

    return sum(
        max(0, margin - cosine(row, target) + cosine(row, vector))
        for row, target, skipped in zip(embedded, targets, spared, strict=True)
        for label, vector in enumerate(classes)
        if label not in skipped
    ) / len(embedded)


def cadavae_loss(encoders, decoders, inputs, noises, beta, gamma, delta):
    """For one image and its class vector. Each of the first four arguments has an item per modality."""
    halves = [encoder(row).chunk(2) for encoder, row in zip(encoders, inputs, strict=True)]
    posteriors = [Normal(mean, log_variance.exp().sqrt()) for mean, log_variance in halves]
    loss = 0
    for source, posterior in enumerate(posteriors):
        loss += beta * kl_divergence(posterior, Normal(0.0, 1.0)).sum()
        for target, decoder in enumerate(decoders):
            error = (decoder(posterior.loc + posterior.scale * noises[source]) - inputs[target]).abs().sum()
            loss += error if source == target else gamma * error
    first, second = posteriors
    return loss + delta * (((first.loc - second.loc) ** 2 + (first.scale - second.scale) ** 2).sum()).sqrt()


def cnzsl_prototype(layers, seen, vector, rectify):
    """`layers` holds three (weights, biases) pairs."""
    (w1, b1), (w2, b2), (w3, b3) = layers

    def hidden(a):
        return w2 @ np.maximum(w1 @ (a / np.linalg.norm(a) * np.sqrt(len(a))) + b1, 0) + b2

    def normalised(of):
        values = np.array([of(a) for a in seen])
        return lambda a: (of(a) - values.mean(axis=0)) / (values.var(axis=0) + 1e-5)

    once = normalised(hidden)
    prototype = w3 @ normalised(lambda a: np.maximum(once(a), 0))(vector) + b3
    prototype = np.maximum(prototype, 0) if rectify else prototype
    return prototype / np.linalg.norm(prototype)


def cmt_objective(w1, b1, w2, b2, features, targets, lam):
    errors = [
        np.sum((w2 @ np.tanh(w1 @ x + b1) + b2 - a) ** 2) for x, a in zip(features, targets, strict=True)
    ]
    return np.mean(errors) / 2 + lam / 2 * sum(np.sum(part**2) for part in (w1, b1, w2, b2))


def sse_image_code(row, weights, references):
    return [weights @ np.maximum(0, row - reference) / np.sqrt(len(row)) for reference in references]
