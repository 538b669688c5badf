"""IAS as its formulas read: every candidate is scored from scratch, and W is a matrix."""

import numpy as np


def hinge_loss(scores, labels):
    """Eq. 19 with r = 1/classes, averaged over the rows."""
    rows = np.arange(len(labels))
    delta = np.arange(scores.shape[1]) != labels[:, None]
    return np.maximum(delta + scores - scores[rows, labels, None], 0).mean()


def relative_loss(scores, labels, all_kept):
    """The squared hinge whose margin is half the root mean square gap."""
    gaps, full_gaps = (each - each[np.arange(len(labels)), labels, None] for each in (scores, all_kept))
    margin = np.sqrt(0.95 * np.mean(gaps**2) + 0.05 * np.mean(full_gaps**2)) / 2
    return np.log((np.maximum(1 + gaps / margin, 0) ** 2).sum(axis=1)).mean()


def losses_of_candidates(score, attributes, labels, kept, loss):
    """Eq. 20 for each attribute not yet kept. `score` takes a mask s, as in Eq. 18."""
    all_kept, losses = score(np.ones(attributes)).astype(np.float64), {}
    for candidate in sorted(set(range(attributes)) - set(kept)):
        scores = score(np.isin(np.arange(attributes), [*kept, candidate]) * 1.0).astype(np.float64)
        losses[candidate] = (
            hinge_loss(scores, labels) if loss == "hinge" else relative_loss(scores, labels, all_kept)
        )
    return losses


def pick(losses, constant=()):
    """Eq. 24. Of losses within 1e-6 of the least, the earliest column's; constant attributes wait."""
    losses = {column: loss for column, loss in losses.items() if column not in constant} or losses
    least = min(losses.values())
    return min(column for column, loss in losses.items() if loss <= least + 1e-6 * max(1, least))


def greedy_order(score, attributes, labels, loss, constant=()):
    order, path = [], []
    for _ in range(attributes):
        losses = losses_of_candidates(score, attributes, labels, order, loss)
        order.append(pick(losses, constant))
        path.append(losses[order[-1]])
    return order, path


def algorithm_1(x, labels, vectors, w, rate, alpha):
    """From a given start of W. Only the classes that violate the margin add to Eq. 23."""
    classes, attributes = vectors.shape
    order, path = [], []
    for _ in range(attributes):
        masked, gradient = vectors * np.isin(np.arange(attributes), order), alpha / 2 * w
        for row, label in zip(x, labels, strict=True):
            for other in range(classes):
                if other != label and 1 + row @ w @ (masked[other] - masked[label]) > 0:
                    gradient += np.outer(row, masked[other] - masked[label]) / (classes * len(x))
        w = w - rate * gradient
        losses = losses_of_candidates(
            lambda mask, w=w: x @ w @ (vectors * mask).T, attributes, labels, order, "hinge"
        )
        order.append(pick(losses))
        path.append(losses[order[-1]])
    return order, path
